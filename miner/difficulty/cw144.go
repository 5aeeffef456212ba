package difficulty

import (
	"github.com/holiman/uint256"

	"github.com/wavetank/wavetank/chain"
)

func init() {
	Register("cw144", "Bitcoin Cash from November 2017 to November 2020: the work of the last 144 blocks divided by their timespan.",
		func() Config { return &CW144{} })
}

// CW144 is a simple moving average of the work per second over 144 blocks.
type CW144 struct{}

// Rule implements [Config].
func (*CW144) Rule(blockTimeSeconds int64) Rule {
	const windowBlocks = 144
	minTimespan := windowBlocks / 2 * blockTimeSeconds
	maxTimespan := windowBlocks * 2 * blockTimeSeconds
	return Rule{
		Lookback: windowBlocks + 2, // selectMedianOfThree reads two blocks below the window
		Next: func(parent *chain.Block, _ int64) chain.Target {
			last := selectMedianOfThree(parent)
			first := selectMedianOfThree(parent.Ancestor(parent.Height - windowBlocks))
			timespan := clampToRange(last.Time-first.Time, minTimespan, maxTimespan)
			windowWork := new(uint256.Int).Sub(&last.Total, &first.Total)
			workPerBlock := scaleSaturating(windowWork, blockTimeSeconds, timespan)

			// threshold = (2^256 - workPerBlock) / workPerBlock
			threshold := new(uint256.Int).Neg(workPerBlock)
			threshold.Div(threshold, workPerBlock)
			return newClampedTarget(threshold, bitcoinMaxThreshold)
		},
	}
}

// selectMedianOfThree returns the block with the median timestamp among newest and the two blocks before it. The order
// of the swaps breaks ties between equal timestamps, so it is part of the consensus rule.
func selectMedianOfThree(newest *chain.Block) *chain.Block {
	blocks := [...]*chain.Block{newest.Prev.Prev, newest.Prev, newest}
	for _, pair := range [...][2]int{{0, 2}, {0, 1}, {1, 2}} {
		i, j := pair[0], pair[1]
		if blocks[i].Time > blocks[j].Time {
			blocks[i], blocks[j] = blocks[j], blocks[i]
		}
	}
	return blocks[1]
}
