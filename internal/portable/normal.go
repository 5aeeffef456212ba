package portable

import "math"

const (
	// continuedFractionThreshold is the z from which NormalTail uses the continued fraction instead of the power series.
	continuedFractionThreshold = 2.5
	continuedFractionDepth     = 80.0
	// seriesTolerance is the size of a term, relative to the sum, at which the power series ends.
	seriesTolerance = 1e-17
	// halleyStepCount is the number of refinements of a quantile. Each roughly cubes the error, which starts below 0.003.
	halleyStepCount = 2
)

// NormalTail returns the probability that a standard normal variable exceeds z.
func NormalTail(z float64) float64 {
	if z < 0 {
		return 1 - NormalTail(-z)
	}

	if z < continuedFractionThreshold {
		// Phi(z) - 1/2 = density(z) * (z + z^3/3 + z^5/15 + ...), where Phi is the cumulative distribution function.
		sum, term := z, z
		for divisor := 3.0; term > seriesTolerance*sum; divisor += 2 {
			term = float64(term*z*z) / divisor
			sum += term
		}
		return 0.5 - float64(computeNormalDensity(z)*sum)
	}

	// Laplace's continued fraction, density(z) / (z + 1/(z + 2/(z + ...))), keeps its relative accuracy far into the tail.
	denominator := z
	for depth := continuedFractionDepth; depth > 0; depth-- {
		denominator = z + depth/denominator
	}
	return computeNormalDensity(z) / denominator
}

// NormalQuantile returns the z that a standard normal variable is below with the given probability, for 0 < probability < 1.
func NormalQuantile(probability float64) float64 {
	if probability < 0.5 {
		return -invertNormalTail(probability)
	}
	return invertNormalTail(1 - probability)
}

// invertNormalTail returns the z for which NormalTail(z) equals tailProbability, for 0 < tailProbability <= 0.5.
func invertNormalTail(tailProbability float64) float64 {
	// The initial estimate is formula 26.2.22 of Abramowitz and Stegun.
	t := math.Sqrt(-2 * Log(tailProbability))
	numerator := evaluatePolynomial(t, []float64{0.27061, 2.30753})
	denominator := evaluatePolynomial(t, []float64{0.04481, 0.99229, 1})
	z := t - numerator/denominator

	for range halleyStepCount {
		newtonStep := (NormalTail(z) - tailProbability) / computeNormalDensity(z)
		z += newtonStep / (1 - float64(newtonStep*z/2))
	}
	return z
}

// computeNormalDensity returns the probability density of the standard normal distribution at z.
func computeNormalDensity(z float64) float64 {
	return Exp(float64(-z*z/2)) / (math.Sqrt2 * math.SqrtPi)
}
