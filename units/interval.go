package units

import (
	"cmp"
	"slices"
	"sort"
)

// Interval is the instants from From up to, but not including, Until. Until is [Never] if it has no end.
type Interval struct{ From, Until Time }

// Intervals is a set of instants, as non-empty intervals that are in order of time and do not overlap.
type Intervals []Interval

// MergeIntervals returns the union of intervals, which may be empty, overlap and be in any order.
func MergeIntervals(intervals []Interval) Intervals {
	var merged Intervals
	for _, interval := range slices.SortedFunc(slices.Values(intervals), func(a, b Interval) int { return cmp.Compare(a.From, b.From) }) {
		lastIndex := len(merged) - 1
		switch {
		case interval.Until <= interval.From:
		case lastIndex >= 0 && interval.From <= merged[lastIndex].Until:
			merged[lastIndex].Until = max(merged[lastIndex].Until, interval.Until)
		default:
			merged = append(merged, interval)
		}
	}
	return merged
}

// FindCurrentOrNext returns the interval that contains now, or else the first one after now.
// If there is neither, it returns an interval that starts and ends at [Never].
func (s Intervals) FindCurrentOrNext(now Time) Interval {
	index := sort.Search(len(s), func(i int) bool { return s[i].Until > now })
	if index == len(s) {
		return Interval{From: Never, Until: Never}
	}
	return s[index]
}

// FindLatestStarted returns the last interval that starts at or before now. isFound is false if there is none.
func (s Intervals) FindLatestStarted(now Time) (interval Interval, isFound bool) {
	startedCount := sort.Search(len(s), func(i int) bool { return s[i].From > now })
	if startedCount == 0 {
		return Interval{}, false
	}
	return s[startedCount-1], true
}

// Contains reports whether now is in one of the intervals.
func (s Intervals) Contains(now Time) bool { return s.FindCurrentOrNext(now).From <= now }

// Overlaps reports whether the set has an instant in [from, until).
func (s Intervals) Overlaps(from, until Time) bool {
	return from < until && s.FindCurrentOrNext(from).From < until
}

// Clamp returns the part of the set that is in [from, until).
func (s Intervals) Clamp(from, until Time) Intervals {
	var clamped Intervals
	for _, interval := range s {
		part := Interval{From: max(interval.From, from), Until: min(interval.Until, until)}
		if part.From < part.Until {
			clamped = append(clamped, part)
		}
	}
	return clamped
}

// SumDurations returns the total length of the intervals.
func (s Intervals) SumDurations() Time {
	var total Time
	for _, interval := range s {
		total += interval.Until - interval.From
	}
	return total
}
