package analysis

import (
	"math"
	"math/bits"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// bucketIndexBits is the number of bits of a delay, after its leading 1, that select its bucket within an octave.
	bucketIndexBits  = 10
	bucketsPerOctave = 1 << bucketIndexBits
	octaveCount      = 64 - bucketIndexBits + 1
)

// delayHistogram is a log-linear histogram that computes quantiles of delays in bounded memory. A bucket spans at most 0.1% of its
// value and stores the maximum delay in it, so a quantile is always a delay that occurred, and is exact if no two delays share a bucket.
type delayHistogram struct {
	// octaves[0] has one bucket for each delay below bucketsPerOctave, and each later octave covers the next power of two.
	// An octave is allocated on first use.
	octaves    [octaveCount]*[bucketsPerOctave]histogramBucket
	totalCount int64
}

// histogramBucket summarizes the delays in one range of a delayHistogram.
type histogramBucket struct {
	count    int64
	maxDelay units.Time
}

func (h *delayHistogram) addDelay(delay units.Time) {
	octaveIndex := max(bits.Len64(uint64(delay))-bucketIndexBits, 0)
	if h.octaves[octaveIndex] == nil {
		h.octaves[octaveIndex] = new([bucketsPerOctave]histogramBucket)
	}

	discardedBits := max(octaveIndex-1, 0)
	bucketIndex := (uint64(delay) >> discardedBits) % bucketsPerOctave
	bucket := &h.octaves[octaveIndex][bucketIndex]
	bucket.count++
	bucket.maxDelay = max(bucket.maxDelay, delay)
	h.totalCount++
}

// computeQuantileSeconds returns the minimum delay that the given fraction of all delays do not exceed, or nil if there are no delays.
func (h *delayHistogram) computeQuantileSeconds(fraction float64) *float64 {
	remainingCount := int64(math.Ceil(fraction * float64(h.totalCount)))
	for _, octave := range h.octaves {
		if octave == nil {
			continue
		}
		for i := range octave {
			remainingCount -= octave[i].count
			if remainingCount <= 0 {
				return trace.FiniteOrNil(octave[i].maxDelay.Seconds())
			}
		}
	}
	return nil
}
