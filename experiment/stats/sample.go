package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wavetank/wavetank/trace"
)

// Sample accumulates values in constant memory, with Welford's algorithm. The zero value is an empty sample.
type Sample struct {
	definedCount   int
	undefinedCount int
	mean           float64
	// sumOfSquares is the sum of the squared deviations from mean.
	sumOfSquares float64
}

// Add adds value to the sample. A value that is nil or not finite is only counted as undefined.
func (s *Sample) Add(value *float64) {
	if value == nil || trace.FiniteOrNil(*value) == nil {
		s.undefinedCount++
		return
	}

	s.definedCount++
	deviation := *value - s.mean
	s.mean += deviation / float64(s.definedCount)
	s.sumOfSquares += float64(deviation * (*value - s.mean)) // the conversion prevents a fused multiply-add
}

// AddDifference adds value - baseline to the sample. The difference is undefined if either operand is.
func (s *Sample) AddDifference(value, baseline *float64) {
	if value == nil || baseline == nil {
		s.Add(nil)
		return
	}
	s.Add(new(*value - *baseline))
}

// PadWithUndefined sets the number of undefined values so that the sample has totalCount values in all.
func (s *Sample) PadWithUndefined(totalCount int) { s.undefinedCount = totalCount - s.definedCount }

// Estimate returns the estimate of the mean from the values added so far.
func (s *Sample) Estimate() Estimate {
	estimate := Estimate{Count: s.definedCount, UndefinedCount: s.undefinedCount}
	if s.definedCount > 0 {
		estimate.Mean = trace.FiniteOrNil(s.mean)
	}
	if s.definedCount < 2 {
		return estimate
	}

	n := float64(s.definedCount)
	stdDev := discardRoundingError(math.Sqrt(s.sumOfSquares/(n-1)), math.Abs(s.mean))
	margin := computeCriticalValue(n-1) * stdDev / math.Sqrt(n)

	estimate.StdDev = trace.FiniteOrNil(stdDev)
	estimate.setInterval(s.mean, margin)
	return estimate
}

// criticalValueCache maps degrees of freedom to the result of computeCriticalValue. The quantile function is slow, and a
// large sweep needs the same few values about a million times.
var criticalValueCache sync.Map

// computeCriticalValue returns the two-sided 95% critical value of Student's t distribution with degreesOfFreedom,
// which is the margin in standard errors.
func computeCriticalValue(degreesOfFreedom float64) float64 {
	if cached, ok := criticalValueCache.Load(degreesOfFreedom); ok {
		return cached.(float64)
	}

	const upperQuantile = 0.975 // leaves 2.5% in each tail
	criticalValue := distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}.Quantile(upperQuantile)
	criticalValueCache.Store(degreesOfFreedom, criticalValue)
	return criticalValue
}
