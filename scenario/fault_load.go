package scenario

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// maxStackedFactor keeps the product of the factors of overlapping faults finite.
const maxStackedFactor = 1e30

// faultLoad is the work that the faults of a scenario add to its run. It ignores the effects that reduce the work.
type faultLoad struct {
	// peakDelayByNode is the median delay of the slowest link, under the unrestricted latency faults of each node at their worst time.
	peakDelayByNode []units.Time
	// peakChangeByLink bounds the effect of the latency faults that have a direction or peers. It is nil if there are none.
	peakChangeByLink []delayChange
	// peakHashrate and meanHashrate are relative to the total hashrate without faults.
	peakHashrate, meanHashrate float64
	// meanSpeedup is the factor by which faults shorten the delays of the whole committee, averaged over the run.
	meanSpeedup float64
}

// delayChange is the combined effect of latency faults: a delay is multiplied by factor, and then addedMicros is added.
type delayChange struct{ factor, addedMicros float64 }

func (c delayChange) applyToDelay(delay units.Time) units.Time {
	return units.Time(min(float64(float64(delay)*c.factor)+c.addedMicros, float64(units.MaxTime)))
}

// addTransition adds the effect of a fault that starts, or removes that of a fault that ends.
func (c *delayChange) addTransition(transition faultTransition, effect *netem.Effect) {
	c.factor = transition.applyFactor(c.factor, 1+effect.Stretch)
	if transition.isStart {
		c.addedMicros += float64(effect.Delay)
	} else {
		c.addedMicros -= float64(effect.Delay)
	}
}

// faultTransition is the start or the end of a fault.
type faultTransition struct {
	time    units.Time
	isStart bool
	fault   netem.Fault
}

// applyFactor returns product times factor at the start of a fault, and undoes that at its end. It ignores a factor below 1.
func (t faultTransition) applyFactor(product, factor float64) float64 {
	if t.isStart {
		return min(product*max(factor, 1), maxStackedFactor)
	}
	return product / max(factor, 1)
}

// listFaultTransitions returns the transitions before endTime of the faults that change a delay or a hashrate, sorted by time.
// At equal times the ends come first, so that consecutive faults do not overlap.
func (s *Scenario) listFaultTransitions(endTime units.Time) []faultTransition {
	var ends, starts []faultTransition
	for _, fault := range s.Layout.Faults() {
		if effect := fault.Effect(); effect.Stretch != 0 || effect.Delay != 0 || effect.Surge != 0 {
			starts = append(starts, faultTransition{time: fault.Where().At, isStart: true, fault: fault})
			ends = append(ends, faultTransition{time: fault.Where().EndTime(), fault: fault})
		}
	}

	transitions := slices.DeleteFunc(slices.Concat(ends, starts), func(t faultTransition) bool { return t.time >= endTime })
	slices.SortStableFunc(transitions, func(a, b faultTransition) int { return cmp.Compare(a.time, b.time) })
	return transitions
}

// computeFaultLoad applies the faults in order of time, for the expected duration of the run.
func (s *Scenario) computeFaultLoad() faultLoad {
	changeByNode := slices.Repeat([]delayChange{{factor: 1}}, s.Nodes)
	hashrateFactors := slices.Repeat([]float64{1}, s.Nodes)
	hashrate, speedup := 1.0, 1.0

	baseDelay := s.computeMedianLinkDelay()
	duration := s.ExpectedDuration()
	load := faultLoad{peakDelayByNode: slices.Repeat([]units.Time{baseDelay}, s.Nodes), peakHashrate: 1}

	var now units.Time
	advanceTo := func(time units.Time) {
		shareOfRun := float64(time-now) / float64(duration)
		load.meanHashrate += float64(hashrate * shareOfRun)
		load.meanSpeedup += float64(speedup * shareOfRun)
		now = time
	}

	transitions := s.listFaultTransitions(duration)
	load.peakChangeByLink = s.computePeakChangeByLink(transitions)
	for _, transition := range transitions {
		advanceTo(transition.time)
		effect, nodes := transition.fault.Effect(), transition.fault.Where().Nodes.Nodes
		isRestricted := netem.NewFrameFilter(transition.fault).IsRestricted()

		for _, node := range nodes {
			if !isRestricted {
				changeByNode[node].addTransition(transition, &effect)
				load.peakDelayByNode[node] = max(load.peakDelayByNode[node], changeByNode[node].applyToDelay(baseDelay))
			}

			previousFactor := hashrateFactors[node]
			hashrateFactors[node] = transition.applyFactor(previousFactor, 1+effect.Surge)
			hashrate += float64(s.HashrateShares[node] * (hashrateFactors[node] - previousFactor))
		}
		load.peakHashrate = max(load.peakHashrate, hashrate)
		if len(nodes) >= len(s.Validators()) && effect.Delay == 0 && s.Layout.CoversAllPeers(transition.fault) {
			speedup = transition.applyFactor(speedup, min(1/(1+effect.Stretch), maxStackedFactor))
		}
	}
	advanceTo(duration)
	return load
}

// computePeakChangeByLink returns the value of faultLoad.peakChangeByLink.
func (s *Scenario) computePeakChangeByLink(transitions []faultTransition) []delayChange {
	var changes, peakChanges []delayChange
	for _, transition := range transitions {
		effect, filter := transition.fault.Effect(), netem.NewFrameFilter(transition.fault)
		if !filter.IsRestricted() {
			continue
		}
		if changes == nil {
			changes = slices.Repeat([]delayChange{{factor: 1}}, int(s.Layout.LinkCount()))
			peakChanges = slices.Clone(changes)
		}

		for _, link := range s.Layout.ListMatchingLinks(filter) {
			change, peak := &changes[link], &peakChanges[link]
			change.addTransition(transition, &effect)
			*peak = delayChange{factor: max(peak.factor, change.factor), addedMicros: max(peak.addedMicros, change.addedMicros)}
		}
	}
	return peakChanges
}

// computePeakDelay returns the delay of the link from sender to receiver, under all latency faults at their worst time.
func (s *Scenario) computePeakDelay(load *faultLoad, sender, receiver units.Node) units.Time {
	delay := max(load.peakDelayByNode[sender], load.peakDelayByNode[receiver])
	if load.peakChangeByLink == nil {
		return delay
	}
	return load.peakChangeByLink[s.Layout.FindLink(sender, receiver)].applyToDelay(delay)
}

// computeMedianLinkDelay returns the median propagation delay of the slowest link, without faults.
func (s *Scenario) computeMedianLinkDelay() units.Time { return s.Layout.ComputeDelayQuantile(0.5, 0) }
