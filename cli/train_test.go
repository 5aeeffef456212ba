package cli_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/cli"
)

func TestTrainPrintsShellQuotedResumeFlagsWhenInterrupted(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	runDirectory := createRun(t, exitPassed, "s.yaml")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	var output bytes.Buffer
	actualCode := cli.Execute(ctx, []string{"train", "trust", runDirectory, "--out", "my agent"}, &output, &output)

	const expectedFlags = "--out 'my agent' --resume"
	if actualCode != exitInvalid || !strings.Contains(output.String(), expectedFlags) {
		t.Errorf("exit code %d, expected %d and %q in the output:\n%s", actualCode, exitInvalid, expectedFlags, &output)
	}
}

func TestTrainWarnsAboutModifiedRun(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	runDirectory := createRun(t, exitPassed, "s.yaml")
	truncatedRun := copyRunWithEdit(t, runDirectory, "trace/tips.jsonl", `.*\n$`, "")

	requireCommand(t, exitPassed, "edited or damaged", "train", "trust", truncatedRun, "--episodes", "1")
}
