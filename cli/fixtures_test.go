package cli_test

import (
	"testing"

	"github.com/wavetank/wavetank/trace"
)

// createHybridRun returns the directory of a run with 16 miners and 7 validators, of which n6 is Byzantine.
func createHybridRun(t *testing.T) string {
	t.Helper()
	return createRun(t, exitPassed, "quickstart",
		"nodes=16", "pbft={validators: n0-n6}", "duration=6h", "faults=null", "adversaries={liar: {kind: flip, nodes: n6}}")
}

// createPoWRun returns the directory of a run with 16 honest miners and no committee.
func createPoWRun(t *testing.T) string {
	t.Helper()
	return createRun(t, exitPassed, "quickstart",
		"consensus=pow", "pbft=null", "nodes=16", "duration=6h", "faults=null", "adversaries=null", "expect=null")
}

// createPBFTRun returns the directory of a run of 20 rounds with 7 validators, of which n6 is Byzantine.
func createPBFTRun(t *testing.T) string {
	t.Helper()
	return createRun(t, exitPassed, "forge", "nodes=7", "adversaries.forgers.nodes=n6", "duration=20 rounds")
}

// createShortPBFTRun is [createPBFTRun] with 5 rounds.
func createShortPBFTRun(t *testing.T) string {
	t.Helper()
	return createRun(t, exitPassed, "forge", "nodes=7", "adversaries.forgers.nodes=n6", "duration=5 rounds")
}

// createRunWithValidatorRemoval returns the directory of a run in which trust.govern removes n6 from a committee of 7,
// and the first height of the smaller committee.
func createRunWithValidatorRemoval(t *testing.T) (runDirectory string, changeHeight int64) {
	t.Helper()
	runDirectory = createRun(t, exitPassed, "govern",
		"nodes=7", "duration=150 rounds", "adversaries.spoilers.nodes=n6", "trust={model: formula, govern: true, grace: 10}")

	// Each of the 7 validators records two changes: n6 is first barred from proposing, and then removed.
	const expectedRowCount = 14
	changes, err := trace.ReadTable[trace.CommitteeChange](runDirectory)
	if err != nil || len(changes) != expectedRowCount {
		t.Fatalf("read %d committee changes with the error %v, expected %d", len(changes), err, expectedRowCount)
	}
	return runDirectory, changes[expectedRowCount-1].Height
}
