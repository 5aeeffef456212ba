package clitest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
)

// The exit codes of wavetank, as docs/scenarios.md defines them.
const (
	ExitPassed   = 0 // the command succeeded
	ExitFailed   = 1 // an expectation or a check failed
	ExitBadInput = 2 // the input was rejected, and nothing ran
	ExitInvalid  = 3 // the emulator failed or was interrupted
)

// ExitKilled is the exit code that os/exec reports for a process that a signal terminated.
const ExitKilled = -1

// Shell runs bash scripts in a temporary working directory, with the built wavetank binary first in PATH.
// Its methods end the test on any error.
type Shell struct {
	// Directory is the working directory of every script. It is initially empty, and is removed when the test ends.
	Directory string

	t *testing.T
}

// Result is the output of a script that has exited.
type Result struct {
	Stdout string
	Stderr string
}

// Contains reports whether text occurs in the standard output or the standard error.
func (r Result) Contains(text string) bool {
	return strings.Contains(r.Stdout+r.Stderr, text)
}

// NewShell returns a shell for the test t.
func NewShell(t *testing.T) *Shell {
	return &Shell{Directory: t.TempDir(), t: t}
}

// newCommand returns a command that runs script with errexit and pipefail. Its process is killed when the test ends.
func (s *Shell) newCommand(script string) *exec.Cmd {
	searchPath := filepath.Dir(binaryPath) + string(os.PathListSeparator) + os.Getenv("PATH")
	command := exec.CommandContext(s.t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	command.Dir = s.Directory
	command.Env = append(os.Environ(), "PATH="+searchPath)
	return command
}

// TryScript runs script, and reports whether it exited with code 0. Tests use it to probe for a tool or a permission.
func (s *Shell) TryScript(script string) bool {
	return s.newCommand(script).Run() == nil
}

// RequireExitCode runs script, and ends the test unless the script exits with expectedExitCode and prints each of
// expectedOutputs on its standard output or standard error.
func (s *Shell) RequireExitCode(expectedExitCode int, script string, expectedOutputs ...string) Result {
	s.t.Helper()
	var stdout, stderr strings.Builder
	command := s.newCommand(script)
	command.Stdout = &stdout
	command.Stderr = &stderr
	err := command.Run()
	if command.ProcessState == nil {
		s.t.Fatalf("%s\ndid not start: %v", script, err)
	}

	result := Result{Stdout: stdout.String(), Stderr: stderr.String()}
	exitCode := command.ProcessState.ExitCode()
	if exitCode != expectedExitCode {
		s.t.Fatalf("%s\nexited with code %d, expected %d:\n%s%s", script, exitCode, expectedExitCode, result.Stdout, result.Stderr)
	}
	for _, expectedOutput := range expectedOutputs {
		if !result.Contains(expectedOutput) {
			s.t.Fatalf("%s\ndid not print %q:\n%s%s", script, expectedOutput, result.Stdout, result.Stderr)
		}
	}
	return result
}

// RequireSuccess calls [Shell.RequireExitCode] with [ExitPassed], and returns the script's standard output.
func (s *Shell) RequireSuccess(script string, expectedOutputs ...string) (stdout string) {
	s.t.Helper()
	return s.RequireExitCode(ExitPassed, script, expectedOutputs...).Stdout
}

// RequireRejection calls [Shell.RequireExitCode] with [ExitBadInput].
func (s *Shell) RequireRejection(script string, expectedOutputs ...string) Result {
	s.t.Helper()
	return s.RequireExitCode(ExitBadInput, script, expectedOutputs...)
}

// RequireSummary runs a script that must succeed and print the summary of a run as JSON, and returns that summary.
func (s *Shell) RequireSummary(script string) analysis.Summary {
	s.t.Helper()
	stdout := s.RequireSuccess(script)
	return s.DecodeJSON[analysis.Summary](stdout)
}

// ResolvePath returns the absolute path of relativePath in the working directory.
func (s *Shell) ResolvePath(relativePath string) string {
	return filepath.Join(s.Directory, relativePath)
}

// WriteFile writes content to relativePath in the working directory.
func (s *Shell) WriteFile(relativePath, content string) {
	s.t.Helper()
	if err := os.WriteFile(s.ResolvePath(relativePath), []byte(content), 0o666); err != nil {
		s.t.Fatal(err)
	}
}

// ReadFile returns the content of relativePath in the working directory.
func (s *Shell) ReadFile(relativePath string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.ResolvePath(relativePath))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

// ReadSummary returns the summary.json of runDirectory, which is relative to the working directory.
func (s *Shell) ReadSummary(runDirectory string) analysis.Summary {
	s.t.Helper()
	content := s.ReadFile(filepath.Join(runDirectory, "summary.json"))
	return s.DecodeJSON[analysis.Summary](content)
}

// DecodeJSON parses text, which must be exactly one JSON document, as a T.
func (s *Shell) DecodeJSON[T any](text string) T {
	s.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		s.t.Fatalf("cannot decode JSON as %T: %v\n%s", value, err, text)
	}
	return value
}
