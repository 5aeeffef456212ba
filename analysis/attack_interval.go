package analysis

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// AttackInterval is a scheduled interval of an attack. UntilSeconds is nil if it has no end.
type AttackInterval struct {
	FromSeconds  float64  `json:"from_s"`
	UntilSeconds *float64 `json:"until_s"`
}

func newAttackInterval(from, until units.Time) AttackInterval {
	interval := AttackInterval{FromSeconds: from.Seconds()}
	if until != units.Never {
		interval.UntilSeconds = new(until.Seconds())
	}
	return interval
}

func (i AttackInterval) convertToTimes() units.Interval {
	interval := units.Interval{From: TimeFromSeconds(i.FromSeconds), Until: units.Never}
	if i.UntilSeconds != nil {
		interval.Until = TimeFromSeconds(*i.UntilSeconds)
	}
	return interval
}

// SetAttackIntervals records that the adversary attacks in intervals, which must not be empty.
func (a *AdversaryMetrics) SetAttackIntervals(intervals units.Intervals) {
	a.AttackInterval = newAttackInterval(intervals[0].From, intervals[len(intervals)-1].Until)
	a.Intervals = nil
	if len(intervals) == 1 {
		return
	}
	for _, interval := range intervals {
		a.Intervals = append(a.Intervals, newAttackInterval(interval.From, interval.Until))
	}
}

// ListAttackIntervals returns the scheduled attack intervals.
func (a *AdversaryMetrics) ListAttackIntervals() units.Intervals {
	if len(a.Intervals) == 0 {
		return units.Intervals{a.convertToTimes()}
	}
	intervals := make(units.Intervals, len(a.Intervals))
	for i, interval := range a.Intervals {
		intervals[i] = interval.convertToTimes()
	}
	return intervals
}

// ListMeasuredAttackIntervals returns the parts of the attack intervals of adversary that are in the measured interval.
func (s *Summary) ListMeasuredAttackIntervals(adversary *AdversaryMetrics) units.Intervals {
	return adversary.ListAttackIntervals().Clamp(s.MeasurementStart(), TimeFromSeconds(s.DurationSeconds))
}

// HasMeasuredAttack reports whether an attack interval of adversary overlaps the measured interval.
func (s *Summary) HasMeasuredAttack(adversary *AdversaryMetrics) bool {
	return len(s.ListMeasuredAttackIntervals(adversary)) > 0
}

// HasPartialAttackInterval reports whether the attack intervals of adversary exclude some part of the measured interval.
func (s *Summary) HasPartialAttackInterval(adversary *AdversaryMetrics) bool {
	return s.ListMeasuredAttackIntervals(adversary).SumDurations() < TimeFromSeconds(s.DurationSeconds)-s.MeasurementStart()
}

// AttackSchedule maps the name of each adversary to its attack intervals.
type AttackSchedule map[string]units.Intervals

// BuildAttackSchedule returns the scheduled intervals of every adversary of the run.
func (s *Summary) BuildAttackSchedule() AttackSchedule {
	schedule := AttackSchedule{}
	for name, adversary := range s.Adversaries {
		schedule[name] = adversary.ListAttackIntervals()
	}
	return schedule
}

// IsAttackBlock reports whether a mining adversary mined block in one of its intervals in schedule.
func (g *GroundTruth) IsAttackBlock(schedule AttackSchedule, block *trace.Block) bool {
	return schedule[g.resolveMinerGroup(block)].Contains(block.At)
}

// filterBlocksDuringAttacks returns those of blocks that were mined in an attack interval of any mining adversary.
func (s *Summary) filterBlocksDuringAttacks(blocks []*trace.Block) []*trace.Block {
	var intervals []units.Interval
	for _, adversary := range s.Adversaries {
		if adversary.isMiner() {
			intervals = append(intervals, adversary.ListAttackIntervals()...)
		}
	}
	attackTimes := units.MergeIntervals(intervals)
	return slices.DeleteFunc(slices.Clone(blocks), func(block *trace.Block) bool { return !attackTimes.Contains(block.At) })
}
