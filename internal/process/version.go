package process

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
)

// hashedPrefixBytes is how much of the executable the build ID covers. The linker stores a hash of the rest of the file in
// this prefix, and reading the whole file would slow the start of a hundred containers.
const hashedPrefixBytes = 64 << 10

// version is the release version. scripts/release.sh sets it with the linker's -X flag, and it is empty in other builds.
var version string

// Version returns the release version, or else the module version that the Go toolchain recorded.
func Version() string {
	if version != "" {
		return version
	}
	if buildInfo, ok := debug.ReadBuildInfo(); ok {
		return buildInfo.Main.Version
	}
	return ""
}

// BuildID returns a string that distinguishes programs that might produce different traces. A release has the same ID on
// every platform: its version. The ID of any other build also includes a hash of the executable, if that can be read.
var BuildID = sync.OnceValue(computeBuildID)

func computeBuildID() string {
	if version != "" {
		return version
	}

	digest, err := hashExecutablePrefix()
	if err != nil {
		return Version()
	}
	return fmt.Sprintf("%s %.6x", Version(), digest)
}

// hashExecutablePrefix returns the SHA-256 hash of the running executable's first hashedPrefixBytes and its size.
func hashExecutablePrefix() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	hash := sha256.New()
	if _, err := io.CopyN(hash, file, hashedPrefixBytes); err != nil {
		return nil, err
	}
	sizeBytes, _ := file.Seek(0, io.SeekEnd)
	fmt.Fprint(hash, sizeBytes)
	return hash.Sum(nil), nil
}
