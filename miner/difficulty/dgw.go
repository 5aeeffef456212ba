package difficulty

import "github.com/wavetank/wavetank/chain"

func init() {
	Register("dgw", "Dark Gravity Wave 3, of Dash (150 s) and Monacoin (90 s): an average over 24 blocks.",
		func() Config { return &DGW{} })
}

// DGW is Dark Gravity Wave 3. It compares the timespan of 23 intervals with 24 block times, so the mean interval is
// about 5% longer than the block time, as on the real chains.
type DGW struct{}

// Rule implements [Config].
func (*DGW) Rule(blockTimeSeconds int64) Rule {
	const (
		windowBlocks        = 24
		maxAdjustmentFactor = 3
		// futureLimitSeconds does not scale, because Dash and Monacoin both have two hours at different block times.
		futureLimitSeconds = 2 * 60 * 60
	)
	expectedTimespan := windowBlocks * blockTimeSeconds
	maxThreshold := newBitMask(236)
	return Rule{
		Lookback:           windowBlocks,
		FutureLimitSeconds: futureLimitSeconds,
		Next: func(parent *chain.Block, _ int64) chain.Target {
			average := chain.Threshold(parent.Bits)
			oldest := parent
			for k := int64(2); k <= windowBlocks; k++ {
				// average = (average*k + threshold) / (k+1)
				oldest = oldest.Prev
				average.Mul(average, newUint256(k))
				average.Add(average, chain.Threshold(oldest.Bits))
				average.Div(average, newUint256(k+1))
			}

			timespan := clampToRange(parent.Time-oldest.Time, expectedTimespan/maxAdjustmentFactor, expectedTimespan*maxAdjustmentFactor)
			return newClampedTarget(scaleSaturating(average, timespan, expectedTimespan), maxThreshold)
		},
	}
}
