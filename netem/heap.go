package netem

import (
	"math/bits"

	"github.com/wavetank/wavetank/units"
)

// Event is a value that is scheduled at a virtual time.
type Event[T any] struct {
	// At is the time at which the event is due.
	At units.Time
	// Rank orders the events that have the same time. It must be unique among them.
	Rank  uint64
	Value T
}

// computeLessBit returns 1 if e is ordered before other, and 0 otherwise. It compares (At, Rank) as one 128-bit
// integer without a branch, because the result is effectively random and a branch would often be mispredicted.
func (e *Event[T]) computeLessBit(other *Event[T]) int {
	_, borrow := bits.Sub64(e.Rank, other.Rank, 0)
	_, borrow = bits.Sub64(uint64(e.At), uint64(other.At), borrow)
	return int(borrow)
}

// eventHeap is a binary min-heap of events. container/heap would box each event and call through an
// interface, which costs more than all the other work for a frame.
type eventHeap[T any] []Event[T]

// peekTime returns the time of the first event, or units.Never if the heap is empty.
func (h eventHeap[T]) peekTime() units.Time {
	if len(h) == 0 {
		return units.Never
	}
	return h[0].At
}

func (h *eventHeap[T]) pushEvent(event Event[T]) {
	*h = append(*h, event)
	h.siftUp(len(*h)-1, event)
}

// popMin removes and returns the first event. The heap must not be empty.
//
// It uses bottom-up deletion: the vacancy at the root moves down to a leaf along the smaller children, with one
// comparison per level, and the last event is then sifted up from that leaf.
func (h *eventHeap[T]) popMin() Event[T] {
	events := *h
	lastIndex := len(events) - 1
	first, last := events[0], events[lastIndex]

	vacantIndex := 0
	for childIndex := 1; childIndex < lastIndex; childIndex = 2*vacantIndex + 1 {
		childIndex += events[childIndex+1].computeLessBit(&events[childIndex])
		events[vacantIndex] = events[childIndex]
		vacantIndex = childIndex
	}
	// If the vacancy reached lastIndex, the loop has already moved the last event up.
	if vacantIndex < lastIndex {
		events.siftUp(vacantIndex, last)
	}

	events[lastIndex] = Event[T]{} // Release any pointers in Value.
	*h = events[:lastIndex]
	return first
}

// siftUp stores event at vacantIndex or at an ancestor of it, and moves the ancestors that are ordered after event down.
func (h eventHeap[T]) siftUp(vacantIndex int, event Event[T]) {
	for ; vacantIndex > 0; vacantIndex = (vacantIndex - 1) / 2 {
		parent := &h[(vacantIndex-1)/2]
		if event.computeLessBit(parent) == 0 {
			break
		}
		h[vacantIndex] = *parent
	}
	h[vacantIndex] = event
}

// forEachBefore calls visit for each event with At < endTime in the subtree at rootIndex.
func (h eventHeap[T]) forEachBefore(rootIndex int, endTime units.Time, visit func(*Event[T])) {
	if rootIndex < len(h) && h[rootIndex].At < endTime {
		visit(&h[rootIndex])
		h.forEachBefore(2*rootIndex+1, endTime, visit)
		h.forEachBefore(2*rootIndex+2, endTime, visit)
	}
}
