package portable

import "math"

// Taylor coefficients, highest power first.
var (
	// expCoefficients are those of e^x as a polynomial in x.
	expCoefficients = buildCoefficients(14, func(power int) float64 { return 1 / computeFactorial(power) })
	// atanhCoefficients are those of atanh(x)/x as a polynomial in x^2.
	atanhCoefficients = buildCoefficients(11, func(power int) float64 { return 1 / float64(2*power+1) })
	// sinCoefficients are those of sin(x)/x as a polynomial in x^2.
	sinCoefficients = buildCoefficients(11, func(power int) float64 {
		sign := float64(1 - 2*(power%2))
		return sign / computeFactorial(2*power+1)
	})
)

// ln2High + ln2Low = ln 2. ln2High has few enough significant bits that its product with any binary exponent is exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// Beyond these arguments, e^x overflows to infinity or underflows to zero in a float64.
const (
	expOverflowThreshold  = 710
	expUnderflowThreshold = -746
)

// Exp returns e^x.
func Exp(x float64) float64 {
	switch {
	case x > expOverflowThreshold:
		return math.Inf(1)
	case x < expUnderflowThreshold:
		return 0
	case math.IsNaN(x):
		return x
	}

	// e^x = 2^exponent * e^remainder, where |remainder| <= (ln 2)/2.
	exponent := math.Round(x / math.Ln2)
	remainder := x - float64(exponent*ln2High) - float64(exponent*ln2Low)
	return math.Ldexp(evaluatePolynomial(remainder, expCoefficients), int(exponent))
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return math.Log(x) // NaN or an infinity, which is the same on every processor
	}

	// x = mantissa * 2^exponent, where mantissa is between sqrt(1/2) and sqrt(2).
	mantissa, exponent := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa = float64(2 * mantissa)
		exponent--
	}

	// ln(mantissa) = 2 atanh(s).
	s := (mantissa - 1) / (mantissa + 1)
	logMantissa := float64(2 * s * evaluatePolynomial(s*s, atanhCoefficients))
	return logMantissa + float64(float64(exponent)*math.Ln2)
}

// Pow returns x^y for x > 0.
func Pow(x, y float64) float64 { return Exp(float64(y * Log(x))) }

// SinTurns returns sin(2 pi turns), the sine of an angle that is measured in full turns.
func SinTurns(turns float64) float64 {
	// Reduce the angle to at most a quarter turn in magnitude. The conversion rounds a product that an inlining caller passes in.
	turns = float64(turns) - math.Round(turns)
	if math.Abs(turns) > 0.25 {
		turns = math.Copysign(0.5, turns) - turns
	}

	radians := 2 * math.Pi * turns
	return float64(radians * evaluatePolynomial(radians*radians, sinCoefficients))
}

// evaluatePolynomial evaluates a polynomial at x by Horner's method. coefficients starts with the highest power.
func evaluatePolynomial(x float64, coefficients []float64) float64 {
	sum := 0.0
	for _, coefficient := range coefficients {
		sum = float64(sum*x) + coefficient
	}
	return sum
}

// buildCoefficients returns the coefficients of the powers termCount-1 down to 0, for evaluatePolynomial.
func buildCoefficients(termCount int, computeCoefficient func(power int) float64) []float64 {
	coefficients := make([]float64, termCount)
	for power := range termCount {
		coefficients[termCount-1-power] = computeCoefficient(power)
	}
	return coefficients
}

func computeFactorial(n int) float64 {
	product := 1.0
	for factor := 2; factor <= n; factor++ {
		product *= float64(factor)
	}
	return product
}
