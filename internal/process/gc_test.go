package process

import "testing"

func TestGCPercentDependsOnLiveHeapAndTotalAllocation(t *testing.T) {
	testCases := []struct {
		liveMiB, allocatedMiB int64
		expectedPercent       int
	}{
		// The headroom grows with the total allocation.
		{liveMiB: 0, allocatedMiB: 0, expectedPercent: 100},
		{liveMiB: 4, allocatedMiB: 128, expectedPercent: 200},
		// It stops at maxHeadroomBytes.
		{liveMiB: 4, allocatedMiB: 9000, expectedPercent: 600},
		{liveMiB: 24, allocatedMiB: 9000, expectedPercent: 100},
		{liveMiB: 48, allocatedMiB: 9000, expectedPercent: 50},
		// For a large live heap it approaches the default.
		{liveMiB: 96, allocatedMiB: 9000, expectedPercent: 75},
		{liveMiB: 2400, allocatedMiB: 9000, expectedPercent: 99},
	}
	for _, testCase := range testCases {
		actual := computeGCPercent(testCase.liveMiB<<20, testCase.allocatedMiB<<20)
		if actual != testCase.expectedPercent {
			t.Errorf("computeGCPercent(%d MiB, %d MiB) = %d, expected %d",
				testCase.liveMiB, testCase.allocatedMiB, actual, testCase.expectedPercent)
		}
	}
}
