// Package integration owns the tests that check wavetank's output with large third-party libraries: the HTML pages in
// Chromium through chromedp, and the Kubernetes manifests against the Kubernetes API types.
//
// It is a nested module, so that those libraries stay out of the go.mod that users of wavetank depend on.
// `go test ./...` at the repository root therefore skips it. Run it with:
//
//	go -C integration test ./...
//
// After a change to the requirements of the main module, run `go -C integration mod tidy`.
package integration
