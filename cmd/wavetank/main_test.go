package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// The tests of this package are end-to-end tests: they run the built binary from bash.
func TestMain(m *testing.M) {
	os.Exit(clitest.BuildBinaryAndRunTests(m))
}

// smallHybridScenario is a short run with mining, a committee, an adversary on each, a fault and the optional tables.
const smallHybridScenario = `
duration: 80 blocks
consensus: hybrid
nodes: 16
mining: {block_time: 30s, difficulty: {window: 20}}
pbft: {validators: 7, error_rate: 2%}
adversaries:
  wave: {kind: wave, active: 20 blocks, idle: 20 blocks}
  liar: {kind: flip}
faults: [{kind: partition, at: 10m, for: 5m, nodes: 6}]
trace: {arrivals: true, messages: true}
`

// rejectionCase is a list of command-line arguments that wavetank must reject as bad input.
type rejectionCase struct {
	arguments string
	// expectedOutput is a substring of the error message.
	expectedOutput string
}

// requireRejections runs commandPrefix with the arguments of each case, and ends the test unless each is rejected.
func requireRejections(t *testing.T, shell *clitest.Shell, commandPrefix string, testCases []rejectionCase) {
	t.Helper()
	for _, testCase := range testCases {
		shell.RequireRejection(commandPrefix+" "+testCase.arguments, testCase.expectedOutput)
	}
}

// requireProcessExitCode waits for process, and ends the test unless it exits with expectedExitCode.
// It returns the standard error that process.Wait returns.
func requireProcessExitCode(t *testing.T, process *clitest.Process, expectedExitCode int) (stderr string) {
	t.Helper()
	exitCode, stderr := process.Wait()
	if exitCode != expectedExitCode {
		t.Fatalf("the process exited with code %d, expected %d:\n%s", exitCode, expectedExitCode, stderr)
	}
	return stderr
}

// requirePythonModule returns a Python interpreter that can import moduleName. If there is none, it calls testenv.SkipOrFailInCI.
func requirePythonModule(t *testing.T, moduleName string) (interpreter string) {
	t.Helper()
	// The python3 in PATH may be a virtual environment, which does not see the distribution's packages.
	for _, candidate := range []string{"python3", "/usr/bin/python3"} {
		if err := exec.Command(candidate, "-c", "import "+moduleName).Run(); err == nil {
			return candidate
		}
	}
	testenv.SkipOrFailInCI(t, "Python with "+moduleName)
	return ""
}
