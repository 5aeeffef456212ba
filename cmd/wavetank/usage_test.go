package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// subcommandListPattern captures the list of subcommands in a help text. Each line of it begins with a subcommand's name.
var subcommandListPattern = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)

// checkHelpRecursively requires an example and the flag --json in the help text of command and of all its subcommands,
// except the two that cobra generates.
func checkHelpRecursively(shell *clitest.Shell, command string) {
	helpText := shell.RequireSuccess(command+" --help", "Examples:\n", "--json")
	listMatch := subcommandListPattern.FindStringSubmatch(helpText)
	if listMatch == nil {
		return
	}
	for line := range strings.Lines(listMatch[1]) {
		subcommand := strings.Fields(line)[0]
		if subcommand != "help" && subcommand != "completion" {
			checkHelpRecursively(shell, command+" "+subcommand)
		}
	}
}

func TestEveryCommandHasExampleAndJSONFlag(t *testing.T) {
	checkHelpRecursively(clitest.NewShell(t), "wavetank")
}

func TestVersionFlagPrintsVersion(t *testing.T) {
	clitest.NewShell(t).RequireSuccess("wavetank --version", "wavetank version")
}

func TestMisspelledCommandPrintsSuggestion(t *testing.T) {
	clitest.NewShell(t).RequireRejection("wavetank rnu", "Did you mean")
}

func TestCompletionOffersExamplesFlagValuesAndKeys(t *testing.T) {
	testCases := []struct {
		partialArguments   string
		expectedCompletion string
	}{
		{partialArguments: "run quick", expectedCompletion: "quickstart"},
		{partialArguments: "run --engine ''", expectedCompletion: "memory\n"},
		{partialArguments: "policy verify --log ''", expectedCompletion: "debug\n"},
		{partialArguments: "run --set mining.block_t", expectedCompletion: "mining.block_time=\n"},
		{partialArguments: "run --set adversaries.mine.hash", expectedCompletion: "adversaries.mine.hashrate=\n"},
		{partialArguments: "sweep --vary mining.difficulty.kind=as", expectedCompletion: "mining.difficulty.kind=asert\n"},
		{partialArguments: "validate --set adversaries.mine.kind=sel", expectedCompletion: "adversaries.mine.kind=selfish\n"},
	}
	shell := clitest.NewShell(t)
	shell.RequireSuccess("wavetank completion bash", "__start_wavetank")
	for _, testCase := range testCases {
		shell.RequireSuccess("wavetank __complete "+testCase.partialArguments, testCase.expectedCompletion)
	}
}

func TestStdoutWriteErrorIsReported(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		testenv.SkipOrFailInCI(t, "/dev/full")
	}
	clitest.NewShell(t).RequireExitCode(clitest.ExitInvalid, "wavetank init wave > /dev/full", "no space left")
}
