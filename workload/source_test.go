package workload

import (
	"testing"

	"github.com/wavetank/wavetank/units"
)

func TestCountSubmittedInvertsSubmissionTime(t *testing.T) {
	for _, rate := range []float64{0.01, 6, 1000, 1e6} {
		source := NewSource(Config{Rate: rate}, 1)
		for _, firstIndex := range []int64{0, 10_000_000} {
			for index := firstIndex; index < firstIndex+1000; index++ {
				time := source.ComputeSubmissionTime(index)
				if before, after := source.CountSubmitted(time-1), source.CountSubmitted(time); before > index || after <= index {
					t.Fatalf("rate %v: the count is %d before %s and %d at that time, when transaction %d is submitted",
						rate, before, time, after, index)
				}
			}
		}
	}
}

func TestSelectBatchMatchesDrawForEveryTransaction(t *testing.T) {
	// The capacity is close to the 100 transactions that are submitted per block, so some blocks are full and some are not.
	source := NewSource(Config{Rate: 1000, Capacity: 103, Delay: 300 * units.Millisecond}, 1)
	isIncluded := map[int64]bool{}
	var included units.IndexSet
	fullCount := 0

	const blockCount = 100
	for height := range blockCount {
		node, now := units.Node(height%7), units.Time(height)*100*units.Millisecond
		var expected units.IndexSetBuilder
		for index := range source.CountSubmitted(now) {
			hasArrived := source.computeArrivalTime(index, source.arrivalKey.With(int64(node))) <= now
			if hasArrived && !isIncluded[index] && expected.Count() < source.config.Capacity {
				expected.AddRange(index, index+1)
				isIncluded[index] = true
			}
		}

		actual := source.SelectBatch(node, now, included)
		if expectedBatch := expected.Build(); actual != expectedBatch {
			t.Fatalf("batch at %s = %s, expected %s", now, actual, expectedBatch)
		}
		included = included.Union(actual)
		if actual.Count() == source.config.Capacity {
			fullCount++
		}
	}
	if fullCount == 0 || fullCount > blockCount-10 {
		t.Errorf("%d of %d batches are full, expected a mixture", fullCount, blockCount)
	}
}

func TestBacklogTakesNoMemory(t *testing.T) {
	source := NewSource(Config{Rate: 1e6, Capacity: 1000, Delay: units.Second}, 1)
	var included units.IndexSet
	for height := range 1000 {
		included = included.Union(source.SelectBatch(0, units.Day+units.Time(height), included))
	}
	if actual := included.String(); actual != "0-999999" {
		t.Errorf("the chain contains %s, expected the single range 0-999999", actual)
	}
}
