package detect

import "slices"

// scoringWindow is the working state of one scoring: the blocks of the horizon, and the evidence for each operator in it.
// Its block and bin indexes count from the start of the horizon. Its slices are reused from one scoring to the next.
type scoringWindow struct {
	blocksPerBin int
	// firstBlockIndex is the index in the whole chain of the horizon's first block.
	firstBlockIndex int

	bins     []binTotals
	segments []segment
	// exposureByBin is each bin's exposure, or its block count if its segment has unreliable timestamps.
	exposureByBin []float64

	// stats contains the cohort at cohortIndex, followed by the established operators that mined in the horizon.
	stats             []operatorStats
	statsIndexByBlock []int32
	// cohortMembers are the operators in the horizon that have no history.
	cohortMembers []OperatorID

	// statsIndexByOperator is used only by assignBlocksToOperators. Its entries are statsUnassigned between calls.
	statsIndexByOperator []int32
	// blockCountByBin is used only by computeOperatorBurstLikelihoods.
	blockCountByBin []int
	peerBuffers     peerBuffers
}

// cohortIndex is the index in scoringWindow.stats of the entry for all operators without a history.
const cohortIndex = 0

// The special values in scoringWindow.statsIndexByOperator.
const (
	statsUnassigned = 0
	statsInCohort   = -1
)

// operatorStats is the evidence within the horizon for one operator, or for the cohort.
type operatorStats struct {
	operator   OperatorID
	blockCount int
	// relativeCost is the sum of its blocks' difficulties, each divided by the steadyDifficulty of its segment.
	relativeCost float64
	// joinBin is the bin of the operator's first block in the whole chain. It is 0 if that block precedes the horizon,
	// or is in the chain's first segment.
	joinBin int
	// latestBin is the bin of its latest block.
	latestBin int
	// longestGap is the longest range from the bin of one of its blocks to the bin of the next, or to an end of the horizon.
	longestGap struct{ startBin, endBin int }

	ratiosBySegment [horizonSegments]templateRatios
	// totalRatios combines ratiosBySegment over the horizon.
	totalRatios templateRatios
	// runningProducts accumulate the likelihood ratios of the segment that is being processed.
	runningProducts [sharedTemplateCount]ratioProduct
}

// advanceToBin ends the gap that started at s.latestBin, and updates s.longestGap.
func (s *operatorStats) advanceToBin(binIndex int) {
	if binIndex-s.latestBin > s.longestGap.endBin-s.longestGap.startBin {
		s.longestGap.startBin = s.latestBin
		s.longestGap.endBin = binIndex
	}
	s.latestBin = binIndex
}

// segment is the range of bins [startBin, endBin). The length of the last segment is from half to one and a half times segmentBins.
type segment struct {
	startBin, endBin int
	// exposure is the sum of exposureByBin over the segment.
	exposure float64
	// steadyDifficulty is the expected mean difficulty of a steady miner's blocks.
	steadyDifficulty float64
	// hasUnreliableTimestamps is true if every block has an exposure of 1, regardless of its interval.
	hasUnreliableTimestamps bool
}

// resizeAndClear returns a slice of length zero values, which reuses the memory of buffer if possible.
func resizeAndClear[T any](buffer []T, length int) []T {
	buffer = slices.Grow(buffer[:0], length)[:length]
	clear(buffer)
	return buffer
}

func (w *scoringWindow) getSegmentIndex(binIndex int) int {
	return min(binIndex/segmentBins, len(w.segments)-1)
}

// getBlockRange returns the range of block indexes [start, end) of a bin.
func (w *scoringWindow) getBlockRange(binIndex int) (start, end int) {
	return binIndex * w.blocksPerBin, (binIndex + 1) * w.blocksPerBin
}

// loadHorizon resets w to the latest segments of d's complete bins, with no evidence.
func (w *scoringWindow) loadHorizon(d *Detector) {
	chainSegmentCount := max((len(d.bins)+segmentBins/2)/segmentBins, 1) // rounded to the nearest integer
	firstBin := max(chainSegmentCount-horizonSegments, 0) * segmentBins

	w.blocksPerBin = d.blocksPerBin
	w.firstBlockIndex = firstBin * d.blocksPerBin
	w.bins = d.bins[firstBin:]
	w.exposureByBin = resizeAndClear(w.exposureByBin, len(w.bins))
	w.segments = resizeAndClear(w.segments, min(chainSegmentCount, horizonSegments))
	for i := range w.segments {
		endBin := (i + 1) * segmentBins
		if i == len(w.segments)-1 {
			endBin = len(w.bins)
		}
		w.segments[i] = w.buildSegment(i*segmentBins, endBin)
	}

	w.assignBlocksToOperators(d)
	w.resetEvidence()
}

// maxBackwardTimeFraction is the ratio of a segment's negative intervals to its duration at which its timestamps are unreliable.
// Real chains stay below a quarter of this value.
const maxBackwardTimeFraction = 0.02

// buildSegment returns the segment [startBin, endBin), and sets exposureByBin for its bins.
//
// False timestamps would make steady miners appear to switch. If the timestamps are unreliable, every block therefore has the
// same exposure, and only the operators' shares of the blocks are evidence. That test is weaker, but timestamps cannot manipulate it.
func (w *scoringWindow) buildSegment(startBin, endBin int) segment {
	var intervalSeconds, backwardSeconds, difficultySum, exposure float64
	hasBinWithoutExposure := false
	for binIndex := startBin; binIndex < endBin; binIndex++ {
		bin := &w.bins[binIndex]
		intervalSeconds += bin.intervalSeconds
		backwardSeconds += bin.backwardSeconds
		difficultySum += bin.difficulty
		exposure += bin.exposure
		w.exposureByBin[binIndex] = bin.exposure
		hasBinWithoutExposure = hasBinWithoutExposure || bin.exposure <= 0
	}

	s := segment{startBin: startBin, endBin: endBin, exposure: exposure, steadyDifficulty: intervalSeconds / exposure}
	if hasBinWithoutExposure || backwardSeconds >= maxBackwardTimeFraction*intervalSeconds {
		s.hasUnreliableTimestamps = true
		s.exposure = float64((endBin - startBin) * w.blocksPerBin)
		s.steadyDifficulty = difficultySum / s.exposure
		for binIndex := startBin; binIndex < endBin; binIndex++ {
			w.exposureByBin[binIndex] = float64(w.blocksPerBin)
		}
	}
	return s
}

// assignBlocksToOperators builds w.stats, w.statsIndexByBlock and w.cohortMembers from the blocks of the horizon.
func (w *scoringWindow) assignBlocksToOperators(d *Detector) {
	newOperatorCount := max(len(d.operators)-len(w.statsIndexByOperator), 0)
	w.statsIndexByOperator = append(w.statsIndexByOperator, make([]int32, newOperatorCount)...)
	w.statsIndexByBlock = resizeAndClear(w.statsIndexByBlock, len(w.bins)*w.blocksPerBin)
	w.stats = append(w.stats[:0], operatorStats{}) // the cohort
	w.cohortMembers = w.cohortMembers[:0]

	for binIndex := range w.bins {
		costPerDifficulty := 1 / w.segments[w.getSegmentIndex(binIndex)].steadyDifficulty
		start, end := w.getBlockRange(binIndex)
		for i := start; i < end; i++ {
			id := d.operatorByBlock[w.firstBlockIndex+i]
			if w.statsIndexByOperator[id] == statsUnassigned {
				w.addOperator(id, &d.operators[id], i)
			}
			statsIndex := max(w.statsIndexByOperator[id], cohortIndex) // Maps statsInCohort to cohortIndex.
			w.statsIndexByBlock[i] = statsIndex

			stats := &w.stats[statsIndex]
			stats.blockCount++
			stats.relativeCost += float64(d.difficultyByBlock[w.firstBlockIndex+i] * costPerDifficulty)
			stats.advanceToBin(binIndex)
		}
	}

	for _, id := range w.cohortMembers {
		w.statsIndexByOperator[id] = statsUnassigned
	}
	for i := range w.stats {
		stats := &w.stats[i]
		w.statsIndexByOperator[stats.operator] = statsUnassigned
		stats.advanceToBin(len(w.bins) - 1)
	}
}

// addOperator adds an operator, whose first block within the horizon is at blockIndex, to w.stats or to the cohort.
func (w *scoringWindow) addOperator(id OperatorID, record *operatorRecord, blockIndex int) {
	if record.establishedIndex == 0 {
		w.statsIndexByOperator[id] = statsInCohort
		w.cohortMembers = append(w.cohortMembers, id)
		return
	}

	w.statsIndexByOperator[id] = int32(len(w.stats))
	w.stats = append(w.stats, operatorStats{operator: id})

	chainIndex := w.firstBlockIndex + blockIndex
	if record.firstBlockIndex == chainIndex && chainIndex >= segmentBins*w.blocksPerBin {
		stats := &w.stats[len(w.stats)-1]
		stats.joinBin = blockIndex / w.blocksPerBin
		stats.latestBin = stats.joinBin
	}
}

// resetEvidence sets every likelihood ratio and running product to 1.
func (w *scoringWindow) resetEvidence() {
	for i := range w.stats {
		stats := &w.stats[i]
		for segmentIndex := range w.segments {
			stats.ratiosBySegment[segmentIndex] = neutralRatios
		}
		for template := range stats.runningProducts {
			stats.runningProducts[template] = emptyProduct
		}
	}
}

// storeSegmentRatios moves every operator's running products of the templates [startTemplate, endTemplate) to ratiosBySegment.
func (w *scoringWindow) storeSegmentRatios(segmentIndex, startTemplate, endTemplate int) {
	for i := range w.stats {
		stats := &w.stats[i]
		for template := startTemplate; template < endTemplate; template++ {
			stats.ratiosBySegment[segmentIndex][template] = stats.runningProducts[template].computeClampedRatio()
			stats.runningProducts[template] = emptyProduct
		}
	}
}
