package netem

import (
	"math/bits"

	"github.com/wavetank/wavetank/units"
)

// Queue is the virtual-time scheduler: a calendar queue (Brown, 1988) that returns events in order of At, then Rank.
//
// Time is divided into slots that are short enough to contain only a few events each. The events of upcoming slots are
// stored unsorted in a ring of buckets, so the cost of an event does not depend on the length of the queue. The number
// of buckets and the slot duration affect only the speed, never the order.
type Queue[T any] struct {
	// currentEvents contains the events of currentSlot and of earlier slots.
	currentEvents eventHeap[T]
	// overflowEvents contains the events that were too far ahead for the ring when they were pushed.
	overflowEvents overflowQueue[T]
	currentSlot    int64
	// slotShift is the base-2 logarithm of the slot duration in microseconds.
	slotShift uint

	// bucketHeads is the ring. Each element is the index in entries of the head of one bucket's linked list.
	bucketHeads []int32
	// occupancyBitmap has a bit for each bucket, which is set if the bucket is not empty.
	occupancyBitmap []uint64
	ringEventCount  int

	// entries stores the elements of all linked lists. The unused ones form a list that starts at freeListHead.
	entries      []bucketEntry[T]
	freeListHead int32
}

// bucketEntry is an element of a singly linked list in Queue.entries.
type bucketEntry[T any] struct {
	Event[T]
	nextIndex int32
}

const (
	// noEntry terminates a linked list. Queue.entries[noEntry] is never used.
	noEntry = 0
	// bitsPerWord is the number of buckets that one element of Queue.occupancyBitmap covers.
	bitsPerWord = 64

	// These bound the base-2 logarithm of the number of buckets.
	minBucketCountLog2 = 10
	maxBucketCountLog2 = 17
	// slotsPerPageLog2 sets the duration of a page of Queue.overflowEvents, which is 4 to 512 times the span of the ring.
	slotsPerPageLog2 = 19
)

// NewQueue returns an empty queue that is sized for the frames of layout. The ring has about one bucket
// per link, and spans at least the 99th percentile of the delay on the slowest link.
func NewQueue[T any](layout *Layout) *Queue[T] {
	bucketCountLog2 := min(max(bits.Len(uint(layout.LinkCount())), minBucketCountLog2), maxBucketCountLog2)
	bucketCount := 1 << bucketCountLog2
	minSlotMicros := uint64(layout.ComputeDelayQuantile(0.99, 0)) / uint64(bucketCount)
	return newQueueWithSize[T](bucketCount, uint(bits.Len64(minSlotMicros)))
}

// newQueueWithSize returns an empty queue with slots of 2^slotShift microseconds.
// bucketCount must be a power of two and at least bitsPerWord.
func newQueueWithSize[T any](bucketCount int, slotShift uint) *Queue[T] {
	return &Queue[T]{
		overflowEvents:  newOverflowQueue[T](slotShift + slotsPerPageLog2),
		slotShift:       slotShift,
		bucketHeads:     make([]int32, bucketCount),
		occupancyBitmap: make([]uint64, bucketCount/bitsPerWord),
		entries:         make([]bucketEntry[T], 1),
	}
}

// computeSlot returns the slot that contains eventTime. The mask lets the compiler omit its check for shifts of 64 or more.
func (q *Queue[T]) computeSlot(eventTime units.Time) int64 {
	return int64(eventTime) >> (q.slotShift & 63)
}

// computeBucketIndex returns the index in bucketHeads that slot maps to.
func (q *Queue[T]) computeBucketIndex(slot int64) uint {
	return uint(slot) & uint(len(q.bucketHeads)-1)
}

// Push adds event to the queue.
func (q *Queue[T]) Push(event Event[T]) {
	slot := q.computeSlot(event.At)
	if slot <= q.currentSlot {
		q.currentEvents.pushEvent(event)
		return
	}
	if slot-q.currentSlot >= int64(len(q.bucketHeads)) {
		q.overflowEvents.pushEvent(event)
		return
	}

	// Take an entry from the free list, which is extended if it is empty.
	if q.freeListHead == noEntry {
		q.freeListHead = int32(len(q.entries))
		q.entries = append(q.entries, bucketEntry[T]{})
	}
	entryIndex := q.freeListHead
	entry := &q.entries[entryIndex]
	q.freeListHead = entry.nextIndex

	// Insert it at the head of the bucket's list.
	bucket := q.computeBucketIndex(slot)
	entry.Event = event
	entry.nextIndex = q.bucketHeads[bucket]
	q.bucketHeads[bucket] = entryIndex
	q.occupancyBitmap[bucket/bitsPerWord] |= 1 << (bucket % bitsPerWord)
	q.ringEventCount++
}

// Len returns the number of events in the queue.
func (q *Queue[T]) Len() int {
	return len(q.currentEvents) + q.ringEventCount + q.overflowEvents.eventCount
}

// NextTime returns the time of the first event, or units.Never if the queue is empty.
func (q *Queue[T]) NextTime() units.Time {
	if len(q.currentEvents) == 0 {
		q.advanceSlot()
	}
	return q.currentEvents.peekTime()
}

// Pop removes and returns the first event. The queue must not be empty.
func (q *Queue[T]) Pop() Event[T] {
	if len(q.currentEvents) == 0 {
		q.advanceSlot()
	}
	return q.currentEvents.popMin()
}

// advanceSlot sets currentSlot to the next slot that has events, if there is one, and moves those events to currentEvents.
func (q *Queue[T]) advanceSlot() {
	slot := q.computeSlot(q.overflowEvents.peekTime())
	if q.ringEventCount > 0 {
		slot = q.findNextOccupiedSlot(q.currentSlot, slot)
	} else if q.overflowEvents.eventCount == 0 {
		return
	}
	q.currentSlot = slot

	for q.overflowEvents.eventCount > 0 && q.computeSlot(q.overflowEvents.peekTime()) == slot {
		q.currentEvents.pushEvent(q.overflowEvents.popMin())
	}

	bucket := q.computeBucketIndex(slot)
	for entryIndex := q.bucketHeads[bucket]; entryIndex != noEntry; {
		entry := &q.entries[entryIndex]
		q.currentEvents.pushEvent(entry.Event)
		q.ringEventCount--

		// Clear the entry and return it to the free list.
		nextIndex := entry.nextIndex
		*entry = bucketEntry[T]{nextIndex: q.freeListHead}
		q.freeListHead = entryIndex
		entryIndex = nextIndex
	}
	q.bucketHeads[bucket] = noEntry
	q.occupancyBitmap[bucket/bitsPerWord] &^= 1 << (bucket % bitsPerWord)
}

// findNextOccupiedSlot returns the first slot after afterSlot whose bucket is not empty, or endSlot if that is smaller.
func (q *Queue[T]) findNextOccupiedSlot(afterSlot, endSlot int64) int64 {
	// Each iteration examines the rest of one bitmap word, and then moves to the start of the next word.
	for slot := afterSlot + 1; slot < endSlot; slot = (slot | (bitsPerWord - 1)) + 1 {
		bucket := q.computeBucketIndex(slot)
		remainingBits := q.occupancyBitmap[bucket/bitsPerWord] >> (bucket % bitsPerWord)
		if remainingBits != 0 {
			return min(slot+int64(bits.TrailingZeros64(remainingBits)), endSlot)
		}
	}
	return endSlot
}

// ForEachBefore calls visit for each event with At < endTime, in unspecified order. The events stay in the queue.
func (q *Queue[T]) ForEachBefore(endTime units.Time, visit func(*Event[T])) {
	q.currentEvents.forEachBefore(0, endTime, visit)

	endSlot := min(q.computeSlot(endTime-1)+1, q.currentSlot+int64(len(q.bucketHeads)))
	for slot := q.findNextOccupiedSlot(q.currentSlot, endSlot); slot < endSlot; slot = q.findNextOccupiedSlot(slot, endSlot) {
		for i := q.bucketHeads[q.computeBucketIndex(slot)]; i != noEntry; i = q.entries[i].nextIndex {
			event := &q.entries[i].Event
			if event.At < endTime {
				visit(event)
			}
		}
	}

	q.overflowEvents.forEachBefore(endTime, visit)
}
