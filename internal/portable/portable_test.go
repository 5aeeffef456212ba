package portable

import (
	"math"
	"testing"
)

// computeReferenceTail is NormalTail, computed with the standard library.
func computeReferenceTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

func TestFunctionsMatchStandardLibrary(t *testing.T) {
	const (
		sampleCount       = 10007
		relativeTolerance = 1e-12
	)
	testCases := []struct {
		name               string
		function           func(float64) float64
		reference          func(float64) float64
		minInput, maxInput float64
		// minScale is the lower bound of the magnitude that the tolerance is relative to, for a function that crosses zero.
		minScale float64
	}{
		{name: "Exp", function: Exp, reference: math.Exp, minInput: -700, maxInput: 700},
		{name: "Log", function: Log, reference: math.Log, minInput: 1e-9, maxInput: 50, minScale: 1e-3},
		{
			name:      "Pow",
			function:  func(x float64) float64 { return Pow(x, 0.6) },
			reference: func(x float64) float64 { return math.Pow(x, 0.6) },
			minInput:  0.01, maxInput: 90,
		},
		{
			name:      "SinTurns",
			function:  SinTurns,
			reference: func(turns float64) float64 { return math.Sin(2 * math.Pi * turns) },
			minInput:  -3, maxInput: 3, minScale: 1,
		},
		{name: "NormalTail", function: NormalTail, reference: computeReferenceTail, minInput: -8, maxInput: 30},
		{
			name:      "NormalQuantile",
			function:  func(z float64) float64 { return NormalQuantile(computeReferenceTail(-z)) },
			reference: func(z float64) float64 { return z },
			minInput:  -9, maxInput: 2, minScale: 1,
		},
	}
	for _, testCase := range testCases {
		for i := range sampleCount {
			input := testCase.minInput + (testCase.maxInput-testCase.minInput)*float64(i)/(sampleCount-1)
			actual := testCase.function(input)
			expected := testCase.reference(input)

			tolerance := relativeTolerance * max(math.Abs(expected), testCase.minScale)
			isWithinTolerance := math.Abs(actual-expected) <= tolerance // false for NaN
			if !isWithinTolerance {
				t.Fatalf("%s(%v) = %v, expected %v within %v", testCase.name, input, actual, expected, tolerance)
			}
		}
	}
}
