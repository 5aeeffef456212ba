package stats

import (
	"math"

	"github.com/wavetank/wavetank/trace"
)

// Jackknife is a statistic of data that consists of independent clusters, with its value without each cluster in turn.
// An undefined value is NaN.
type Jackknife struct {
	Value float64
	// LeaveOneOutValues has an element for each cluster that contributes to Value.
	LeaveOneOutValues []float64
}

// Subtract returns the paired difference j - baseline. Both must be computed from the same clusters, in the same order.
func (j Jackknife) Subtract(baseline Jackknife) Jackknife {
	difference := Jackknife{Value: j.Value - baseline.Value}
	for i, value := range j.LeaveOneOutValues {
		difference.LeaveOneOutValues = append(difference.LeaveOneOutValues, value-baseline.LeaveOneOutValues[i])
	}
	return difference
}

// Estimate returns j.Value with the interval of Tukey's pseudo-values. It has no interval if a leave-one-out value is undefined.
func (j Jackknife) Estimate() Estimate {
	if math.IsNaN(j.Value) {
		return Estimate{}
	}

	clusterCount := len(j.LeaveOneOutValues)
	var pseudoValues Sample
	for _, value := range j.LeaveOneOutValues {
		pseudoValues.Add(new(j.Value + float64(float64(clusterCount-1)*(j.Value-value))))
	}

	estimate := Estimate{Count: clusterCount, Mean: trace.FiniteOrNil(j.Value)}
	if spread := pseudoValues.Estimate(); spread.UndefinedCount == 0 && spread.Margin != nil {
		estimate.StdDev = spread.StdDev
		estimate.setInterval(j.Value, *spread.Margin)
	}
	return estimate
}
