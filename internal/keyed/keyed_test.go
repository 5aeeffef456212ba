package keyed

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const sampleCount = 20000

func TestZeroKeyMatchesReferenceSplitMix64(t *testing.T) {
	const expected uint64 = 0xe220a8397b1dcdaf
	if actual := Key(0).At(0); actual != expected {
		t.Fatalf("first draw = %#x, expected %#x", actual, expected)
	}
}

func TestStreamSamplesMatchDistributions(t *testing.T) {
	// The critical value of the Kolmogorov-Smirnov test at the 0.1% significance level.
	maxDistance := 1.95 / math.Sqrt(sampleCount)

	testCases := []struct {
		name        string
		drawSample  func() float64
		expectedCDF func(float64) float64
	}{
		{name: "uniform", drawSample: New(7, "test").Stream().Float, expectedCDF: distuv.UnitUniform.CDF},
		{name: "exponential", drawSample: New(7, "exp").Stream().Exp, expectedCDF: distuv.Exponential{Rate: 1}.CDF},
		{name: "normal", drawSample: New(7, "normal").Stream().Normal, expectedCDF: distuv.UnitNormal.CDF},
	}
	for _, testCase := range testCases {
		samples := make([]float64, sampleCount)
		for i := range samples {
			samples[i] = testCase.drawSample()
		}
		slices.Sort(samples)

		for rank, sample := range samples {
			actual := float64(rank) / sampleCount
			expected := testCase.expectedCDF(sample)
			if math.Abs(expected-actual) > maxDistance {
				t.Fatalf("%s: empirical CDF at %v = %v, expected %v within %v", testCase.name, sample, actual, expected, maxDistance)
			}
		}
	}
}

// drawFloats returns the first sampleCount draws of key.
func drawFloats(key Key) []float64 {
	samples := make([]float64, sampleCount)
	for i := range samples {
		samples[i] = key.Float(uint64(i))
	}
	return samples
}

func TestSimilarKeysAreUncorrelated(t *testing.T) {
	maxCorrelation := 4 / math.Sqrt(sampleCount)
	referenceSamples := drawFloats(New(1, "latency").With(3).With(4))

	testCases := []struct {
		name string
		key  Key
	}{
		{name: "different seed", key: New(2, "latency").With(3).With(4)},
		{name: "different purpose", key: New(1, "loss").With(3).With(4)},
		{name: "swapped IDs", key: New(1, "latency").With(4).With(3)},
		{name: "adjacent ID", key: New(1, "latency").With(3).With(5)},
	}
	for _, testCase := range testCases {
		correlation := stat.Correlation(referenceSamples, drawFloats(testCase.key), nil)
		if math.Abs(correlation) > maxCorrelation {
			t.Errorf("%s: correlation = %v, expected 0 within %v", testCase.name, correlation, maxCorrelation)
		}
	}
}
