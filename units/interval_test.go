package units

import (
	"slices"
	"testing"
)

func TestIntervalsAreHalfOpen(t *testing.T) {
	intervals := Intervals{{2, 4}, {6, 7}}
	for now := range Time(9) {
		expected := now == 2 || now == 3 || now == 6
		if intervals.Contains(now) != expected || intervals.Overlaps(now, now+1) != expected || intervals.Overlaps(now, now) {
			t.Errorf("Contains(%d) = %t, expected %t, and the same from Overlaps", now, intervals.Contains(now), expected)
		}
	}
	if clamped := intervals.Clamp(3, 6); !slices.Equal(clamped, Intervals{{3, 4}}) {
		t.Errorf("Clamp(3, 6) = %v, expected [3, 4)", clamped)
	}
	if total := intervals.SumDurations(); total != 3 {
		t.Errorf("SumDurations() = %d, expected 3", total)
	}
}

func TestMergeIntervalsReturnsUnion(t *testing.T) {
	merged := MergeIntervals([]Interval{{9, Never}, {1, 5}, {7, 7}, {2, 3}, {5, 6}})
	if expected := (Intervals{{1, 6}, {9, Never}}); !slices.Equal(merged, expected) {
		t.Errorf("the union is %v, expected %v", merged, expected)
	}
}
