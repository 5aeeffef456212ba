package difficulty

import "github.com/wavetank/wavetank/chain"

func init() {
	Register("asert",
		"Bitcoin Cash since November 2020 (aserti3-2d): the difficulty halves for each half-life that the chain is behind schedule.",
		func() Config { return &ASERT{HalfLife: 288} })
}

// ASERT is the absolutely scheduled exponentially rising target (aserti3-2d), with the genesis block as its anchor.
type ASERT struct {
	HalfLife int64 `yaml:"half_life" min:"1" max:"100000" help:"The half-life, in block times."`
}

// Rule implements [Config].
func (c *ASERT) Rule(blockTimeSeconds int64) Rule {
	return Rule{
		Next: func(parent *chain.Block, _ int64) chain.Target {
			lagSeconds := parent.Time - parent.Height*blockTimeSeconds
			return computeASERTTarget(genesisBits, lagSeconds, c.HalfLife*blockTimeSeconds)
		},
	}
}

// computeASERTTarget returns the target anchorBits multiplied by 2^(lagSeconds / halfLifeSeconds), where lagSeconds is
// how far the chain is behind schedule. It uses the fixed-point arithmetic of the aserti3-2d specification.
func computeASERTTarget(anchorBits uint32, lagSeconds, halfLifeSeconds int64) chain.Target {
	const (
		fractionBits  = 16
		fixedPointOne = 1 << fractionBits
		// maxHalfLives takes any threshold to its minimum or maximum, so limiting the lag to it does not change the
		// result. The limit keeps the product below from overflowing.
		maxHalfLives = 256
	)
	lagSeconds = clampToRange(lagSeconds, -maxHalfLives*halfLifeSeconds, maxHalfLives*halfLifeSeconds)
	exponent := lagSeconds * fixedPointOne / halfLifeSeconds // truncated toward zero, as the specification requires

	// factor is the specification's cubic approximation of 2^f, where f is the fractional part of the exponent.
	f := uint64(exponent & (fixedPointOne - 1))
	factor := fixedPointOne + (195766423245049*f+971821376*f*f+5127*f*f*f+1<<47)>>48
	threshold := scaleSaturating(chain.Threshold(anchorBits), int64(factor), 1)

	// The shift applies the integer part of the exponent, and removes the fixed-point scale of factor.
	shift := int(exponent>>fractionBits) - fractionBits
	switch {
	case shift < 0:
		threshold.Rsh(threshold, uint(-shift))
	case threshold.BitLen()+shift > 256:
		threshold.SetAllOne()
	default:
		threshold.Lsh(threshold, uint(shift))
	}
	return newClampedTarget(threshold, bitcoinMaxThreshold)
}
