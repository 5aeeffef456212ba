package analysis

import "github.com/wavetank/wavetank/units"

// SetBlockIntervals sets the mean interval, the mean wait and the maximum interval for the time from startTime to endTime.
// blockTimes are the times at which the blocks of the best chain were mined or committed, in order of height.
// The time from the last block to endTime counts as an interval, so that a chain that has stopped does not look healthy.
func (m *ChainMetrics) SetBlockIntervals(blockTimes []units.Time, startTime, endTime units.Time) {
	if endTime <= startTime {
		return
	}

	var blockCount, sumOfSquares, maxSeconds float64
	intervalStart := startTime
	addInterval := func(intervalEnd units.Time) {
		seconds := max(intervalEnd-intervalStart, 0).Seconds()
		sumOfSquares += float64(seconds * seconds)
		maxSeconds = max(maxSeconds, seconds)
		intervalStart = max(intervalStart, intervalEnd)
	}
	for _, blockTime := range blockTimes {
		if blockTime >= startTime {
			blockCount++
			addInterval(blockTime)
		}
	}
	addInterval(endTime)

	totalSeconds := (endTime - startTime).Seconds()
	m.MeanIntervalSeconds = ComputeRatio(totalSeconds, blockCount)
	m.MeanWaitSeconds = ComputeRatio(sumOfSquares, 2*totalSeconds)
	m.MaxIntervalSeconds = &maxSeconds
}
