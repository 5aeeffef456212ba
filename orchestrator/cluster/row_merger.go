package cluster

import (
	"cmp"
	"slices"
	"sort"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// rowMerger puts the rows of all workers in the order of a single process.
type rowMerger struct {
	// pending contains the rows that have not been taken. Those of each node are in order.
	pending trace.Batch
	// minPendingTime is a lower bound on the times in pending.
	minPendingTime units.Time
	taken          trace.Batch
}

// addRows adds the batch of one worker.
func (m *rowMerger) addRows(batch trace.Batch) {
	if len(batch.Entries) > 0 {
		m.minPendingTime = min(m.minPendingTime, batch.Entries[0].At)
	}
	if len(batch.Arrivals) > 0 {
		m.minPendingTime = min(m.minPendingTime, batch.Arrivals[0].At)
	}
	appendBatch(&m.pending, batch)
}

// takeRowsBefore removes the rows whose time is before endTime, and returns them sorted by time and node. No worker may still
// have an event before endTime. The result is valid until the next call.
func (m *rowMerger) takeRowsBefore(endTime units.Time) *trace.Batch {
	m.taken.Entries = m.taken.Entries[:0]
	m.taken.Arrivals = m.taken.Arrivals[:0]
	// An instant with many events takes many calls, and sorting its rows in each one would take quadratic time.
	if endTime <= m.minPendingTime {
		return &m.taken
	}
	m.minPendingTime = endTime

	moveRowsBefore(endTime, &m.pending.Entries, &m.taken.Entries,
		func(entry trace.Entry) (units.Time, units.Node) { return entry.At, entry.Node })
	moveRowsBefore(endTime, &m.pending.Arrivals, &m.taken.Arrivals,
		func(arrival trace.Arrival) (units.Time, units.Node) { return arrival.At, arrival.Node })
	return &m.taken
}

// moveRowsBefore sorts source stably by the time and node that getKey returns, and moves its rows before endTime to destination.
func moveRowsBefore[T any](endTime units.Time, source, destination *[]T, getKey func(T) (units.Time, units.Node)) {
	rows := *source
	slices.SortStableFunc(rows, func(a, b T) int {
		timeOfA, nodeOfA := getKey(a)
		timeOfB, nodeOfB := getKey(b)
		return cmp.Or(cmp.Compare(timeOfA, timeOfB), cmp.Compare(nodeOfA, nodeOfB))
	})

	rowCount := sort.Search(len(rows), func(i int) bool {
		rowTime, _ := getKey(rows[i])
		return rowTime >= endTime
	})
	*destination = append(*destination, rows[:rowCount]...)
	*source = slices.Delete(rows, 0, rowCount)
}
