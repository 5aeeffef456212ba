package netem

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/units"
)

// FaultTimeline tracks which faults of a list are active as time advances. It identifies a fault by its index in that
// list. The cost of advancing depends on the number of active faults, and not on the length of the list.
type FaultTimeline struct {
	faults []Fault
	// upcomingIndexes is sorted by start time, and activeIndexes by index.
	upcomingIndexes []int
	activeIndexes   []int
}

// NewFaultTimeline returns the timeline of faults before any of them has started.
func NewFaultTimeline(faults []Fault) FaultTimeline {
	indexes := make([]int, len(faults))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(faults[a].Where().At, faults[b].Where().At) })
	return FaultTimeline{faults: faults, upcomingIndexes: indexes}
}

// AdvanceTo moves the timeline to now, which must not decrease between calls. It returns the faults that have ended since
// the previous call, and the next time at which a fault starts or ends, or units.Never.
func (t *FaultTimeline) AdvanceTo(now units.Time) (endedFaults []Fault, nextChangeTime units.Time) {
	for t.NextStartTime() <= now {
		index := t.upcomingIndexes[0]
		t.upcomingIndexes = t.upcomingIndexes[1:]
		position, _ := slices.BinarySearch(t.activeIndexes, index)
		t.activeIndexes = slices.Insert(t.activeIndexes, position, index)
	}

	nextChangeTime = t.NextStartTime()
	remainingIndexes := t.activeIndexes[:0]
	for _, index := range t.activeIndexes {
		endTime := t.faults[index].Where().EndTime()
		if endTime <= now {
			endedFaults = append(endedFaults, t.faults[index])
			continue
		}
		remainingIndexes = append(remainingIndexes, index)
		nextChangeTime = min(nextChangeTime, endTime)
	}
	t.activeIndexes = remainingIndexes
	return endedFaults, nextChangeTime
}

// ActiveIndexes returns the indexes of the active faults, in ascending order. The caller must not modify the slice.
func (t *FaultTimeline) ActiveIndexes() []int { return t.activeIndexes }

// NextStartTime returns the earliest start time of the faults that have not started, or units.Never.
func (t *FaultTimeline) NextStartTime() units.Time {
	if len(t.upcomingIndexes) == 0 {
		return units.Never
	}
	return t.faults[t.upcomingIndexes[0]].Where().At
}
