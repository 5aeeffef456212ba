package clitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const mainModulePath = "github.com/wavetank/wavetank"

// binaryPath is set by BuildBinaryAndRunTests before the first test starts.
var binaryPath string

// BinaryPath returns the absolute path of the wavetank binary that [BuildBinaryAndRunTests] built.
func BinaryPath() string {
	return binaryPath
}

// BuildBinaryAndRunTests builds cmd/wavetank in a temporary directory, runs the tests of m, and removes the directory.
// It returns the exit code for TestMain. The build inherits GOFLAGS, so GOFLAGS=-race also instruments the binary.
func BuildBinaryAndRunTests(m *testing.M) (exitCode int) {
	return buildAndRunTests(m, mainModulePath, "./cmd/wavetank")
}

// BuildExtensionAndRunTests is [BuildBinaryAndRunTests] for a program that extends wavetank, in the root of the module modulePath.
// Scripts call that program by the name wavetank.
func BuildExtensionAndRunTests(m *testing.M, modulePath string) (exitCode int) {
	return buildAndRunTests(m, modulePath, ".")
}

func buildAndRunTests(m *testing.M, modulePath, packagePath string) (exitCode int) {
	// `wavetank deploy compose` rejects a scenario file that is not world-readable.
	syscall.Umask(0o022)

	binaryDirectory, err := os.MkdirTemp("", "wavetank-test")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(binaryDirectory)

	binaryPath = filepath.Join(binaryDirectory, "wavetank")
	if err := buildBinary(modulePath, packagePath, binaryPath); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// buildBinary compiles packagePath to outputPath. It builds in the module modulePath even if the test is in another one,
// so that the binary has that module's dependency versions.
func buildBinary(modulePath, packagePath, outputPath string) error {
	listCommand := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", modulePath)
	listCommand.Stderr = os.Stderr
	moduleDirectory, err := listCommand.Output()
	if err != nil {
		return fmt.Errorf("cannot find the directory of module %s: %w", modulePath, err)
	}

	buildCommand := exec.Command("go", "build", "-o", outputPath, packagePath)
	buildCommand.Dir = strings.TrimSpace(string(moduleDirectory))
	if output, err := buildCommand.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build %s in %s: %w\n%s", packagePath, modulePath, err, output)
	}
	return nil
}
