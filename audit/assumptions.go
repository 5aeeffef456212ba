package audit

import (
	"fmt"
	"math"
)

// violation identifies an assumption of the baseline that a range of blocks violates. Such a range counts toward no result.
type violation int

const (
	noViolation violation = iota
	unorderedTimes
	mixedDifficulties
	difficultyJump
	wideDifficultyRange
	frequentGaps
	violationCount
)

const (
	// maxBackwardStepRMS limits the root mean square of the negative parts of the intervals, in units of the mean interval.
	// There is no alternative baseline without timestamps: relative to all miners together, a steady one gains whenever another loses.
	maxBackwardStepRMS = 1
	// maxDifficultyStep limits the ratio of the difficulties of a block and its parent. Bitcoin's rule allows 4.
	maxDifficultyStep = 5
	// maxDifficultyRatio limits the ratio of the highest difficulty to the lowest. Above it, as at a chain's launch,
	// no miner's hashrate can be assumed constant.
	maxDifficultyRatio = 1000
	// maxOmissionsPerBlock limits the share of the blocks that follow omitted ones. If a list omits a switching miner, the gaps contain
	// more time at a low difficulty than at a high one. The others then appear to gain about that miner's advantage times the gaps' share.
	maxOmissionsPerBlock = 0.02
)

// violationDescriptions completes the sentence "These blocks count toward no verdict, because".
var violationDescriptions = [violationCount]string{
	unorderedTimes: "their timestamps are too far out of order",
	mixedDifficulties: "their difficulties are not one series: they alternate between levels from block to block, " +
		"as when a list mixes algorithms or has a wrong value. Audit each algorithm's blocks as a list of their own, with --column height=",
	difficultyJump: fmt.Sprintf("the difficulty among them changes more than %d-fold in one block, "+
		"as where two chains are joined or the algorithm changes", maxDifficultyStep),
	wideDifficultyRange: fmt.Sprintf("the difficulty among them varies more than %d-fold", maxDifficultyRatio),
	frequentGaps: fmt.Sprintf("more than %g%% of them follow a gap. "+
		"A list that omits some miners can give the others an apparent advantage, so list every block", 100*maxOmissionsPerBlock),
}

// rangeTotals contains the sums and extremes over a range of blocks.
type rangeTotals struct {
	minDifficulty, maxDifficulty float64
	intervalSeconds, exposure    float64
	// parentExposure is the sum of each interval divided by the parent's difficulty.
	parentExposure float64
	// difficultyStepSum is the sum of each difficulty divided by the parent's.
	difficultyStepSum float64
	// maxStep is the largest of those ratios and their inverses.
	maxStep float64
	// backwardSquareSum is the sum of the squares of the negative intervals.
	backwardSquareSum float64
	// gapCount and implausibleTimeCount count the blocks, other than the first, that follow each kind of omission.
	gapCount, implausibleTimeCount int
}

func (c *usableChain) computeRangeTotals(blocks blockRange) rangeTotals {
	totals := rangeTotals{minDifficulty: math.Inf(1)}
	for i := blocks.startIndex; i < blocks.endIndex; i++ {
		block := c.blocks[i]
		step := block.Difficulty / c.parentDifficulties[i]
		totals.minDifficulty = min(totals.minDifficulty, block.Difficulty)
		totals.maxDifficulty = max(totals.maxDifficulty, block.Difficulty)
		totals.intervalSeconds += block.IntervalSeconds
		totals.exposure += block.ComputeExposure()
		totals.parentExposure += block.IntervalSeconds / c.parentDifficulties[i]
		totals.difficultyStepSum += step
		totals.maxStep = max(totals.maxStep, step, 1/step)
		totals.backwardSquareSum += float64(min(block.IntervalSeconds, 0) * block.IntervalSeconds)
		if i == blocks.startIndex {
			continue
		}

		previousStep := block.Difficulty / c.blocks[i-1].Difficulty // This differs from step after an omission.
		totals.maxStep = max(totals.maxStep, previousStep, 1/previousStep)
		if c.precedingOmissions[i].hasGap {
			totals.gapCount++
		}
		if c.precedingOmissions[i].hasImplausibleTime {
			totals.implausibleTimeCount++
		}
	}
	return totals
}

// findViolation returns the first assumption that blocks violate. A violation that can cause another one is tested before it.
func (c *usableChain) findViolation(blocks blockRange, totals rangeTotals) violation {
	blockCount := float64(blocks.countBlocks())
	backwardStepRMS := math.Sqrt(totals.backwardSquareSum / blockCount)
	meanIntervalSeconds := totals.intervalSeconds / blockCount
	maxOmissionCount := maxOmissionsPerBlock * blockCount
	switch {
	case backwardStepRMS >= maxBackwardStepRMS*meanIntervalSeconds || float64(totals.implausibleTimeCount) > maxOmissionCount:
		return unorderedTimes
	case float64(totals.gapCount) > maxOmissionCount:
		return frequentGaps
	case c.hasMixedDifficulties(blocks):
		return mixedDifficulties
	case totals.maxStep > maxDifficultyStep:
		return difficultyJump
	case totals.maxDifficulty > maxDifficultyRatio*totals.minDifficulty:
		return wideDifficultyRange
	case totals.exposure <= 0 || totals.parentExposure <= 0:
		return unorderedTimes
	default:
		return noViolation
	}
}

// hasMixedDifficulties reports whether the difficulties of blocks come from several interleaved series.
//
// A difficulty rule adjusts the previous value, so its changes accumulate: the mean squared change over four blocks is about four times
// that over one. Changes between interleaved series do not accumulate, and that ratio is about 1, whatever the series' levels are.
func (c *usableChain) hasMixedDifficulties(blocks blockRange) bool {
	const (
		lag = 4
		// The noise of inaccurate clocks does not accumulate either, but it gives a ratio above this up to maxBackwardStepRMS.
		minAccumulationRatio = 1.5
		// Alternation by less than this root mean square, as from rounding, causes no advantage that matters.
		minRelativeChange = 0.01
	)
	if blocks.countBlocks() < MinSampleBlocks {
		return false
	}

	var shortSum, longSum float64
	for i := blocks.startIndex + lag; i < blocks.endIndex; i++ {
		longSum += c.computeSquaredChange(i-lag, i)
		if i+lag <= blocks.endIndex { // A retarget after this index is in fewer than lag of the long changes.
			shortSum += c.computeSquaredChange(i-1, i)
		}
	}
	return shortSum > minRelativeChange*minRelativeChange*float64(blocks.countBlocks()) && longSum < minAccumulationRatio*shortSum
}

// computeSquaredChange returns the square of the difference of two blocks' difficulties, relative to their mean.
func (c *usableChain) computeSquaredChange(firstIndex, secondIndex int) float64 {
	first, second := c.blocks[firstIndex].Difficulty, c.blocks[secondIndex].Difficulty
	change := 2 * (second - first) / (first + second)
	return float64(change * change)
}
