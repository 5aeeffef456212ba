package process

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestExitOnPanicPrintsStackAndSetsExitCode(t *testing.T) {
	const childVariable = "WAVETANK_TEST_PANIC"
	if os.Getenv(childVariable) != "" {
		defer ExitOnPanic()
		panic("a bug")
	}

	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	command.Env = append(os.Environ(), childVariable+"=1")
	output, _ := command.CombinedOutput() // the exit code reports any failure

	hasStack := strings.Contains(string(output), "panic: a bug") && strings.Contains(string(output), "panic_test.go")
	if actual := command.ProcessState.ExitCode(); actual != PanicExitCode || !hasStack {
		t.Errorf("exit code = %d, expected %d and a stack in the output:\n%s", actual, PanicExitCode, output)
	}
}
