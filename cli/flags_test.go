package cli_test

import "testing"

func TestIntegerFlagWithLeadingZeroIsDecimal(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	requireCommand(t, exitPassed, "seeds 8 to 17:", "sweep", "s.yaml", "--seed", "08", "--seeds", "010")

	runDirectory := createRun(t, exitPassed, "s.yaml")
	requireCommand(t, exitPassed, "^height 10:", "explain", runDirectory, "--height", "010")
}

func TestSeedFlagRejectsEmptyAndNullValues(t *testing.T) {
	for _, seed := range []string{"", "null", "~"} {
		requireCommand(t, exitBadInput, "--seed.*not a decimal integer", "validate", "wave", "--seed", seed)
	}
}

func TestShareFlagRequiresPercentSignIfAmbiguous(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	requireCommand(t, exitBadInput, "the % of 2% may be meant for 0.5 too", "sweep", "s.yaml", "--vary", "network.loss=0.5,1,2%")
	requireCommand(t, exitPassed, "2 passed", "sweep", "s.yaml", "--seeds", "1", "--vary", "network.loss=0,1%")
	requireCommand(t, exitBadInput, "write one percent as 1%", "audit", "blocks.csv", "--min-advantage", "1")
}

func TestSingleValueFlagRejectsSecondValue(t *testing.T) {
	enterDirectoryWithSmallScenario(t)
	for _, arguments := range [][]string{
		{"sweep", "s.yaml", "--vary", "nodes=4,5", "--against", "nodes=4", "--against", "nodes=5"},
		{"sweep", "show", "a", "--format", "latex", "--format", "json"},
		{"run", "s.yaml", "--seed", "1", "--seed", "2"},
		{"run", "s.yaml", "--log", "info", "--log", "warn"},
		{"audit", "blocks.csv", "--column", "time=a,miner=b", "--column", "miner=c"},
		{"policy", "verify", "p.json", "--signer", "a.pub", "--signer", "b.pub"},
	} {
		requireCommand(t, exitBadInput, "takes one value, and is already set", arguments...)
	}
	requireCommand(t, exitPassed, "", "validate", "s.yaml", "--seed", "1", "--seed", "1", "--set", "nodes=4", "--set", "name=x")
	requireCommand(t, exitBadInput, "no such file", "audit", "blocks.csv", "--column", "time=a", "--column", "miner=b")
}
