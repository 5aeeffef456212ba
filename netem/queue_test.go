package netem

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/units"
)

// The queue must behave like a sorted slice for any bucket count, slot duration and page duration,
// and for events any distance ahead.
func TestQueueMatchesSortedSlice(t *testing.T) {
	testenv.CheckProperty(t, func(t *rapid.T) {
		bucketCount := 64 << rapid.IntRange(0, 2).Draw(t, "bucketCountShift")
		slotShift := rapid.UintRange(0, 6).Draw(t, "slotShift")
		model := &queueModel{queue: newQueueWithSize[uint64](bucketCount, slotShift)}
		model.queue.overflowEvents.pageShift = rapid.UintRange(4, 16).Draw(t, "pageShift")

		t.Repeat(map[string]func(*rapid.T){
			"Push":          model.pushEvents,
			"NextTime":      model.checkNextTime,
			"Pop":           model.checkPop,
			"ForEachBefore": model.checkForEachBefore,
		})
	})
}

// queueModel applies each operation to a Queue and to a sorted slice, and compares the results.
type queueModel struct {
	queue        *Queue[uint64]
	sortedEvents []Event[uint64]
	now          units.Time // the time of the last popped event
	lastRank     uint64
}

func compareEvents(a, b Event[uint64]) int {
	return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Rank, b.Rank))
}

func (m *queueModel) drawFutureTime(t *rapid.T) units.Time {
	return m.now + units.Time(rapid.IntRange(0, 1<<15).Draw(t, "delay"))
}

func (m *queueModel) pushEvents(t *rapid.T) {
	// Adding a large odd constant gives ranks that are unique and not in insertion order.
	const rankIncrement = 0x9e3779b97f4a7c15

	for range rapid.IntRange(1, 4).Draw(t, "count") {
		m.lastRank += rankIncrement
		event := Event[uint64]{At: m.drawFutureTime(t), Rank: m.lastRank, Value: m.lastRank}
		m.queue.Push(event)
		m.sortedEvents = append(m.sortedEvents, event)
	}
	slices.SortFunc(m.sortedEvents, compareEvents)
}

func (m *queueModel) checkNextTime(t *rapid.T) {
	expected := units.Never
	if len(m.sortedEvents) > 0 {
		expected = m.sortedEvents[0].At
	}
	if actual := m.queue.NextTime(); actual != expected {
		t.Fatalf("NextTime() = %d, expected %d; queued events: %v", actual, expected, m.sortedEvents)
	}
}

func (m *queueModel) checkPop(t *rapid.T) {
	count := rapid.IntRange(1, 4).Draw(t, "count")
	for range min(count, len(m.sortedEvents)) {
		actual := m.queue.Pop()
		expected := m.sortedEvents[0]
		if actual != expected {
			t.Fatalf("Pop() = %v, expected %v", actual, expected)
		}
		m.now = expected.At
		m.sortedEvents = m.sortedEvents[1:]
	}
}

func (m *queueModel) checkForEachBefore(t *rapid.T) {
	endTime := rapid.SampledFrom([]units.Time{m.drawFutureTime(t), units.Never}).Draw(t, "endTime")

	var actual []Event[uint64]
	m.queue.ForEachBefore(endTime, func(event *Event[uint64]) { actual = append(actual, *event) })
	slices.SortFunc(actual, compareEvents)

	expected := slices.DeleteFunc(slices.Clone(m.sortedEvents), func(event Event[uint64]) bool { return event.At >= endTime })
	if !slices.Equal(actual, expected) {
		t.Fatalf("ForEachBefore(%d) visited %v, expected %v", endTime, actual, expected)
	}
}
