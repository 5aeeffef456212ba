package difficulty

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/holiman/uint256"

	"github.com/wavetank/wavetank/chain"
)

func init() {
	Register("lwma", "Bitcoin Gold's linearly weighted moving average of solve times.",
		func() Config { return &LWMA{BlockCount: 45, MaxSolveTime: 6} })
}

// LWMA is a linearly weighted moving average of solve times, in which the newest block has the highest weight.
type LWMA struct {
	// BlockCount does not use the key "window", because a scenario that changes the kind from epoch to lwma would then
	// inherit the epoch length.
	BlockCount   int64        `yaml:"blocks" min:"2" max:"1000" help:"The number of solve times in the average."`
	MaxSolveTime SolveTimeCap `yaml:"cap" help:"The upper limit on each solve time in the average, in block times, or none. Negative solve times are never limited."`
}

// Rule implements [Config].
func (c *LWMA) Rule(blockTimeSeconds int64) Rule {
	// n and k are the symbols of the LWMA formula. k is the mean weight, (n+1)/2, times Bitcoin Gold's block time, less
	// 0.2%: 13,772 for n = 45. It is scaled to blockTimeSeconds only inside the products, because rounding a scaled k
	// would bias short block times.
	const referenceBlockTimeSeconds = 600
	n := c.BlockCount
	k := (n + 1) * referenceBlockTimeSeconds * 998 / 2000
	divisor := newUint256(k * n * n * blockTimeSeconds / referenceBlockTimeSeconds)

	// The difficulty is at most maxIncreaseFactor times that of the window's mean threshold.
	const maxIncreaseFactor = 10
	minWeightedSolveTime := max(n*k*blockTimeSeconds/(maxIncreaseFactor*referenceBlockTimeSeconds), 1)
	maxThreshold := newBitMask(243)

	return Rule{
		Lookback: n,
		Next: func(parent *chain.Block, _ int64) chain.Target {
			var weightedSolveTime int64
			var scaledThresholdSum uint256.Int
			block := parent
			for weight := n; weight > 0; weight-- {
				solveTime := block.Time - block.Prev.Time
				if c.MaxSolveTime > 0 {
					solveTime = min(solveTime, int64(c.MaxSolveTime)*blockTimeSeconds)
				}
				weightedSolveTime += weight * solveTime

				threshold := chain.Threshold(block.Bits)
				threshold.Div(threshold, divisor)
				scaledThresholdSum.Add(&scaledThresholdSum, threshold)
				block = block.Prev
			}

			threshold := scaleSaturating(&scaledThresholdSum, max(weightedSolveTime, minWeightedSolveTime), 1)
			return newClampedTarget(threshold, maxThreshold)
		},
	}
}

// SolveTimeCap is an upper limit on a solve time, in block times. The value 0 means no limit, and is written "none".
type SolveTimeCap int64

// String formats c as Set parses it.
func (c SolveTimeCap) String() string {
	if c == 0 {
		return "none"
	}
	return strconv.FormatInt(int64(c), 10)
}

// Set parses "none", in any letter case, or an integer of at least 2.
func (c *SolveTimeCap) Set(text string) error {
	if strings.EqualFold(text, "none") {
		*c = 0
		return nil
	}
	blockTimes, err := strconv.ParseInt(text, 10, 32)
	if err != nil || blockTimes < 2 {
		return fmt.Errorf("%q is not a cap; use an integer number of block times (minimum 2), or none", text)
	}
	*c = SolveTimeCap(blockTimes)
	return nil
}

// Type returns the name of the value type in help texts.
func (SolveTimeCap) Type() string { return "cap" }
