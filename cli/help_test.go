package cli_test

import "testing"

func TestVersionFlagPrintsTextOrJSON(t *testing.T) {
	requireCommand(t, exitPassed, `^wavetank version .*\n$`, "--version")
	requireCommand(t, exitPassed, `^\{\s*"version": ".*"\s*\}\n$`, "--version", "--json")
}

func TestHelpRejectsUnknownTopic(t *testing.T) {
	requireCommand(t, exitBadInput, `unknown command "nope"`, "help", "nope")
	requireCommand(t, exitBadInput, `unknown command "nope" for "wavetank train"`, "help", "train", "nope")
	requireCommand(t, exitBadInput, `unknown command "nope"`, "completion", "nope")
}

func TestHelpAcceptsKnownTopicOrNone(t *testing.T) {
	requireCommand(t, exitPassed, "wavetank train trust", "help", "train", "trust")
	for _, args := range [][]string{{}, {"help"}, {"completion"}} {
		requireCommand(t, exitPassed, "Available Commands", args...)
	}
}
