package trace

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/units"
)

// labelQueue delays the adversary labels, so that the labels table is sorted by time. A run emits them before all other rows,
// because scorers need them first, but each has the time at which its attack starts.
type labelQueue struct {
	labels   []*Label
	isSorted bool
}

func (q *labelQueue) addLabel(label *Label) {
	q.labels = append(q.labels, label)
	q.isSorted = false
}

// takeLabelsThrough removes and returns, in order of time, the labels whose time is at most maxTime.
func (q *labelQueue) takeLabelsThrough(maxTime units.Time) []*Label {
	if !q.isSorted {
		slices.SortStableFunc(q.labels, func(a, b *Label) int { return cmp.Compare(a.At, b.At) })
		q.isSorted = true
	}

	dueCount := 0
	for dueCount < len(q.labels) && q.labels[dueCount].At <= maxTime {
		dueCount++
	}
	dueLabels := q.labels[:dueCount]
	q.labels = q.labels[dueCount:]
	return dueLabels
}
