package defense

import (
	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/trace"
)

// metricGetter returns one metric of an outcome, or nil if the metric is undefined in that run.
type metricGetter func(outcome *runOutcome) *float64

func getProfitPercent(outcome *runOutcome) *float64 { return outcome.profitPercent }
func getPrecision(outcome *runOutcome) *float64     { return outcome.Precision }
func getRecall(outcome *runOutcome) *float64        { return outcome.Recall }
func getF1(outcome *runOutcome) *float64            { return outcome.F1 }
func getFPR(outcome *runOutcome) *float64           { return outcome.FPR }
func getFPRPercent(outcome *runOutcome) *float64    { return scaleMetric(outcome.FPR, 100) }
func getThrashPerDay(outcome *runOutcome) *float64  { return outcome.ThrashPerDay }

func getSuppressionHours(outcome *runOutcome) *float64 {
	const hoursPerSecond = 1.0 / 3600
	return scaleMetric(outcome.SuppressionDelaySeconds, hoursPerSecond)
}

// scaleMetric returns value multiplied by factor, or nil if value is nil or the product is not finite.
func scaleMetric(value *float64, factor float64) *float64 {
	if value == nil {
		return nil
	}
	return trace.FiniteOrNil(*value * factor)
}

// outcomeTable contains the outcomes of one case, indexed by seed and then by controller.
type outcomeTable [][]runOutcome

// collectMetric returns one metric of the controller with controllerIndex, for each seed.
func (t outcomeTable) collectMetric(controllerIndex int, getMetric metricGetter) []*float64 {
	values := make([]*float64, len(t))
	for seedIndex, outcomes := range t {
		values[seedIndex] = getMetric(&outcomes[controllerIndex])
	}
	return values
}

// estimateMean returns the mean over the seeds of one metric of the controller with controllerIndex.
func (t outcomeTable) estimateMean(controllerIndex int, getMetric metricGetter) stats.Estimate {
	return stats.EstimateMean(t.collectMetric(controllerIndex, getMetric))
}

// estimateDifference returns the mean over the seeds of a metric of controllerIndex minus the same metric of referenceIndex.
func (t outcomeTable) estimateDifference(controllerIndex, referenceIndex int, getMetric metricGetter) stats.Estimate {
	values := t.collectMetric(controllerIndex, getMetric)
	referenceValues := t.collectMetric(referenceIndex, getMetric)
	return stats.EstimatePairedDifference(values, referenceValues)
}
