package cli_test

import (
	"bytes"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/wavetank/wavetank/cli"
)

func TestExecutePrintsNoJSONForBadInput(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	runDirectory := createRun(t, exitPassed, "s.yaml")

	for _, commandLine := range []string{
		"run s.yaml --set nodes=0",
		"sweep s.yaml --vary nodes=0",
		"check .",
		"explain . --height 1",
		"report .",
		"init none",
		"policy show s.yaml",
		"deploy compose s.yaml --workers 9",
		"train trust .",
		"validate s.yaml --none",
		"audit --report absent/a.html " + runDirectory,
	} {
		var stdout, stderr bytes.Buffer
		actualCode := cli.Execute(t.Context(), strings.Fields(commandLine+" --json"), &stdout, &stderr)
		if actualCode != exitBadInput || stdout.Len() > 0 || stderr.Len() == 0 {
			t.Errorf("%s: exit code %d, stdout %.60q, stderr %q; expected exit code %d, empty stdout and a message on stderr",
				commandLine, actualCode, &stdout, &stderr, exitBadInput)
		}
	}
}

// quotaExceededWriter fails every write, like a file whose owner has exceeded the disk quota.
type quotaExceededWriter struct{}

func (quotaExceededWriter) Write([]byte) (int, error) { return 0, syscall.EDQUOT }

func TestExecuteTreatsExceededQuotaAsFullDisk(t *testing.T) {
	actualCode := cli.Execute(t.Context(), []string{"init"}, quotaExceededWriter{}, io.Discard)
	if actualCode != exitInvalid {
		t.Errorf("exit code %d, expected %d", actualCode, exitInvalid)
	}
}

func TestCommandGroupListsSubcommandsInError(t *testing.T) {
	for groupName, subcommands := range map[string]string{"train": "defense, trust", "eval": "defense, predictions, trust"} {
		requireCommand(t, exitBadInput, "needs a subcommand: "+subcommands+";", groupName)
		requireCommand(t, exitBadInput, `has no subcommand "nope"; choose from `+subcommands+`\n`, groupName, "nope")
	}
}
