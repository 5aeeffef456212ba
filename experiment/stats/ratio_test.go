package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestRatioWithEqualDenominatorsMatchesMean(t *testing.T) {
	values, baseline := []float64{1.9, 0.8, 1.1, 0.1, 4.4}, []float64{0.7, -1.6, -0.2, -1.2, 3.4}
	var ratios, baselineRatios []*Ratio
	for i := range values {
		ratios = append(ratios, NewRatio(3*values[i], 3))
		baselineRatios = append(baselineRatios, NewRatio(7*baseline[i], 7))
	}

	assertSameEstimate := func(actual, expected Estimate) {
		t.Helper()
		if math.Abs(*actual.Low-*expected.Low)+math.Abs(*actual.High-*expected.High)+math.Abs(*actual.StdDev-*expected.StdDev) > 1e-9 {
			t.Errorf("estimate = %v, expected %v", actual, expected)
		}
	}
	assertSameEstimate(EstimateRatio(ratios), EstimateMean(convertToOptional(values...)))
	assertSameEstimate(EstimateRatioDifference(ratios, baselineRatios),
		EstimatePairedDifference(convertToOptional(values...), convertToOptional(baseline...)))
}

func TestRatioEstimateHandlesDegenerateSamples(t *testing.T) {
	varied := []*Ratio{NewGainPercent(3, 0.7, 11, 2.9), NewGainPercent(5, 0.9, 7, 3.1), NewGainPercent(1, 0.3, 0, 2.3)}
	testCases := []struct {
		name          string
		actual        Estimate
		expected      string
		expectedCount int
	}{
		{name: "no ratio", actual: EstimateRatio([]*Ratio{nil, NewRatio(math.NaN(), 1)}), expected: "n/a"},
		{name: "zero denominators", actual: EstimateRatio([]*Ratio{NewRatio(1, 0), NewRatio(0, 0)}), expected: "n/a"},
		{
			name:          "one non-empty run",
			actual:        EstimateRatio([]*Ratio{NewRatio(0, 0), NewRatio(1, 4), NewRatio(0, 0)}),
			expected:      "0.25",
			expectedCount: 1,
		},
		{name: "zero numerators", actual: EstimateRatio([]*Ratio{NewRatio(0, 3), NewRatio(0, 5)}), expected: "0 ± 0", expectedCount: 2},
		{
			name:          "constant ratio",
			actual:        EstimateRatio([]*Ratio{NewRatio(0.3, 3), NewRatio(0.7, 7), NewRatio(1.1, 11)}),
			expected:      "0.1 ± 0",
			expectedCount: 3,
		},
		{name: "identical pairs", actual: EstimateRatioDifference(varied, varied), expected: "0 ± 0", expectedCount: 3},
	}
	for _, testCase := range testCases {
		if actual := testCase.actual; actual.String() != testCase.expected || actual.Count != testCase.expectedCount {
			t.Errorf("%s: %v from %d runs, expected %s from %d",
				testCase.name, actual, actual.Count, testCase.expected, testCase.expectedCount)
		}
	}
}

func TestRatioIntervalsCoverTrueValue(t *testing.T) {
	const sampleCount, minCoverage, maxCoverage = 2000, 0.925, 0.98
	random := rand.New(rand.NewPCG(1, 2))
	drawPoisson := func(mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: random}.Rand() }

	// Each case draws a ratio and its baseline on one seed. The two share some of their draws.
	testCases := []struct {
		name                              string
		drawPair                          func() (ratio, baseline *Ratio)
		expectedValue, expectedDifference float64
	}{
		{
			name: "gain of a miner in 18 block times",
			drawPair: func() (ratio, baseline *Ratio) {
				blockCount, honestBlockCount := drawPoisson(6), drawPoisson(12)
				return NewGainPercent(blockCount+drawPoisson(3), 1, honestBlockCount, 2), NewGainPercent(blockCount, 1, honestBlockCount, 2)
			},
			expectedValue:      50,
			expectedDifference: 50,
		},
		{
			name: "success rate with few attempts",
			drawPair: func() (ratio, baseline *Ratio) {
				scale := random.ExpFloat64()
				successCount, failureCount := drawPoisson(3*scale), drawPoisson(3*scale)
				attemptCount := successCount + failureCount
				return NewRatio(successCount, attemptCount), NewRatio(successCount, attemptCount+drawPoisson(6*scale))
			},
			expectedValue:      0.5,
			expectedDifference: 0.25,
		},
	}
	for _, testCase := range testCases {
		for _, seedCount := range []int{10, 100} {
			t.Run(fmt.Sprintf("%s on %d seeds", testCase.name, seedCount), func(t *testing.T) {
				coverageByKind := map[string]float64{}
				for range sampleCount {
					ratios, baseline := make([]*Ratio, seedCount), make([]*Ratio, seedCount)
					for i := range seedCount {
						ratios[i], baseline[i] = testCase.drawPair()
					}
					if !EstimateRatio(ratios).Excludes(testCase.expectedValue) {
						coverageByKind["value"] += 1.0 / sampleCount
					}
					if !EstimateRatioDifference(ratios, baseline).Excludes(testCase.expectedDifference) {
						coverageByKind["difference"] += 1.0 / sampleCount
					}
				}

				for _, kind := range []string{"value", "difference"} {
					if actual := coverageByKind[kind]; actual < minCoverage || actual > maxCoverage {
						t.Errorf("coverage of the %s = %.3f, expected %v to %v", kind, actual, minCoverage, maxCoverage)
					}
				}
			})
		}
	}
}
