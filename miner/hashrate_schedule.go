package miner

import (
	"cmp"
	"math"
	"slices"

	"github.com/wavetank/wavetank/units"
)

// HashrateStep is a hashrate that applies from the time At. The whole network's initial hashrate is 1.
type HashrateStep struct {
	At       units.Time
	Hashrate float64
}

// HashrateSchedule is a piecewise-constant hashrate, in order of time. It is 0 before its first step.
type HashrateSchedule []HashrateStep

// sumSchedules returns the sum of schedules. Of the steps at one time, the last applies.
func sumSchedules(schedules []HashrateSchedule) HashrateSchedule {
	// The steps contain differences until they are sorted.
	var steps HashrateSchedule
	for _, schedule := range schedules {
		var previousHashrate float64
		for _, step := range schedule {
			steps = append(steps, HashrateStep{At: step.At, Hashrate: step.Hashrate - previousHashrate})
			previousHashrate = step.Hashrate
		}
	}

	slices.SortStableFunc(steps, func(a, b HashrateStep) int { return cmp.Compare(a.At, b.At) })
	for i := 1; i < len(steps); i++ {
		steps[i].Hashrate += steps[i-1].Hashrate
	}
	return steps
}

// ClearIntervals returns a copy of s whose hashrate is 0 in intervals.
func (s HashrateSchedule) ClearIntervals(intervals units.Intervals) HashrateSchedule {
	var cleared HashrateSchedule
	var hashrate float64 // of the latest step that has been removed from s
	for _, interval := range intervals {
		for len(s) > 0 && s[0].At <= interval.Until {
			if s[0].At < interval.From {
				cleared = append(cleared, s[0])
			}
			hashrate = s[0].Hashrate
			s = s[1:]
		}
		cleared = append(cleared, HashrateStep{At: interval.From}, HashrateStep{At: interval.Until, Hashrate: hashrate})
	}
	return append(cleared, s...)
}

// listChangesBefore returns the steps of s before endTime that change the hashrate by more than a rounding error.
func (s HashrateSchedule) listChangesBefore(endTime units.Time) HashrateSchedule {
	const roundingTolerance = 1e-12
	var changes HashrateSchedule
	var hashrate float64
	for i, step := range s {
		isSuperseded := i+1 < len(s) && s[i+1].At == step.At
		if step.At < endTime && !isSuperseded && math.Abs(step.Hashrate-hashrate) > roundingTolerance {
			changes = append(changes, step)
			hashrate = step.Hashrate
		}
	}
	return changes
}
