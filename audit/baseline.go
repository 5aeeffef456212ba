package audit

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/defenseagent/detect"
)

// windowsPerSegment is the nominal length of a baseline segment. It equals the length of the detector's segments.
const windowsPerSegment = 4

// baseline divides the blocks that satisfy the audit's assumptions into the segments of one window.
type baseline struct {
	windowBlocks int
	segments     []baselineSegment
	// parts are the maximal runs of consecutive segments.
	parts []blockRange
	// exclusions describes the blocks in no segment, by the assumption that they violate.
	exclusions [violationCount]exclusion
}

func (b *baseline) countBlocks() int {
	blockCount := 0
	for _, part := range b.parts {
		blockCount += part.countBlocks()
	}
	return blockCount
}

// exclusion counts the blocks that violate an assumption. firstHeight starts the first range of them.
type exclusion struct {
	blockCount  int
	firstHeight int64
}

// baselineSegment is a range of blocks in which costs are relative to one steady miner.
type baselineSegment struct {
	blockRange
	// steadyDifficulty is the mean difficulty of a steady miner's blocks.
	steadyDifficulty float64
	// exposure is the sum of its blocks' exposures.
	exposure float64
	// costVariance is the variance of the relative cost of a steady miner's blocks, whose mean is 1.
	costVariance float64
	// meanParentDifficulty is the mean difficulty of the parents of a steady miner's blocks.
	meanParentDifficulty float64
	// driftPerBlock is the slope of the least-squares line of the relative cost, which has the value 1 at the block index meanIndex.
	driftPerBlock, meanIndex float64
}

// computeDrift returns the part of a block's relative cost that its position in the segment explains.
func (s *baselineSegment) computeDrift(blockIndex int) float64 {
	return float64(s.driftPerBlock * (float64(blockIndex) - s.meanIndex))
}

func (c *usableChain) computeRelativeCost(segment *baselineSegment, blockIndex int) float64 {
	return c.blocks[blockIndex].Difficulty / segment.steadyDifficulty
}

// computeExposureShare returns a block's share of segment's exposure. That is its weight in the distribution of a steady miner's blocks.
func (c *usableChain) computeExposureShare(segment *baselineSegment, blockIndex int) float64 {
	return c.blocks[blockIndex].ComputeExposure() / segment.exposure
}

// splitAtGaps returns the ranges between the gaps of at least windowBlocks heights.
func (c *usableChain) splitAtGaps(windowBlocks int) []blockRange {
	var parts []blockRange
	startIndex := 0
	for endIndex := 1; endIndex <= len(c.blocks); endIndex++ {
		if endIndex == len(c.blocks) || c.computeHeightStep(endIndex) > int64(windowBlocks) {
			parts = append(parts, blockRange{startIndex, endIndex})
			startIndex = endIndex
		}
	}
	return parts
}

// buildBaseline divides each of parts into segments of equal length, as close to windowsPerSegment windows as possible.
// It omits the segments that violate an assumption.
func (c *usableChain) buildBaseline(parts []blockRange, windowBlocks int) *baseline {
	b := &baseline{windowBlocks: windowBlocks}
	nominalLength := windowsPerSegment * windowBlocks
	for _, part := range parts {
		var validRuns []blockRange
		partLength := part.countBlocks()
		segmentCount := max((partLength+nominalLength/2)/nominalLength, 1)
		for i := range segmentCount {
			blocks := blockRange{part.startIndex + partLength*i/segmentCount, part.startIndex + partLength*(i+1)/segmentCount}
			totals := c.computeRangeTotals(blocks)
			if violated := c.findViolation(blocks, totals); violated != noViolation {
				b.exclusions[violated].addBlocks(blocks.countBlocks(), c.sourceRows[blocks.startIndex].Height)
				continue
			}
			b.segments = append(b.segments, c.buildSegment(blocks, totals))
			validRuns = appendRange(validRuns, blocks)
		}
		b.parts = append(b.parts, validRuns...)
	}
	return b
}

func (e *exclusion) addBlocks(blockCount int, firstHeight int64) {
	if e.blockCount == 0 {
		e.firstHeight = firstHeight
	}
	e.blockCount += blockCount
}

// buildLongerBaselines returns the baselines of the windows above shortest's, each four times the previous one, up to the detector's
// maximum. They use only the blocks of shortest, since a violation can be too small a part of a longer segment to be detected there.
func (c *usableChain) buildLongerBaselines(shortest *baseline) []*baseline {
	var baselines []*baseline
	for windowBlocks := shortest.windowBlocks; 2*windowBlocks <= detect.MaxWindowBlocks; {
		windowBlocks = min(windowsPerSegment*windowBlocks, detect.MaxWindowBlocks)
		longer := c.buildBaseline(shortest.parts, windowBlocks)
		fillsSegment := func(part blockRange) bool { return part.countBlocks() >= windowsPerSegment*windowBlocks }
		if len(longer.segments) < minRangeSegments || !slices.ContainsFunc(longer.parts, fillsSegment) {
			break
		}
		baselines = append(baselines, longer)
	}
	return baselines
}

func (c *usableChain) buildSegment(blocks blockRange, totals rangeTotals) baselineSegment {
	// A late timestamp both lowers the next difficulty and shortens the next interval. With inaccurate clocks totals.exposure is
	// therefore too low, and every miner appears to gain: by 3% in some months of Dash.
	// The parent's difficulty was fixed before either timestamp of the interval, so it has no such bias.
	meanDifficultyStep := totals.difficultyStepSum / float64(blocks.countBlocks())
	unbiasedExposure := totals.parentExposure / meanDifficultyStep

	segment := baselineSegment{
		blockRange:           blocks,
		steadyDifficulty:     totals.intervalSeconds / unbiasedExposure,
		meanParentDifficulty: totals.intervalSeconds / totals.parentExposure,
		exposure:             totals.exposure,
	}
	for i := blocks.startIndex; i < blocks.endIndex; i++ {
		deviation := c.computeRelativeCost(&segment, i) - 1
		segment.costVariance += float64(c.computeExposureShare(&segment, i) * deviation * deviation)
	}
	segment.costVariance = max(segment.costVariance, 0) // A negative interval has a negative weight.
	c.fitDrift(&segment)
	return segment
}

// fitDrift sets segment.meanIndex and segment.driftPerBlock by least squares, with the blocks weighted by exposure.
func (c *usableChain) fitDrift(segment *baselineSegment) {
	for i := segment.startIndex; i < segment.endIndex; i++ {
		segment.meanIndex += float64(c.computeExposureShare(segment, i) * float64(i))
	}

	var covariance, indexVariance float64
	for i := segment.startIndex; i < segment.endIndex; i++ {
		weight := c.computeExposureShare(segment, i)
		indexOffset := float64(i) - segment.meanIndex
		covariance += float64(weight * indexOffset * (c.computeRelativeCost(segment, i) - 1))
		indexVariance += float64(weight * indexOffset * indexOffset)
	}
	if indexVariance > 0 {
		segment.driftPerBlock = covariance / indexVariance
	}
}

const (
	quintileCount = 5
	// noQuintile marks a block that is in no segment.
	noQuintile = -1
)

// computeQuintileByBlock returns the exposure-weighted difficulty quintile of each block within its segment of b.
// Ties are ordered by height, so that a steady miner has a fifth of its blocks in each quintile even at a constant difficulty.
func (c *usableChain) computeQuintileByBlock(b *baseline) []int8 {
	quintiles := slices.Repeat([]int8{noQuintile}, len(c.blocks))
	for segmentIndex := range b.segments {
		segment := &b.segments[segmentIndex]
		blockIndexes := segment.listIndexes()
		slices.SortFunc(blockIndexes, func(i, j int) int {
			return cmp.Or(cmp.Compare(c.blocks[i].Difficulty, c.blocks[j].Difficulty), i-j)
		})

		cumulativeShare := 0.0
		for _, i := range blockIndexes {
			cumulativeShare += c.computeExposureShare(segment, i)
			quintiles[i] = int8(min(max(quintileCount*cumulativeShare, 0), quintileCount-1))
		}
	}
	return quintiles
}
