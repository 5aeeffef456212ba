package papers

import (
	"fmt"

	"github.com/wavetank/wavetank/experiment/stats"
)

const (
	// unboundedLimit is the magnitude of the open end of a one-sided criterion.
	unboundedLimit = 1e300
	// minEffectSize is the smallest magnitude that counts as different from 0.
	minEffectSize = 1e-9
)

// criterion is the closed range [low, high] of the values for which a claim holds.
type criterion struct {
	low, high float64
	// description completes the sentences "The mean is ..." and "The whole interval is ...".
	description string
	// requiresWholeInterval is set for a claim of an effect, which holds only if the whole confidence interval is in the range.
	// Any other claim holds if the mean is in the range.
	requiresWholeInterval bool
}

// The criteria for a claim of an effect.
var (
	positiveEffect = criterion{low: minEffectSize, high: unboundedLimit, description: "above 0", requiresWholeInterval: true}
	negativeEffect = criterion{low: -unboundedLimit, high: -minEffectSize, description: "below 0", requiresWholeInterval: true}
)

// newToleranceCriterion returns the criterion that the mean is within tolerance of value.
func newToleranceCriterion(value, tolerance float64) criterion {
	return criterion{low: value - tolerance, high: value + tolerance, description: fmt.Sprintf("within %g of %g", tolerance, value)}
}

// newMinCriterion returns the criterion that the mean is at least minValue.
func newMinCriterion(minValue float64) criterion {
	return criterion{low: minValue, high: unboundedLimit, description: fmt.Sprintf("at least %g", minValue)}
}

// newMaxCriterion returns the criterion that the mean is at most maxValue.
func newMaxCriterion(maxValue float64) criterion {
	return criterion{low: -unboundedLimit, high: maxValue, description: fmt.Sprintf("at most %g", maxValue)}
}

// evaluateMeasurement returns the verdict for measured, and the reason as a sentence.
// A measurement that is undefined in any run, or that has no confidence interval, does not meet any criterion.
func (c criterion) evaluateMeasurement(measured stats.Estimate) (verdict Verdict, reason string) {
	if measured.Margin == nil || measured.UndefinedCount > 0 {
		runCount := measured.Count + measured.UndefinedCount
		return VerdictDoesNotHold, fmt.Sprintf("The metric is undefined in %d of %d runs.", measured.UndefinedCount, runCount)
	}

	containsInterval := c.containsValue(*measured.Low) && c.containsValue(*measured.High)
	overlapsInterval := *measured.Low <= c.high && *measured.High >= c.low

	switch {
	case containsInterval:
		return VerdictHolds, "The whole interval is " + c.description + "."
	case !overlapsInterval:
		return VerdictDoesNotHold, "None of the interval is " + c.description + "."
	case c.requiresWholeInterval:
		return VerdictDoesNotHold, "The interval includes 0, so no effect is shown."
	case c.containsValue(*measured.Mean):
		return VerdictHolds, "The mean is " + c.description + ", but not the whole interval."
	default:
		return VerdictDoesNotHold, "The mean is not " + c.description + ", but part of the interval is."
	}
}

func (c criterion) containsValue(value float64) bool {
	return c.low <= value && value <= c.high
}
