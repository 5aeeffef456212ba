package analysis

import (
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestChainScorerReportsNoConvergenceWithLongForkOfFinalBlock(t *testing.T) {
	for _, testCase := range []struct {
		forkLength        int64
		expectedConverged bool
	}{
		{forkLength: ConvergenceDepth, expectedConverged: true},
		{forkLength: ConvergenceDepth + 1, expectedConverged: false},
	} {
		scorer := NewChainScorer()
		scorer.Observe(&trace.Block{ID: "final", Height: 1})
		scorer.Observe(&trace.Certificate{Block: "final", Height: 1})
		for height := int64(1); height <= testCase.forkLength; height++ {
			scorer.Observe(&trace.Block{ID: fmt.Sprint("fork", height), Parent: fmt.Sprint("fork", height-1), Height: height})
		}

		// n0 has the final block. n1 is on the fork, which has more work.
		forkTip := fmt.Sprint("fork", testCase.forkLength)
		scorer.Observe(&trace.NodeFinalState{Node: 0, Live: true, Tip: "final", Work: [32]byte{1}, Final: 1})
		scorer.Observe(&trace.NodeFinalState{Node: 1, Live: true, Tip: forkTip, Work: [32]byte{byte(testCase.forkLength)}})
		for _, row := range scorer.SelectBestChain() {
			scorer.Observe(row)
		}

		var summary Summary
		scorer.Score(&summary, units.Day)
		if summary.Chain.Height != 1 || *summary.Chain.Converged != testCase.expectedConverged {
			t.Errorf("with a fork of %d blocks: Height = %d and Converged = %v, expected 1 and %v",
				testCase.forkLength, summary.Chain.Height, *summary.Chain.Converged, testCase.expectedConverged)
		}
	}
}

func TestSelectBestChainIgnoresFinalBlockWithoutCertificate(t *testing.T) {
	scorer := NewChainScorer()
	scorer.Observe(&trace.Block{ID: "stale", Height: 1})
	scorer.Observe(&trace.Block{ID: "first", Height: 1})
	scorer.Observe(&trace.Block{ID: "second", Parent: "first", Height: 2})
	scorer.Observe(&trace.NodeFinalState{Node: 0, Tip: "stale", Work: [32]byte{1}, Final: 1})
	scorer.Observe(&trace.NodeFinalState{Node: 1, Tip: "second", Work: [32]byte{2}})

	if actual := scorer.SelectBestChain(); len(actual) != 2 || actual[1].ID != "second" {
		t.Errorf("the best chain has %d blocks, expected 2 that end at the block second", len(actual))
	}
}
