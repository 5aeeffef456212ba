package wallclock

import (
	"fmt"

	"github.com/wavetank/wavetank/units"
)

// The limits on lateness are relative to the link delay. Above them, an overloaded machine would distort the results with
// slow propagation and forks.
const (
	// maxMeanLatenessPercent is the limit on the mean lateness, as a percentage of the link delay.
	maxMeanLatenessPercent = 5
	// maxLatenessFactor is the limit on each sample, as a multiple of the link delay.
	maxLatenessFactor = 10
	// minSampleCountForMean is the number of samples from which the mean is checked before the end of the run.
	minSampleCountForMean = 5000
)

// latenessTracker accumulates the lateness of frames and ticks, in virtual time.
type latenessTracker struct {
	// linkDelay is the median delay of the slowest link.
	linkDelay     units.Time
	totalLateness units.Time
	maxLateness   units.Time
	sampleCount   int64
}

// computeMean returns the mean lateness, or 0 if there are no samples.
func (t *latenessTracker) computeMean() units.Time {
	return t.totalLateness / units.Time(max(t.sampleCount, 1))
}

// addSample records one lateness, and returns an error if it or the mean exceeds its limit. If isFinalSample is true, the
// mean is checked regardless of the sample count.
func (t *latenessTracker) addSample(lateness units.Time, isFinalSample bool) error {
	t.totalLateness += lateness
	t.maxLateness = max(t.maxLateness, lateness)
	t.sampleCount++

	if lateness > maxLatenessFactor*t.linkDelay {
		return fmt.Errorf("a frame or a timer was %s late, more than %d times the link delay of %s",
			lateness, maxLatenessFactor, t.linkDelay)
	}

	shouldCheckMean := isFinalSample || t.sampleCount >= minSampleCountForMean
	if shouldCheckMean && t.computeMean()*100 > maxMeanLatenessPercent*t.linkDelay {
		return fmt.Errorf("frames and timers were %s late on average, more than %d%% of the link delay of %s",
			t.computeMean(), maxMeanLatenessPercent, t.linkDelay)
	}
	return nil
}
