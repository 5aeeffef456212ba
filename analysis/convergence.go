package analysis

import (
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// ConvergenceDepth is the number of blocks below the tip on which honest nodes may still disagree in a converged run.
const ConvergenceDepth = 6

// checkConvergence returns the value of [ChainMetrics.Converged], where the nodes should be on the chain that ends at expectedTip.
func (c *ChainScorer) checkConvergence(expectedTip *trace.Block, endTime units.Time) *bool {
	hasLiveHonestNode := false
	for _, state := range c.finalStates {
		if !state.Live || !c.GroundTruth.IsHonestUntil(state.Node, endTime) {
			continue
		}
		hasLiveHonestNode = true

		// The node's chain can be the longer one, because finality takes precedence over work.
		tip := c.blocksByID[state.Tip]
		maxHeight := max(getHeight(expectedTip), getHeight(tip))
		if c.findCommonHeight(tip, expectedTip) < maxHeight-ConvergenceDepth {
			return new(false)
		}
	}
	if !hasLiveHonestNode {
		return nil
	}
	return new(true)
}

// findCommonHeight returns the height of the highest block that is on both the branch that ends at a and the one that ends at b.
// nil is the genesis block.
func (c *ChainScorer) findCommonHeight(a, b *trace.Block) int64 {
	for a != b {
		if getHeight(a) < getHeight(b) {
			a, b = b, a
		}
		a = c.blocksByID[a.Parent]
	}
	return getHeight(a)
}
