package orchestrator_test

import (
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

// findObserverHeight returns the height of the observer's tip at the end of the run.
func findObserverHeight(result *runtest.Result) int64 {
	tips := runtest.FilterRows[*trace.TipChange](result)
	return tips[len(tips)-1].Height
}

// Only every sixth certificate is gossiped, so a committee that crashes permanently usually has a higher final block than any live node.
func TestBestChainGrowsAfterCommitteeCrashesPermanently(t *testing.T) {
	wasCommitteeAhead := false
	for _, seedOverride := range []string{"seed=1", "seed=2", "seed=3"} {
		result := requireStalledRun(t, hybridScenario, seedOverride, "faults=[{kind: crash, nodes: n0-n3, at: 4h}]")
		if observerHeight := findObserverHeight(result); result.Chain.Height < observerHeight {
			t.Errorf("%s: height = %d, expected at least the observer's %d", seedOverride, result.Chain.Height, observerHeight)
		}
		if actual := *result.Chain.StaleRate; actual > 0.05 {
			t.Errorf("%s: stale rate = %.2f, expected at most 0.05", seedOverride, actual)
		}

		finalStates := runtest.FilterRows[*trace.NodeFinalState](result)
		if finalStates[0].Final > finalStates[15].Final {
			wasCommitteeAhead = true
		}
	}

	if !wasCommitteeAhead {
		t.Error("validator n0 had no higher final block than n15 on any seed, expected at least one such seed")
	}
}

func TestBestChainFollowsFinalityOverPartitionedBranchWithMoreWork(t *testing.T) {
	result := requirePassingRun(t, hybridScenario,
		"network.topology={kind: full}", "faults=[{kind: partition, nodes: n0-n3, at: 2h}]", "trace.observer=n15")

	height := result.Chain.Height
	if committedHeight := *result.PBFT.CommittedHeight; height > committedHeight+1 {
		t.Errorf("height = %d, expected at most 1 above the committed height %d", height, committedHeight)
	}
	if majorityHeight := findObserverHeight(result); height >= majorityHeight {
		t.Errorf("height = %d, expected less than the majority partition's %d", height, majorityHeight)
	}
	if *result.Chain.Converged {
		t.Error("converged = true, expected false")
	}
}

func TestBestChainFollowsCommitsOfValidatorsThatAttackOnlyAsMiners(t *testing.T) {
	result := requirePassingRun(t, hybridScenario,
		"network.topology={kind: full}",
		"faults=[{kind: partition, nodes: n0-n3, at: 2h}]",
		"adversaries={pool: {kind: selfish, nodes: n0-n3, hashrate: 30%, until: 1h}}")

	if expected := *result.PBFT.CommittedHeight; result.Chain.Height != expected {
		t.Errorf("height = %d, expected the committed height %d", result.Chain.Height, expected)
	}
	if *result.Chain.Converged {
		t.Error("converged = true, expected false")
	}
}
