package audit

import (
	"math"
	"sort"

	"github.com/wavetank/wavetank/internal/portable"
)

// MinSampleBlocks is the minimum number of blocks from which an advantage is estimated.
// With fewer blocks, the estimate's error is not approximately normal.
const MinSampleBlocks = 30

// Advantage is the percentage by which the reward per hash of a set of blocks exceeds a steady miner's.
type Advantage struct {
	// BlockCount is the size of the set. In an OperatorResult it also includes the blocks outside the baseline segments.
	BlockCount int `json:"blocks"`
	// AdvantagePercent is the estimate. It and the bounds are nil if there are too few blocks, or the standard error is too large.
	AdvantagePercent *float64 `json:"advantage_pct"`
	// LowerBoundPercent and UpperBoundPercent are the 95% confidence interval.
	LowerBoundPercent *float64 `json:"low_pct"`
	UpperBoundPercent *float64 `json:"high_pct"`
}

// isOutsideInterval reports whether the estimate is more than marginPercent outside the confidence interval of other.
func (a Advantage) isOutsideInterval(other Advantage, marginPercent float64) bool {
	if a.AdvantagePercent == nil || other.AdvantagePercent == nil {
		return false
	}
	return *a.AdvantagePercent > *other.UpperBoundPercent+marginPercent || *a.AdvantagePercent < *other.LowerBoundPercent-marginPercent
}

// savingSums are sums over a set of blocks. A block's saving is 1 minus its relative cost, so a steady miner's mean saving is 0.
type savingSums struct {
	blockCount, segmentCount float64
	// squaredBlockCount is the sum over the segments of the square of the number of blocks.
	squaredBlockCount float64
	// samplingVariance is the variance that the total saving would have for a steady miner.
	samplingVariance float64
	// detrended is the saving with the drift subtracted from each cost.
	saving, detrended savingMoments
	// parentSaving is the total saving that the blocks would have at their parents' difficulties.
	parentSaving float64
}

// savingMoments are the sums over the segments of a segment's total saving, of its square, and of its product with the block count.
type savingMoments struct {
	sum, squareSum, productSum float64
}

func (m *savingMoments) addSegment(saving, blockCount float64) {
	m.sum += saving
	m.squareSum += float64(saving * saving)
	m.productSum += float64(saving * blockCount)
}

func (m savingMoments) subtract(other savingMoments) savingMoments {
	return savingMoments{sum: m.sum - other.sum, squareSum: m.squareSum - other.squareSum, productSum: m.productSum - other.productSum}
}

// savingSeries contains the savings of a set of blocks in each segment of a baseline that contains one of them.
type savingSeries struct {
	windowBlocks int
	segments     []*baselineSegment
	// prefixSums[n] covers segments[:n].
	prefixSums []savingSums
}

// buildSavingSeries returns the series of those blocks at blockIndexes, which ascend, that are in a segment of b.
func (c *usableChain) buildSavingSeries(b *baseline, blockIndexes []int) *savingSeries {
	maxSegmentCount := min(len(b.segments), len(blockIndexes))
	series := &savingSeries{windowBlocks: b.windowBlocks, prefixSums: make([]savingSums, 1, maxSegmentCount+1)}
	for len(blockIndexes) > 0 {
		segmentIndex := sort.Search(len(b.segments), func(i int) bool { return b.segments[i].endIndex > blockIndexes[0] })
		if segmentIndex == len(b.segments) {
			break
		}
		segment := &b.segments[segmentIndex]
		endPosition := sort.SearchInts(blockIndexes, segment.endIndex)
		startPosition := sort.SearchInts(blockIndexes[:endPosition], segment.startIndex)
		if startPosition < endPosition {
			series.addSegment(c, segment, blockIndexes[startPosition:endPosition])
		}
		blockIndexes = blockIndexes[endPosition:]
	}
	return series
}

func (s *savingSeries) addSegment(chain *usableChain, segment *baselineSegment, blockIndexes []int) {
	sums := s.sumAll()
	var saving, drift float64
	for _, i := range blockIndexes {
		saving += 1 - chain.computeRelativeCost(segment, i)
		drift += segment.computeDrift(i)
		sums.parentSaving += 1 - chain.parentDifficulties[i]/segment.meanParentDifficulty
	}

	blockCount := float64(len(blockIndexes))
	sums.blockCount += blockCount
	sums.segmentCount++
	sums.squaredBlockCount += float64(blockCount * blockCount)
	sums.samplingVariance += float64(blockCount * segment.costVariance)
	sums.saving.addSegment(saving, blockCount)
	sums.detrended.addSegment(saving+drift, blockCount)
	s.segments = append(s.segments, segment)
	s.prefixSums = append(s.prefixSums, sums)
}

func (s *savingSeries) sumAll() savingSums { return s.prefixSums[len(s.segments)] }

// sumRange returns the sums over s.segments[start:end].
func (s *savingSeries) sumRange(start, end int) savingSums {
	before, through := &s.prefixSums[start], &s.prefixSums[end]
	return savingSums{
		blockCount:        through.blockCount - before.blockCount,
		segmentCount:      through.segmentCount - before.segmentCount,
		squaredBlockCount: through.squaredBlockCount - before.squaredBlockCount,
		samplingVariance:  through.samplingVariance - before.samplingVariance,
		saving:            through.saving.subtract(before.saving),
		detrended:         through.detrended.subtract(before.detrended),
		parentSaving:      through.parentSaving - before.parentSaving,
	}
}

// getBlockRange returns the blocks that s.segments[start:end] span.
func (s *savingSeries) getBlockRange(start, end int) blockRange {
	return blockRange{s.segments[start].startIndex, s.segments[end-1].endIndex}
}

// estimateSegmentVariance returns the variance of moments.sum that the differences between the segments imply.
func (s savingSums) estimateSegmentVariance(moments savingMoments) float64 {
	if s.segmentCount < 2 {
		return 0
	}
	mean := moments.sum / s.blockCount
	residualSquareSum := moments.squareSum - float64(2*mean*moments.productSum) + float64(mean*mean*s.squaredBlockCount)
	return max(residualSquareSum, 0) * s.segmentCount / (s.segmentCount - 1) // Bessel's correction
}

// estimateError returns the standard error of moments.sum.
// Real hashrates fluctuate, so segments differ by more than sampling explains. The error uses the larger of the two variances.
func (s savingSums) estimateError(moments savingMoments) float64 {
	return math.Sqrt(max(s.samplingVariance, s.estimateSegmentVariance(moments)))
}

// zScore95 is the half-width of a 95% confidence interval, in standard errors.
const zScore95 = 1.96

// estimateAdvantage returns the advantage of the blocks. Its interval is symmetric in the logarithm of the cost.
func (s savingSums) estimateAdvantage() Advantage {
	// Timestamps that are out of order can cause a relative standard error above this, and the estimate is then meaningless.
	const maxRelativeError = 10

	advantage := Advantage{BlockCount: int(s.blockCount)}
	meanCost := 1 - s.saving.sum/s.blockCount
	standardError := s.estimateError(s.saving) / s.blockCount
	if s.blockCount >= MinSampleBlocks && standardError < maxRelativeError*meanCost {
		marginFactor := portable.Exp(zScore95 * standardError / meanCost)
		advantage.AdvantagePercent = new(100 * (1/meanCost - 1))
		advantage.LowerBoundPercent = new(100 * (1/meanCost/marginFactor - 1))
		advantage.UpperBoundPercent = new(100 * (marginFactor/meanCost - 1))
	}
	return advantage
}

// estimateDetrendedAdvantage returns the advantage that remains once the drift is subtracted.
func (s savingSums) estimateDetrendedAdvantage() Advantage {
	s.saving = s.detrended
	return s.estimateAdvantage()
}

// computeExcessSaving returns the total saving minus that of as many blocks with the given advantage, a fraction.
func (s savingSums) computeExcessSaving(advantage float64) float64 {
	return s.saving.sum - s.blockCount*advantage/(1+advantage)
}

// computeZScore returns the test statistic for the null hypothesis that the advantage is half of minAdvantage.
func (s savingSums) computeZScore(minAdvantage float64) float64 {
	standardError := s.estimateError(s.saving)
	if standardError == 0 {
		return math.Inf(-1)
	}
	return s.computeExcessSaving(float64(minAdvantage/2)) / standardError
}

// isExplainedByDrift reports whether subtracting the drift makes the saving insignificant, or removes more than half of it.
// A pool whose hashrate declines while the difficulty rises has mined more at a low difficulty, and so gains without switching.
func (s savingSums) isExplainedByDrift() bool {
	return s.detrended.sum <= zScore95*s.estimateError(s.detrended) || s.detrended.sum < s.saving.sum/2
}

// isSpecificToOwnBlocks reports whether less than half of the saving remains at the parents' difficulties. A period of low difficulty
// includes the parents. A difficulty that is low only for the operator's blocks is another series, such as another algorithm's.
func (s savingSums) isSpecificToOwnBlocks() bool { return s.parentSaving < s.saving.sum/2 }
