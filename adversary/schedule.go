package adversary

// This file has all that depends on how a scenario states the times of an attack: as from and until, or as intervals.

import (
	"fmt"
	"sort"
	"strings"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/units"
)

// maxIntervalCount limits Base.Intervals, because scoring and the progress check take time for each interval.
const maxIntervalCount = 1000

// Interval is one item of Base.Intervals.
type Interval struct {
	From  units.Time `yaml:"from" help:"The start time of this interval of an attack that starts and stops more than once. Intervals are in order of time, and replace the adversary's from and until."`
	Until units.Time `yaml:"until,omitempty" above:"0s" help:"The end time of this interval. Only the last may omit it, and then never ends."`
}

// resolveEnd returns i with units.Never for an omitted Until.
func (i Interval) resolveEnd() units.Interval {
	if i.Until == 0 {
		return units.Interval{From: i.From, Until: units.Never}
	}
	return units.Interval(i)
}

func (b *Base) countIntervals() int { return max(len(b.Intervals), 1) }

// getInterval returns the attack interval at index. Without Intervals, From and Until are the only one.
func (b *Base) getInterval(index int) units.Interval {
	if len(b.Intervals) == 0 {
		return Interval{From: b.From, Until: b.Until}.resolveEnd()
	}
	return b.Intervals[index].resolveEnd()
}

// ListIntervals returns the attack intervals, of which there is at least one.
func (b *Base) ListIntervals() units.Intervals {
	intervals := make(units.Intervals, b.countIntervals())
	for i := range intervals {
		intervals[i] = b.getInterval(i)
	}
	return intervals
}

// findInterval is [units.Intervals.FindCurrentOrNext] for the attack intervals, without an allocation.
func (b *Base) findInterval(now units.Time) units.Interval {
	index := sort.Search(b.countIntervals(), func(i int) bool { return b.getInterval(i).Until > now })
	if index == b.countIntervals() {
		return units.Interval{From: units.Never, Until: units.Never}
	}
	return b.getInterval(index)
}

// Attacks reports whether now is in an attack interval.
func (b *Base) Attacks(now units.Time) bool { return b.findInterval(now).From <= now }

// StartTime returns the start of the first attack interval.
func (b *Base) StartTime() units.Time { return b.getInterval(0).From }

// EndTime returns the first instant after the last attack interval, or units.Never if that has no end.
func (b *Base) EndTime() units.Time { return b.getInterval(b.countIntervals() - 1).Until }

// FindLastChangeTime returns the last time at which the attack starts or stops.
func (b *Base) FindLastChangeTime() units.Time {
	last := b.getInterval(b.countIntervals() - 1)
	if last.Until == units.Never {
		return last.From
	}
	return last.Until
}

// ResolveSchedule validates the keys from, until and intervals for a run of duration, and joins adjacent intervals.
// isKeySet reports whether the scenario sets a key of the adversary.
func (b *Base) ResolveSchedule(duration units.Span, isKeySet func(key string) bool) error {
	switch {
	case b.Intervals == nil:
		return validateInterval(b.getInterval(0), duration)
	case isKeySet("from") || isKeySet("until"):
		return config.Errorf("intervals", "cannot be combined with from or until; remove those, or move them into the list")
	case len(b.Intervals) == 0 || len(b.Intervals) > maxIntervalCount:
		return config.Errorf("intervals", "has %d items, expected 1 to %d", len(b.Intervals), maxIntervalCount)
	}

	var joined []Interval
	for i, interval := range b.Intervals {
		if err := b.validateListItem(i, duration); err != nil {
			return config.WrapKeyError(fmt.Sprint("intervals.", i), err)
		}
		if i > 0 && interval.From == b.Intervals[i-1].Until {
			joined[len(joined)-1].Until = interval.Until
		} else {
			joined = append(joined, interval)
		}
	}
	b.Intervals = joined
	return nil
}

// validateListItem validates b.Intervals[index], given that the items before it are valid.
func (b *Base) validateListItem(index int, duration units.Span) error {
	interval := b.getInterval(index)
	if interval.Until == units.Never && index < len(b.Intervals)-1 {
		return config.Errorf("until", "is required, because another interval follows")
	}
	if index > 0 && interval.From < b.Intervals[index-1].Until {
		return config.Errorf("from", "%s is before the end of the previous interval (%s); intervals must be in order and not overlap",
			interval.From, b.Intervals[index-1].Until)
	}
	return validateInterval(interval, duration)
}

func validateInterval(interval units.Interval, duration units.Span) error {
	switch {
	case interval.Until <= interval.From:
		return config.Errorf("until", "%s is not after from (%s)", interval.Until, interval.From)
	case duration.Time > 0 && interval.From >= duration.Time:
		return config.Errorf("from", "%s is not before the end of the run at %s", interval.From, duration)
	}
	return nil
}

// FormatSchedule returns those of the keys from, until and intervals that are set, each as an entry of a YAML flow mapping.
func (b *Base) FormatSchedule() []string {
	if len(b.Intervals) == 0 {
		return Interval{From: b.From, Until: b.Until}.formatKeys()
	}
	items := make([]string, len(b.Intervals))
	for i, interval := range b.Intervals {
		items[i] = "{" + strings.Join(interval.formatKeys(), ", ") + "}"
	}
	return []string{"intervals: [" + strings.Join(items, ", ") + "]"}
}

func (i Interval) formatKeys() (entries []string) {
	if i.From > 0 {
		entries = append(entries, fmt.Sprint("from: ", i.From))
	}
	if i.Until > 0 {
		entries = append(entries, fmt.Sprint("until: ", i.Until))
	}
	return entries
}
