package engine

import (
	"encoding/binary"
	"testing"

	"github.com/wavetank/wavetank/chain"
)

// Each period adds one message whose frames stay queued, as on an overloaded link, and one that is idle at once. A scan
// releases every idle entry, which shows whether it has happened.
func TestSeenCacheScansBacklogInLinearTime(t *testing.T) {
	const periodCount = 4000
	cache := newSeenCache(2)
	activateMessage := func(number int) *gossipState {
		var id chain.ID
		binary.BigEndian.PutUint32(id[:], uint32(number))
		return cache.activateEntry(id)
	}

	scannedCount := 0
	for period := range periodCount {
		activateMessage(2*period).recordQueuedFrame(1, 1)
		idleEntry := activateMessage(2*period + 1)

		activeCount := len(cache.activeEntries)
		cache.releaseIdleEntries()
		if idleEntry.earliestArrivalByNode == nil {
			scannedCount += activeCount
		}
		if actual, limit := len(cache.activeEntries), 2*(period+1); actual > limit {
			t.Fatalf("period %d: active entry count = %d, expected at most %d", period, actual, limit)
		}
	}
	if limit := 10 * periodCount; scannedCount == 0 || scannedCount > limit {
		t.Errorf("scanned entry count = %d, expected 1 to %d", scannedCount, limit)
	}
}
