package stats

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// The indexes of the totals of a [Ratio].
const (
	numeratorIndex = iota
	denominatorIndex
	referenceNumeratorIndex
	referenceDenominatorIndex
	totalsPerRatio
)

// Ratio contains the totals from which one run computes a metric, which is
//
//	scale * (numerator / denominator) / (referenceNumerator / referenceDenominator) + offset.
//
// The mean of such a metric over short runs is biased however many runs there are, because its denominators are random. The
// same formula on the sums of the totals converges to the true value. A nil *Ratio is undefined.
type Ratio struct {
	totals        [totalsPerRatio]float64
	scale, offset float64
}

// NewRatio returns the ratio numerator / denominator. Either may be 0.
func NewRatio(numerator, denominator float64) *Ratio {
	return &Ratio{totals: [...]float64{numerator, denominator, 1, 1}, scale: 1}
}

// NewGainPercent returns the percentage by which numerator / denominator exceeds referenceNumerator / referenceDenominator.
func NewGainPercent(numerator, denominator, referenceNumerator, referenceDenominator float64) *Ratio {
	return &Ratio{totals: [...]float64{numerator, denominator, referenceNumerator, referenceDenominator}, scale: 100, offset: -100}
}

// IsDefined reports whether r is not nil and all its totals are finite.
func (r *Ratio) IsDefined() bool {
	isNotFinite := func(total float64) bool { return math.IsNaN(total) || math.IsInf(total, 0) }
	return r != nil && !slices.ContainsFunc(r.totals[:], isNotFinite)
}

// isEmpty reports whether the ratio is 0 / 0, as the success rate of a run without an attempt is.
func (r *Ratio) isEmpty() bool {
	return r.totals[numeratorIndex] == 0 && r.totals[denominatorIndex] == 0
}

// evaluateFormula returns the value of r's formula on totals, and its partial derivative with respect to each of them.
func (r *Ratio) evaluateFormula(totals []float64) (value float64, gradient []float64) {
	numerator, denominator := totals[numeratorIndex], totals[denominatorIndex]
	referenceNumerator, referenceDenominator := totals[referenceNumeratorIndex], totals[referenceDenominatorIndex]
	reference := referenceNumerator / referenceDenominator
	quotient := r.scale * (numerator / denominator) / reference

	return quotient + r.offset, []float64{
		numeratorIndex:            r.scale / denominator / reference,
		denominatorIndex:          -quotient / denominator,
		referenceNumeratorIndex:   -quotient / referenceNumerator,
		referenceDenominatorIndex: quotient / referenceDenominator,
	}
}

// RatioSample accumulates, in constant memory, either ratios or paired differences of ratios, all from the same constructor.
// The zero value is an empty sample.
type RatioSample struct {
	// formula is any defined ratio of the sample. Only its scale and offset are used.
	formula *Ratio
	// moments has a vector for each run: the totals of its ratio, followed by those of its baseline in a sample of differences.
	moments    vectorMoments
	totalCount int
	// nonEmptyCount counts the defined runs, or pairs, that have a ratio other than 0 / 0.
	nonEmptyCount int
}

// Add adds the ratio of one run.
func (s *RatioSample) Add(ratio *Ratio) { s.addRatios(ratio) }

// AddDifference adds the ratios of two runs on the same seed. The pair is undefined if either is.
func (s *RatioSample) AddDifference(ratio, baseline *Ratio) { s.addRatios(ratio, baseline) }

func (s *RatioSample) addRatios(ratios ...*Ratio) {
	s.totalCount++
	vector := make([]float64, 0, 2*totalsPerRatio)
	isEmpty := true
	for _, ratio := range ratios {
		if !ratio.IsDefined() {
			return
		}
		vector = append(vector, ratio.totals[:]...)
		isEmpty = isEmpty && ratio.isEmpty()
	}

	s.formula = ratios[0]
	s.moments.addVector(vector)
	if !isEmpty {
		s.nonEmptyCount++
	}
}

// PadWithUndefined sets the number of undefined ratios so that the sample has totalCount ratios in all.
func (s *RatioSample) PadWithUndefined(totalCount int) { s.totalCount = totalCount }

// Estimate returns the ratio of the sums, or the difference between two such ratios, with an interval by the delta method.
//
// That method underestimates the variance if a few runs have most of a denominator, so the degrees of freedom come from the
// effective sample size. With equal denominators the result is that of a [Sample].
func (s *RatioSample) Estimate() Estimate {
	undefined := Estimate{UndefinedCount: s.totalCount}
	if s.nonEmptyCount == 0 {
		return undefined
	}
	value, gradient, effectiveCount := s.evaluateMeans()
	if trace.FiniteOrNil(value) == nil {
		return undefined
	}

	estimate := Estimate{Count: s.nonEmptyCount, UndefinedCount: s.totalCount - s.nonEmptyCount, Mean: &value}
	if effectiveCount < 1+roundingTolerance {
		return estimate
	}
	smallSampleFactor := effectiveCount / (effectiveCount - 1)
	standardError := math.Sqrt(smallSampleFactor*s.moments.computeSumOfSquares(gradient)) / float64(s.moments.count)
	degreesOfFreedom := max(1, math.Round(effectiveCount-1)) // an integer, so that critical values can be cached

	estimate.StdDev = trace.FiniteOrNil(standardError * math.Sqrt(float64(estimate.Count)))
	estimate.setInterval(value, computeCriticalValue(degreesOfFreedom)*standardError)
	return estimate
}

// evaluateMeans returns the estimated value, its gradient with respect to the means of the totals, and the effective sample size.
func (s *RatioSample) evaluateMeans() (value float64, gradient []float64, effectiveCount float64) {
	value, gradient = s.formula.evaluateFormula(s.moments.means[:totalsPerRatio])
	effectiveCount = s.moments.computeEffectiveCount(denominatorIndex)
	baselineMeans := s.moments.means[totalsPerRatio:]
	if len(baselineMeans) == 0 {
		return value, gradient, effectiveCount
	}

	baseline, baselineGradient := s.formula.evaluateFormula(baselineMeans)
	for _, derivative := range baselineGradient {
		gradient = append(gradient, -derivative)
	}
	difference := discardRoundingError(value-baseline, math.Abs(value)+math.Abs(baseline))
	return difference, gradient, min(effectiveCount, s.moments.computeEffectiveCount(totalsPerRatio+denominatorIndex))
}

// EstimateRatio returns the estimate of the ratio of the sums of ratios.
func EstimateRatio(ratios []*Ratio) Estimate {
	var sample RatioSample
	for _, ratio := range ratios {
		sample.Add(ratio)
	}
	return sample.Estimate()
}

// EstimateRatioDifference returns the estimate of the ratio of the sums of ratios minus that of baseline, where ratios[i] and
// baseline[i] were measured on the same seed.
func EstimateRatioDifference(ratios, baseline []*Ratio) Estimate {
	var sample RatioSample
	for i, ratio := range ratios {
		sample.AddDifference(ratio, baseline[i])
	}
	return sample.Estimate()
}
