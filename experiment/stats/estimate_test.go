package stats

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/trace"
)

// convertToOptional returns pointers to values, with nil for each value that is not finite.
func convertToOptional(values ...float64) []*float64 {
	optionalValues := make([]*float64, len(values))
	for i, value := range values {
		optionalValues[i] = trace.FiniteOrNil(value)
	}
	return optionalValues
}

// The first ten pairs are Student's sleep data of 1908, whose confidence interval is known. The last two are undefined.
func TestPairedDifferenceMatchesKnownInterval(t *testing.T) {
	const expectedLow, expectedHigh, tolerance = 0.7001142, 2.4598858, 1e-6
	baseline := convertToOptional(0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2, math.NaN(), 9)
	values := convertToOptional(1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4, 9, math.NaN())

	actual := EstimatePairedDifference(values, baseline)

	if actual.Count != 10 || actual.UndefinedCount != 2 {
		t.Fatalf("%d defined and %d undefined values, expected 10 and 2", actual.Count, actual.UndefinedCount)
	}
	if math.Abs(*actual.Low-expectedLow) > tolerance || math.Abs(*actual.High-expectedHigh) > tolerance {
		t.Errorf("interval = [%v, %v], expected [%v, %v]", *actual.Low, *actual.High, expectedLow, expectedHigh)
	}
	if !actual.Excludes(0) || actual.Excludes(1) {
		t.Errorf("Excludes(0) = %t and Excludes(1) = %t, expected true and false", actual.Excludes(0), actual.Excludes(1))
	}
}

func TestEstimateStringRoundsToMargin(t *testing.T) {
	testCases := []struct {
		values   []float64
		expected string
	}{
		{values: []float64{math.NaN()}, expected: "n/a"},
		{values: []float64{0.123456}, expected: "0.1235"},
		{values: []float64{4320, 4320}, expected: "4320 ± 0"},
		{values: []float64{7560, 7560.000000000001}, expected: "7560 ± 0"},
		{values: []float64{-1, -2, -3}, expected: "-2.0 ± 2.5"}, // the critical value for 2 degrees of freedom is 4.303
		{values: []float64{-1.1, 0.9}, expected: "0 ± 13"},
		{values: []float64{1e9 + 1, 1e9 + 3}, expected: "1000000002 ± 13"},
		{values: []float64{0.001, 0.002, math.Inf(1), 0.003}, expected: "0.0020 ± 0.0025"},
		{values: []float64{1e5, 3e5}, expected: "200000 ± 1270620"},
	}
	for _, testCase := range testCases {
		actual := EstimateMean(convertToOptional(testCase.values...)).String()
		if actual != testCase.expected {
			t.Errorf("estimate of %v = %q, expected %q", testCase.values, actual, testCase.expected)
		}
	}
}
