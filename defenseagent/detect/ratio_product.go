package detect

import "math"

// maxRatio bounds the likelihood ratio of a bin, slice or segment, so that the product over the horizon is finite.
const maxRatio = 1e20

// clampRatio limits ratio to the range from 1/maxRatio to maxRatio. NaN gives the lower bound.
func clampRatio(ratio float64) float64 {
	switch {
	case ratio > maxRatio:
		return maxRatio
	case ratio > 1/maxRatio:
		return ratio
	default:
		return 1 / maxRatio
	}
}

// ratioProduct is a product of any number of likelihood ratios, stored as mantissa * 2^exponent. It is several times faster than a
// sum of logarithms. Partial products must not be clamped: that of a large honest miner can become very small and then recover.
type ratioProduct struct {
	mantissa float64
	exponent int
}

// emptyProduct has the value 1.
var emptyProduct = ratioProduct{mantissa: 1}

func (p *ratioProduct) multiplyBy(factor float64) {
	const minMantissa, maxMantissa = 1e-30, 1e30
	p.mantissa *= factor
	if p.mantissa > maxMantissa || p.mantissa < minMantissa {
		p.normalizeMantissa()
	}
}

func (p *ratioProduct) normalizeMantissa() {
	mantissa, exponent := math.Frexp(p.mantissa)
	p.mantissa = mantissa
	p.exponent += exponent
}

// computeClampedRatio returns the value of the product, limited by clampRatio.
func (p ratioProduct) computeClampedRatio() float64 {
	if p.exponent == 0 {
		return clampRatio(p.mantissa)
	}
	return clampRatio(math.Ldexp(p.mantissa, p.exponent))
}
