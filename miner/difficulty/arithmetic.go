package difficulty

import (
	"github.com/holiman/uint256"

	"github.com/wavetank/wavetank/chain"
)

// bitcoinMaxThreshold is the easiest threshold that Bitcoin and Bitcoin Cash allow.
var bitcoinMaxThreshold = newBitMask(224)

// newBitMask returns 2^bitCount - 1.
func newBitMask(bitCount uint) *uint256.Int {
	mask := new(uint256.Int).SetAllOne()
	return mask.Rsh(mask, 256-bitCount)
}

// newUint256 converts value, which must not be negative.
func newUint256(value int64) *uint256.Int { return uint256.NewInt(uint64(value)) }

// scaleSaturating returns value * numerator / denominator, or 2^256 - 1 if that overflows.
func scaleSaturating(value *uint256.Int, numerator, denominator int64) *uint256.Int {
	result, overflow := new(uint256.Int).MulDivOverflow(value, newUint256(numerator), newUint256(denominator))
	if overflow {
		result.SetAllOne()
	}
	return result
}

// newClampedTarget clamps threshold to the range [1, maxThreshold], rounds it down to compact bits and returns its target.
func newClampedTarget(threshold, maxThreshold *uint256.Int) chain.Target {
	switch {
	case threshold.Gt(maxThreshold):
		threshold = maxThreshold
	case threshold.IsZero():
		threshold = newUint256(1)
	}
	return chain.TargetOfBits(chain.Compact(threshold))
}

func clampToRange(value, low, high int64) int64 { return min(max(value, low), high) }
