package stress

import (
	"slices"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// sampler draws the choices of a schedule from one random stream. So adding, removing or reordering a draw changes the schedule
// of every seed. That includes a draw whose result is only a candidate for chooseOne.
type sampler struct {
	random *keyed.Stream
	// timeUnit is approximately the protocol's timeout.
	timeUnit units.Time
}

// chooseOne returns one of choices, uniformly at random.
func (s *sampler) chooseOne[T any](choices ...T) T { return choices[s.random.IntN(len(choices))] }

// drawBool returns true with the given probability.
func (s *sampler) drawBool(probability float64) bool { return s.random.Float() < probability }

// drawCount returns a uniform integer from 1 to maxCount.
func (s *sampler) drawCount(maxCount int) int { return 1 + s.random.IntN(maxCount) }

// drawDuration returns a uniform duration between minUnits and maxUnits time units, truncated to the time resolution.
// It is positive if minUnits is.
func (s *sampler) drawDuration(minUnits, maxUnits float64) units.Time {
	resolution := computeTimeResolution(s.timeUnit)
	duration := units.Time(s.random.Between(minUnits, maxUnits)*float64(s.timeUnit/resolution)) * resolution
	if minUnits > 0 {
		return max(duration, resolution)
	}
	return duration
}

// computeTimeResolution returns the power of ten of which the times of faults are multiples. It is 1ms for a timeUnit of 1s.
func computeTimeResolution(timeUnit units.Time) units.Time {
	return roundDownToPowerOfTen(timeUnit / 200)
}

// roundDownToPowerOfTen returns the largest power of ten, in microseconds, that does not exceed value. It is at least 1us.
func roundDownToPowerOfTen(value units.Time) units.Time {
	power := units.Microsecond
	for power <= value/10 {
		power *= 10
	}
	return power
}

// drawSubset returns count distinct elements of candidates, in random order.
func (s *sampler) drawSubset[T any](candidates []T, count int) []T {
	shuffled := slices.Clone(candidates)
	keyed.Shuffle(s.random, shuffled)
	return shuffled[:count]
}
