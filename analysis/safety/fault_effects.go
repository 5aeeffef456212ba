package safety

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

// delayEffect is the combined effect of several faults on the delay of frames and on the acceptance of blocks.
// It assumes that all of them apply to the same link, so the delays that it yields are upper bounds.
type delayEffect struct {
	// logFactor is the logarithm of the factor on each delay. The factor itself could overflow.
	logFactor float64
	// addedDelay, forwardSkew and backwardSkew are in microseconds, and are not negative.
	addedDelay, forwardSkew, backwardSkew float64
}

// addFault adds the effect of fault if sign is 1, and removes it if sign is -1.
func (e *delayEffect) addFault(fault *Fault, sign float64) {
	e.logFactor += float64(sign * portable.Log(max(1+fault.Stretch, 1)))
	e.addedDelay += float64(sign * float64(fault.Delay))
	e.forwardSkew += float64(sign * float64(max(fault.Skew, 0)))
	e.backwardSkew += float64(sign * float64(max(-fault.Skew, 0)))
}

// applyToDelay returns the delay of a frame whose delay without faults is baseDelay.
func (e *delayEffect) applyToDelay(baseDelay units.Time) units.Time {
	factor := portable.Exp(min(e.logFactor, portable.Log(float64(units.MaxTime))))
	return convertToTime(float64(factor*float64(baseDelay)) + e.addedDelay)
}

// convertToTime rounds a number of microseconds, and limits it to units.MaxTime so that a sum of such times cannot overflow.
func convertToTime(microseconds float64) units.Time {
	return units.Time(min(microseconds+0.5, float64(units.MaxTime)))
}

// multiplyTime returns count times duration, limited to units.MaxTime.
func multiplyTime[T int | int64](count T, duration units.Time) units.Time {
	return convertToTime(float64(float64(count) * float64(duration)))
}

// computeEffectEndTimes returns, for each of c.Faults, the time at which its effects have ended. A link delivers frames in order,
// so a frame that a latency fault delayed blocks all later ones. A block from a clock that was ahead is not accepted until its
// timestamp is reached.
func (c *CheckerConfig) computeEffectEndTimes() []units.Time {
	indexesByEnd := make([]int, len(c.Faults))
	for i := range indexesByEnd {
		indexesByEnd[i] = i
	}
	slices.SortStableFunc(indexesByEnd, func(a, b int) int { return cmp.Compare(c.Faults[a].Until, c.Faults[b].Until) })
	unstartedFaults := slices.Clone(c.Faults)
	slices.SortStableFunc(unstartedFaults, func(a, b Fault) int { return cmp.Compare(a.From, b.From) })

	// The loop keeps effect equal to that of the faults that are active just before the end of each.
	var effect delayEffect
	endTimes := make([]units.Time, len(c.Faults))
	for _, index := range indexesByEnd {
		fault := &c.Faults[index]
		for len(unstartedFaults) > 0 && unstartedFaults[0].From < fault.Until {
			effect.addFault(&unstartedFaults[0], 1)
			unstartedFaults = unstartedFaults[1:]
		}

		endTimes[index] = fault.Until
		if fault.Skew > 0 {
			endTimes[index] += convertToTime(effect.forwardSkew)
		} else if fault.Stretch > 0 || fault.Delay > 0 {
			endTimes[index] += effect.applyToDelay(c.Network.SlowDelay)
		}
		effect.addFault(fault, -1)
	}
	return endTimes
}

// timeInterval is the time from start to end.
type timeInterval struct{ start, end units.Time }

// listSteadyIntervals returns, in order, the intervals of a run that stopped at endTime in which no fault or attack starts,
// and none has an effect except those that last to the end of the run. The progress timeout applies within each of them.
func (c *CheckerConfig) listSteadyIntervals(endTime units.Time) []timeInterval {
	var excludedIntervals []timeInterval
	excludeInterval := func(from, until, effectEndTime units.Time) {
		if until >= endTime {
			effectEndTime = from
		}
		if from < endTime {
			excludedIntervals = append(excludedIntervals, timeInterval{start: from, end: effectEndTime})
		}
	}
	for i, effectEndTime := range c.computeEffectEndTimes() {
		excludeInterval(c.Faults[i].From, c.Faults[i].Until, effectEndTime)
	}
	for _, attack := range c.Attacks {
		for _, interval := range attack.Intervals {
			excludeInterval(interval.From, interval.Until, interval.Until)
		}
	}
	slices.SortFunc(excludedIntervals, func(a, b timeInterval) int { return cmp.Compare(a.start, b.start) })

	var steadyIntervals []timeInterval
	var startTime units.Time
	for _, excluded := range append(excludedIntervals, timeInterval{start: endTime}) {
		if startTime < excluded.start {
			steadyIntervals = append(steadyIntervals, timeInterval{start: startTime, end: excluded.start})
		}
		startTime = max(startTime, excluded.end)
	}
	return steadyIntervals
}

// findLastChangeTime returns the last time before now at which a fault started or ended or an attack started, or 0 if there is none.
func (c *CheckerConfig) findLastChangeTime(now units.Time) units.Time {
	var lastChangeTime units.Time
	addChange := func(changeTime units.Time) {
		if changeTime < now {
			lastChangeTime = max(lastChangeTime, changeTime)
		}
	}
	for _, fault := range c.Faults {
		addChange(fault.From)
		addChange(fault.Until)
	}
	for _, attack := range c.Attacks {
		if interval, isFound := attack.Intervals.FindLatestStarted(now - units.Microsecond); isFound {
			addChange(interval.From)
		}
	}
	return lastChangeTime
}
