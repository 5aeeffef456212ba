//go:build !(amd64 || arm64) || purego

package kernel

// detectSIMDImplementations returns nil, because this build contains no assembly.
func detectSIMDImplementations() []Implementation { return nil }
