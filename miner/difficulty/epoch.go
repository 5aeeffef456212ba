package difficulty

import "github.com/wavetank/wavetank/chain"

func init() {
	Register("epoch", "Bitcoin's retarget with a configurable window, of which every block interval is measured.",
		func() Config { return &Epoch{Window: 144} })
	Register("bitcoin", "Bitcoin's retarget every 2,016 blocks, which measures only 2,015 intervals.",
		func() Config { return &Bitcoin{} })
	Register("eda", "Bitcoin Cash from August to November 2017: Bitcoin's rule, plus a 20% reduction when six blocks take twelve hours.",
		func() Config { return &EDA{} })
}

// computeRetarget multiplies the threshold of parent by the ratio of the actual timespan, from the block at startHeight
// to parent, to expectedTimespan. The ratio is limited to the range [1/4, 4].
func computeRetarget(parent *chain.Block, startHeight, expectedTimespan int64) chain.Target {
	const maxAdjustmentFactor = 4
	actualTimespan := parent.Time - parent.Ancestor(startHeight).Time
	timespan := clampToRange(actualTimespan, max(expectedTimespan/maxAdjustmentFactor, 1), expectedTimespan*maxAdjustmentFactor)
	threshold := scaleSaturating(chain.Threshold(parent.Bits), timespan, expectedTimespan)
	return newClampedTarget(threshold, bitcoinMaxThreshold)
}

// Epoch retargets after each height that is a multiple of Window, from the timespan of the last Window intervals.
type Epoch struct {
	Window int64 `yaml:"window" min:"1" max:"100000" help:"Blocks between retargets."`
}

// Rule implements [Config].
func (c *Epoch) Rule(blockTimeSeconds int64) Rule {
	isEpochEnd := func(height int64) bool { return height%c.Window == 0 }
	return Rule{
		Lookback: c.Window,
		Closes:   isEpochEnd,
		Next: func(parent *chain.Block, _ int64) chain.Target {
			if !isEpochEnd(parent.Height) {
				return parent.Target
			}
			return computeRetarget(parent, parent.Height-c.Window, c.Window*blockTimeSeconds)
		},
	}
}

// Bitcoin is Bitcoin's rule. It never measures the interval between the last block of one epoch and the first block of
// the next, which the time-warp attack exploits.
type Bitcoin struct{}

// Rule implements [Config].
func (*Bitcoin) Rule(blockTimeSeconds int64) Rule {
	const epochBlocks = 2016
	isEpochEnd := func(height int64) bool { return (height+1)%epochBlocks == 0 }
	return Rule{
		Closes: isEpochEnd,
		Next: func(parent *chain.Block, _ int64) chain.Target {
			if !isEpochEnd(parent.Height) {
				return parent.Target
			}
			return computeRetarget(parent, parent.Height+1-epochBlocks, epochBlocks*blockTimeSeconds)
		},
	}
}

// EDA is Bitcoin's rule with Bitcoin Cash's emergency difficulty adjustment. The adjustment only lowers the difficulty,
// so the difficulty stays low until the end of the epoch.
type EDA struct{}

// Rule implements [Config].
func (*EDA) Rule(blockTimeSeconds int64) Rule {
	const (
		windowBlocks        = 6
		emergencyBlockTimes = 72 // 12 hours at a block time of 10 minutes
	)
	bitcoinRule := new(Bitcoin).Rule(blockTimeSeconds)
	isEmergency := func(parent *chain.Block) bool {
		timespan := parent.MedianTime() - parent.Ancestor(parent.Height-windowBlocks).MedianTime()
		return timespan >= emergencyBlockTimes*blockTimeSeconds
	}
	return Rule{
		Lookback: windowBlocks,
		Closes:   bitcoinRule.Closes,
		Next: func(parent *chain.Block, timestamp int64) chain.Target {
			if bitcoinRule.Closes(parent.Height) || !isEmergency(parent) {
				return bitcoinRule.Next(parent, timestamp)
			}
			// A threshold that is 5/4 as large is a difficulty that is 20% lower.
			return newClampedTarget(scaleSaturating(chain.Threshold(parent.Bits), 5, 4), bitcoinMaxThreshold)
		},
	}
}
