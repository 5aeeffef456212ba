package netem

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// countingFault counts the calls of Where, which measure the work of a FaultTimeline.
type countingFault struct {
	CrashFault
	callCount *int
}

func (f *countingFault) Where() *Scope {
	*f.callCount++
	return &f.Scope
}

func TestFaultTimelineMatchesFullScanInLinearTime(t *testing.T) {
	const faultCount = 1000
	random := keyed.New(1, "timeline").Stream()
	callCount := 0
	var faults []Fault
	for range faultCount {
		fault := &countingFault{callCount: &callCount}
		fault.At = units.Time(random.IntN(10*faultCount)) * ms
		fault.For = units.Time(1+random.IntN(40)) * ms
		faults = append(faults, fault)
	}

	timeline := NewFaultTimeline(faults)
	callCount = 0
	endedCount := 0
	for now := units.Time(0); now != units.Never; {
		var expectedIndexes []int
		expectedNextTime := units.Never
		for i, fault := range faults {
			switch scope := &fault.(*countingFault).Scope; {
			case scope.IsActive(now):
				expectedIndexes = append(expectedIndexes, i)
				expectedNextTime = min(expectedNextTime, scope.EndTime())
			case scope.At > now:
				expectedNextTime = min(expectedNextTime, scope.At)
			}
		}

		endedFaults, nextTime := timeline.AdvanceTo(now)
		if actual := timeline.ActiveIndexes(); !slices.Equal(actual, expectedIndexes) || nextTime != expectedNextTime {
			t.Fatalf("at %s: active = %v until %s, expected %v until %s", now, actual, nextTime, expectedIndexes, expectedNextTime)
		}
		endedCount += len(endedFaults)
		now = nextTime
	}

	if endedCount != faultCount {
		t.Errorf("ended fault count = %d, expected %d", endedCount, faultCount)
	}
	if limit := 20 * faultCount; callCount > limit {
		t.Errorf("calls of Where = %d, expected at most %d", callCount, limit)
	}
}
