package orchestrator

// This file records the attacks and the faults that the scenario schedules.

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// recordAdversaries initializes each adversary's section of the summary, and emits the labels of its nodes.
// It must be called before any other row is emitted.
func (r *run) recordAdversaries() {
	for name, attacker := range r.scenario.FilterAdversaries[adversary.Config]() {
		base := attacker.Common()
		metrics := r.summary.Adversaries[name]
		metrics.SetAttackIntervals(base.ListIntervals())
		metrics.Nodes = base.Nodes.String()
		if adversary.IsMiner(attacker) {
			metrics.BlockCount = new(int64)
		}
	}

	for _, label := range BuildAdversaryLabels(r.scenario) {
		r.recorder.Emit(label)
	}
}

// buildFaultEvents returns a start event and an end event for each fault of s, sorted by time.
func buildFaultEvents(s *scenario.Scenario) []*trace.Event {
	var events []*trace.Event
	for _, fault := range s.Faults {
		scope := fault.Value.Where()
		start := trace.Event{
			At:     scope.At,
			Kind:   fault.Kind,
			Node:   units.NoNode,
			Count:  int64(len(scope.Nodes.Nodes)),
			Detail: netem.NewFrameFilter(fault.Value).DescribeTarget(),
		}
		end := start
		end.At = scope.EndTime()
		end.Kind = fault.Kind + "_end"
		events = append(events, &start, &end)
	}

	slices.SortStableFunc(events, func(a, b *trace.Event) int { return cmp.Compare(a.At, b.At) })
	return events
}

// noteUnstartedAttacks adds a note for each attack that had not started, or had further intervals, when the run stopped.
func (r *run) noteUnstartedAttacks() {
	for name, attacker := range r.scenario.FilterAdversaries[adversary.Config]() {
		intervals := attacker.Common().ListIntervals()
		switch index := slices.IndexFunc(intervals, func(interval units.Interval) bool { return interval.From >= r.now }); {
		case index == 0:
			r.noteIfUnstarted("the attack of "+name, intervals[0].From)
		case index > 0:
			r.noteIfUnstarted("a later interval of the attack of "+name, intervals[index].From)
		}
	}
}

// summarizeFaults sets the metrics of each fault, and adds a note for each one that had not started when the run stopped.
// frameCountByFault is engine.FrameCounts.AffectedByFault.
func (r *run) summarizeFaults(frameCountByFault []int64) {
	for i, frameCount := range frameCountByFault {
		fault := r.scenario.Faults[i]
		scope := fault.Value.Where()
		r.noteIfUnstarted("the "+fault.Kind+" fault", scope.At)
		filter := netem.NewFrameFilter(fault.Value)
		r.summary.Faults[i] = analysis.FaultMetrics{
			Kind:         fault.Kind,
			Started:      scope.At < r.now,
			NodeCount:    len(scope.Nodes.Nodes),
			Direction:    filter.Direction,
			PeerCount:    len(filter.Peers.Nodes),
			MessageKinds: filter.MessageKinds,
			FrameCount:   frameCount,
		}
	}
}

// noteIfUnstarted adds a note about the attack or fault with the given description, if the run stopped at or before its startTime.
func (r *run) noteIfUnstarted(description string, startTime units.Time) {
	if startTime >= r.now {
		r.addNote("%s never began: it was due at %s, and the run stopped at %s", description, startTime, r.now)
	}
}
