package dbft

import (
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const fourNodeScenario = `
consensus: {kind: dbft, block_time: 1s}
nodes: 4
duration: 30s
network: {latency: {kind: constant, delay: 100ms}}
`

// findFinalHeights returns the height of the last commit of each of four nodes.
func findFinalHeights(result *runtest.Result) (heights [4]int64) {
	for _, commit := range runtest.FilterRows[*trace.Commit](result) {
		heights[commit.Node] = commit.Height
	}
	return heights
}

func TestRestartedNodeSynchronizesSeveralBatchesAndJoinsQuorum(t *testing.T) {
	const faults = "faults=[{kind: crash, nodes: n3, at: 1s, for: 25m}, {kind: crash, nodes: n0, at: 26m}]"
	heights := findFinalHeights(runtest.RunInMemory(t, fourNodeScenario, faults, "duration=27m"))
	if heights[0] <= maxBatchBlocks || heights[3] < heights[0]+10 {
		t.Errorf("the final heights are %v, expected n0 above %d, and n3 at least 10 above n0", heights, maxBatchBlocks)
	}
}

func TestRecoveryMessagesReplaceEveryOtherLostMessage(t *testing.T) {
	for _, kind := range []string{"prepare_response", "commit"} {
		faults := "faults=[{kind: loss, rate: 100%, nodes: n0-n3, message_kinds: [" + kind + "]}]"
		result := runtest.RunInMemory(t, fourNodeScenario, "duration=2m", faults)
		if heights := findFinalHeights(result); heights[0] < 2 {
			t.Errorf("without any %s the final heights are %v, expected progress", kind, heights)
		}
	}
}

func TestSentCommitSurvivesCrash(t *testing.T) {
	// All four sign the first block by 200ms, and crash before the signatures arrive.
	result := runtest.RunInMemory(t, fourNodeScenario, "faults=[{kind: crash, nodes: n0-n3, at: 250ms, for: 5s}]")
	proposal := runtest.FilterRows[*trace.Proposal](result)[0]
	commit := runtest.FilterRows[*trace.Commit](result)[0]
	if commit.Block != proposal.Block || commit.At < 5*units.Second {
		t.Errorf("the first commit is %+v, expected the block %s after the restart", commit, proposal.Block)
	}
}

func TestOneAdversaryBreaksNeitherSafetyNorProgress(t *testing.T) {
	for _, kind := range []string{"silent", "delay", "replay", "twins"} {
		for seed := range 10 {
			result := runtest.RunInMemory(t, fourNodeScenario, "adversaries.a={nodes: 1, kind: "+kind+"}", fmt.Sprint("seed=", seed),
				"network.latency={kind: lognormal, median: 100ms}")
			if result.Status != analysis.StatusPassed {
				t.Errorf("%s with seed %d: %q", kind, seed, result.Reasons)
			}
		}
	}
}
