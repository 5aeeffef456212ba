package audit

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/wavetank/wavetank/internal/portable"
)

// minRangeSegments is the minimum number of segments in a sub-range. One outage can cause a gain in two.
const minRangeSegments = 3

// gainSearch tests an operator for a gain over the whole list and over sub-ranges, with each window.
//
// It applies the weighted Bonferroni correction: each test has a weight, the weights of an operator's tests sum to at most 1,
// and a test's p-value is divided by its weight. The smallest result is then a valid p-value for the whole search, however the tests
// depend on each other. The weights depend only on which segments contain the operator's blocks, and the tests are conditional on that.
type gainSearch struct {
	chain *usableChain
	// baselines are in ascending order of window.
	baselines    []*baseline
	minAdvantage float64
}

// rangeTest is the test of the segments [start, end) of a series.
type rangeTest struct {
	start, end int
	weight     float64
}

// enumerateTests yields the tests of a series of segmentCount segments, with weights that sum to at most 1.
// The whole series has half of the weight. The rest is divided equally among the lengths, and then among the ranges of each length.
// Each length is half as much again as the previous one, and its ranges start a quarter of a length apart.
func enumerateTests(segmentCount int) iter.Seq[rangeTest] {
	var lengths []int
	for length := minRangeSegments; length < segmentCount; length += length / 2 {
		lengths = append(lengths, length)
	}

	return func(yield func(rangeTest) bool) {
		if !yield(rangeTest{start: 0, end: segmentCount, weight: 0.5}) {
			return
		}
		for _, length := range lengths {
			stride := max(length/4, 1)
			lastStart := segmentCount - length
			rangeCount := (lastStart+stride-1)/stride + 1
			weight := 0.5 / float64(len(lengths)*rangeCount)
			for i := range rangeCount {
				start := min(i*stride, lastStart)
				if !yield(rangeTest{start: start, end: start + length, weight: weight}) {
					return
				}
			}
		}
	}
}

// gainCandidate is a range of segments with a corrected p-value below 1.
type gainCandidate struct {
	series     *savingSeries
	start, end int
	pValue     float64
}

// findCandidates returns the candidates of operator in ascending order of p-value. The windows have equal weights.
func (g *gainSearch) findCandidates(operator *OperatorResult) []gainCandidate {
	var candidates []gainCandidate
	for baselineIndex, b := range g.baselines {
		series := g.chain.buildSavingSeries(b, operator.blockIndexes)
		if baselineIndex > 0 && len(series.segments) < minRangeSegments {
			continue
		}
		for test := range enumerateTests(len(series.segments)) {
			sums := series.sumRange(test.start, test.end)
			if !g.isEligible(sums) {
				continue
			}
			isSwitching := operator.isSwitchingIn(b.windowBlocks, series.getBlockRange(test.start, test.end))
			pValue := g.computeRangePValue(sums, isSwitching) * float64(len(g.baselines)) / test.weight
			if pValue < 1 {
				candidates = append(candidates, gainCandidate{series: series, start: test.start, end: test.end, pValue: pValue})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b gainCandidate) int { return cmp.Compare(a.pValue, b.pValue) })
	return candidates
}

// isEligible reports whether sums has an advantage of at least minAdvantage that nothing but switching explains.
func (g *gainSearch) isEligible(sums savingSums) bool {
	isLargeEnough := sums.blockCount >= MinSampleBlocks && sums.computeExcessSaving(g.minAdvantage) >= 0
	return isLargeEnough && !sums.isExplainedByDrift() && !sums.isSpecificToOwnBlocks() && sums.estimateAdvantage().AdvantagePercent != nil
}

// computeRangePValue returns the uncorrected p-value of a range. An honest miner can gain from an outage by chance, so unless the
// detector finds that it switches there, the gain must also recur from segment to segment, by Student's t-test.
func (g *gainSearch) computeRangePValue(sums savingSums, isSwitching bool) float64 {
	zScore := sums.computeZScore(g.minAdvantage)
	if isSwitching {
		return portable.NormalTail(zScore)
	}
	if sums.segmentCount < minRangeSegments {
		return 1
	}
	tStatistic := sums.computeExcessSaving(float64(g.minAdvantage/2)) / math.Sqrt(sums.estimateSegmentVariance(sums.saving))
	return portable.NormalTail(min(zScore, convertTToZScore(tStatistic, sums.segmentCount-1)))
}

// convertTToZScore returns a close lower bound for the normal deviate that has the same upper tail as Student's t, for a positive t.
func convertTToZScore(t, degreesOfFreedom float64) float64 {
	return math.Sqrt((degreesOfFreedom - 0.5) * portable.Log(1+t*t/degreesOfFreedom))
}

// computePValue returns the p-value of the whole search for operator.
func (g *gainSearch) computePValue(operator *OperatorResult) float64 {
	if candidates := g.findCandidates(operator); len(candidates) > 0 {
		return candidates[0].pValue
	}
	return 1
}

// locateGains returns disjoint intervals in ascending order. It fits one to each candidate of operator that has a p-value of at most
// maxPValue, and does not overlap the interval of a more significant candidate.
func (g *gainSearch) locateGains(operator *OperatorResult, maxPValue float64) []*HeightInterval {
	var intervals []*HeightInterval
	var locatedRanges []blockRange
	for _, candidate := range g.findCandidates(operator) {
		series := candidate.series
		isLocated := func(start, end int) bool {
			return slices.ContainsFunc(locatedRanges, series.getBlockRange(start, end).hasOverlap)
		}
		if candidate.pValue > maxPValue || isLocated(candidate.start, candidate.end) {
			continue
		}

		start, end := candidate.fitBoundaries(isLocated)
		blocks := series.getBlockRange(start, end)
		locatedRanges = append(locatedRanges, blocks)
		advantage := series.sumRange(start, end).estimateAdvantage()
		intervals = append(intervals, g.chain.newHeightInterval(blocks, advantage, series.windowBlocks))
	}
	slices.SortFunc(intervals, func(a, b *HeightInterval) int { return cmp.Compare(a.FromHeight, b.FromHeight) })
	return intervals
}

// fitBoundaries returns the segments [start, end) in which a gain of the candidate's size most likely occurred: those that maximize the
// saving in excess of half the candidate's mean. They overlap the candidate, have an estimate, and include none that isLocated reports.
func (c gainCandidate) fitBoundaries(isLocated func(start, end int) bool) (start, end int) {
	sums := c.series.sumRange(c.start, c.end)
	halfMeanSaving := sums.saving.sum / sums.blockCount / 2
	computePrefixExcess := func(segmentCount int) float64 {
		prefix := &c.series.prefixSums[segmentCount]
		return prefix.saving.sum - float64(halfMeanSaving*prefix.blockCount)
	}

	minStart, maxEnd := c.start, c.end
	for minStart > 0 && !isLocated(minStart-1, minStart) {
		minStart--
	}
	for maxEnd < len(c.series.segments) && !isLocated(maxEnd, maxEnd+1) {
		maxEnd++
	}

	start, end = c.start, c.end
	bestStart := minStart // the best start for nextEnd
	for nextEnd := minStart + 1; nextEnd <= maxEnd; nextEnd++ {
		if nextEnd <= c.end && computePrefixExcess(nextEnd-1) < computePrefixExcess(bestStart) {
			bestStart = nextEnd - 1
		}
		isBetter := computePrefixExcess(nextEnd)-computePrefixExcess(bestStart) > computePrefixExcess(end)-computePrefixExcess(start)
		if nextEnd > c.start && isBetter && c.series.sumRange(bestStart, nextEnd).estimateAdvantage().AdvantagePercent != nil {
			start, end = bestStart, nextEnd
		}
	}
	return start, end
}
