package process

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// maxHeadroomBytes is how much the heap of an allocation-heavy process may grow between two collections.
	maxHeadroomBytes = 24 << 20
	// minLiveHeapBytes is the smallest heap size to which the runtime applies the GC percentage.
	minLiveHeapBytes = 4 << 20
	// allocatedBytesPerHeadroomByte sets how fast the headroom grows with the total allocation of the process.
	allocatedBytesPerHeadroomByte = 16
)

// ConfigureGC makes the garbage collector run after a fixed amount of allocation. It does nothing if GOGC is set.
//
// By default the collector runs whenever the heap has doubled. A sweep has such a small live heap that this costs 15% of its
// time, and a long run has such a large one that the doubling is most of its memory. For a live heap above twice
// maxHeadroomBytes, as with real peers, the setting approaches the default again.
func ConfigureGC() {
	if os.Getenv("GOGC") == "" {
		updateGCPercent()
	}
}

// updateGCPercent sets the GC percentage for the current heap, and schedules itself to run again after the next collection.
func updateGCPercent() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	liveBytes := int64(samples[0].Value.Uint64())
	allocatedBytes := int64(samples[1].Value.Uint64())
	debug.SetGCPercent(computeGCPercent(liveBytes, allocatedBytes))

	// The new object is unreachable, so its cleanup runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { updateGCPercent() }, struct{}{})
}

// computeGCPercent returns the heap growth to allow before the next collection, as a percentage of the live heap.
// allocatedBytes is the cumulative allocation of the process.
func computeGCPercent(liveBytes, allocatedBytes int64) int {
	liveBytes = max(liveBytes, minLiveHeapBytes)

	// Touching new pages costs a short run more than collections do, so the headroom starts at the default of 100%
	// and grows with the cumulative allocation.
	headroomBytes := max(liveBytes, allocatedBytes/allocatedBytesPerHeadroomByte)
	headroomBytes = min(headroomBytes, maxHeadroomBytes)

	// For a large live heap, the headroom approaches 100% again.
	headroomBytes = max(headroomBytes, liveBytes-maxHeadroomBytes)
	return int(100 * headroomBytes / liveBytes)
}
