package netem

import "github.com/wavetank/wavetank/units"

// overflowQueue is a priority queue for the events that are too far ahead for the ring of a [Queue].
//
// A backlog on slow links can contain millions of events, and in one heap of that size most comparisons miss the cache. So
// time is divided into pages, and the events of a later page stay unsorted until all earlier events have been removed.
type overflowQueue[T any] struct {
	// sortedEvents contains the events up to the end of currentPage. It is empty only if the whole queue is.
	sortedEvents eventHeap[T]
	currentPage  units.Time
	// pageShift is the base-2 logarithm of the page duration in microseconds.
	pageShift uint

	// eventsByPage contains the events of later pages, and laterPages has an element whose At is each of its keys.
	eventsByPage map[units.Time][]Event[T]
	laterPages   eventHeap[struct{}]
	eventCount   int
}

func newOverflowQueue[T any](pageShift uint) overflowQueue[T] {
	return overflowQueue[T]{pageShift: pageShift, eventsByPage: map[units.Time][]Event[T]{}}
}

// peekTime returns the time of the first event, or units.Never if the queue is empty.
func (q *overflowQueue[T]) peekTime() units.Time { return q.sortedEvents.peekTime() }

func (q *overflowQueue[T]) pushEvent(event Event[T]) {
	page := event.At >> q.pageShift
	if q.eventCount == 0 {
		q.currentPage = page
	}
	q.eventCount++
	if page <= q.currentPage {
		q.sortedEvents.pushEvent(event)
		return
	}

	pageEvents := q.eventsByPage[page]
	if pageEvents == nil {
		q.laterPages.pushEvent(Event[struct{}]{At: page})
	}
	q.eventsByPage[page] = append(pageEvents, event)
}

// popMin removes and returns the first event. The queue must not be empty.
func (q *overflowQueue[T]) popMin() Event[T] {
	first := q.sortedEvents.popMin()
	q.eventCount--
	if len(q.sortedEvents) == 0 && q.eventCount > 0 {
		q.currentPage = q.laterPages.popMin().At
		for _, event := range q.eventsByPage[q.currentPage] {
			q.sortedEvents.pushEvent(event)
		}
		delete(q.eventsByPage, q.currentPage)
	}
	return first
}

// forEachBefore calls visit for each event with At < endTime.
func (q *overflowQueue[T]) forEachBefore(endTime units.Time, visit func(*Event[T])) {
	q.sortedEvents.forEachBefore(0, endTime, visit)
	q.laterPages.forEachBefore(0, endTime>>q.pageShift+1, func(page *Event[struct{}]) {
		pageEvents := q.eventsByPage[page.At]
		for i := range pageEvents {
			if pageEvents[i].At < endTime {
				visit(&pageEvents[i])
			}
		}
	})
}
