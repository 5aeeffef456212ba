package difficulty

import (
	"github.com/holiman/uint256"

	"github.com/wavetank/wavetank/chain"
)

func init() {
	Register("etc", "Ethereum Classic (13 s): each block changes the difficulty in steps of 1/2048, depending on its own timestamp.",
		func() Config { return &ETC{} })
}

// On Ethereum Classic the difficulty falls by one step for each etcBucketSeconds of solve time, which gives a mean block
// interval of 9 / ln 2 = 13 s.
const (
	etcBucketSeconds    = 9
	etcBlockTimeSeconds = 13
)

// etcFutureLimitSeconds is Ethereum Classic's future limit. It scales up with the block time, but not down: each timestamp must
// exceed its parent's by a second, so a burst of honest blocks can be several seconds ahead of the clock.
const etcFutureLimitSeconds = 15

// ETC is Ethereum Classic's rule since the Atlantis fork. It omits the term for uncles, which emulated blocks never have.
type ETC struct{}

// Rule implements [Config].
func (*ETC) Rule(blockTimeSeconds int64) Rule {
	// The bucket length scales with the block time. It is bucketNumerator / etcBlockTimeSeconds seconds, and is kept as
	// a fraction to avoid rounding.
	bucketNumerator := etcBucketSeconds * blockTimeSeconds
	countElapsedBuckets := func(parent *chain.Block, timestamp int64) int64 {
		return max(timestamp-parent.Time, 0) * etcBlockTimeSeconds / bucketNumerator
	}
	return Rule{
		Ascending:          true,
		FutureLimitSeconds: etcFutureLimitSeconds * max(blockTimeSeconds, etcBlockTimeSeconds) / etcBlockTimeSeconds,
		Changes: func(parent *chain.Block, timestamp int64) int64 {
			// The start of the next bucket, rounded up to a second.
			nextBucket := countElapsedBuckets(parent, timestamp) + 1
			return parent.Time + (nextBucket*bucketNumerator+etcBlockTimeSeconds-1)/etcBlockTimeSeconds
		},
		Next: func(parent *chain.Block, timestamp int64) chain.Target {
			work := adjustETCDifficulty(&parent.Work, 1-countElapsedBuckets(parent, timestamp))
			threshold := newBitMask(256)
			threshold.Div(threshold, work)
			return chain.Target{Bits: chain.Compact(threshold), Work: *work}
		},
	}
}

// adjustETCDifficulty returns parentDifficulty + parentDifficulty/2048 * max(stepCount, -99), and at least the chain's
// minimum difficulty.
func adjustETCDifficulty(parentDifficulty *uint256.Int, stepCount int64) *uint256.Int {
	const (
		minDifficulty    = 131072
		maxDownwardSteps = 99
		stepShift        = 11 // divides by 2048
	)
	// A negative stepCount is represented modulo 2^256. The product wraps around, and the sum wraps back.
	signedStepCount := newUint256(max(stepCount, -maxDownwardSteps) + maxDownwardSteps)
	signedStepCount.SubUint64(signedStepCount, maxDownwardSteps)

	difficulty := new(uint256.Int).Rsh(parentDifficulty, stepShift)
	difficulty.Mul(difficulty, signedStepCount)
	difficulty.Add(difficulty, parentDifficulty)
	if difficulty.LtUint64(minDifficulty) {
		difficulty.SetUint64(minDifficulty)
	}
	return difficulty
}
