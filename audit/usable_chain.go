package audit

import (
	"slices"

	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/defenseagent/detect"
)

// usableChain contains the blocks of a list whose parent is in the list, and whose interval is plausible and not a pause.
type usableChain struct {
	blocks []detect.Block
	// sourceRows, parentDifficulties and precedingOmissions are indexed like blocks.
	sourceRows         []*blockfile.Block
	parentDifficulties []float64
	precedingOmissions []omission

	// These fields describe what is absent from blocks.
	gapCount                  int
	missingBlockCount         int64
	implausibleTimeBlockCount int
	pauses                    []Pause
}

// omission describes the heights between a usable block and the previous one.
type omission struct {
	hasGap, hasImplausibleTime bool
}

// newUsableChain selects the usable blocks among the rows of times.
func newUsableChain(times *timeline) *usableChain {
	rows := times.rows
	c := &usableChain{blocks: make([]detect.Block, 0, len(rows)), sourceRows: make([]*blockfile.Block, 0, len(rows)), pauses: []Pause{}}
	var omitted omission
	for i := 1; i < len(rows); i++ {
		row := &rows[i]
		intervalSeconds := times.computeInterval(i)
		switch missingBlockCount := times.countMissingBlocksBefore(i); {
		case missingBlockCount > 0:
			c.gapCount++
			c.missingBlockCount += missingBlockCount
			omitted.hasGap = true
		case times.isImplausible[i-1] || times.isImplausible[i]:
			c.implausibleTimeBlockCount++
			omitted.hasImplausibleTime = true
		case times.endsPause[i]:
			c.pauses = append(c.pauses, Pause{Height: row.Height, TimeSeconds: row.TimeSeconds, DurationSeconds: intervalSeconds})
		default:
			c.blocks = append(c.blocks, detect.Block{Operator: row.Miner, IntervalSeconds: intervalSeconds, Difficulty: row.Difficulty})
			c.sourceRows = append(c.sourceRows, row)
			c.parentDifficulties = append(c.parentDifficulties, rows[i-1].Difficulty)
			c.precedingOmissions = append(c.precedingOmissions, omitted)
			omitted = omission{}
		}
	}
	return c
}

// blockRange is the range [startIndex, endIndex) of usableChain.blocks.
type blockRange struct {
	startIndex, endIndex int
}

func (r blockRange) countBlocks() int { return r.endIndex - r.startIndex }

func (r blockRange) listIndexes() []int {
	indexes := make([]int, r.countBlocks())
	for offset := range indexes {
		indexes[offset] = r.startIndex + offset
	}
	return indexes
}

func (r blockRange) hasOverlap(other blockRange) bool {
	return r.startIndex < other.endIndex && other.startIndex < r.endIndex
}

// appendRange appends next to ranges, or extends the last range if next overlaps or adjoins it. Ranges must be added in order.
func appendRange(ranges []blockRange, next blockRange) []blockRange {
	if len(ranges) == 0 || ranges[len(ranges)-1].endIndex < next.startIndex {
		return append(ranges, next)
	}
	last := &ranges[len(ranges)-1]
	last.endIndex = max(last.endIndex, next.endIndex)
	return ranges
}

// computeHeightStep returns the height of blocks[index] minus that of blocks[index-1]. It is above 1 after missing or unusable blocks.
func (c *usableChain) computeHeightStep(index int) int64 {
	return c.sourceRows[index].Height - c.sourceRows[index-1].Height
}

// retargetStats describes how often a chain's difficulty changes.
type retargetStats struct {
	// periodBlocks is the typical number of consecutive blocks with the same difficulty.
	periodBlocks int
	// count is the number of changes of the difficulty.
	count int
}

// measureRetargets returns the median length of the completed periods, weighted by length. An unweighted median would miss the
// long periods of a rule that also has short emergency adjustments, as Bitcoin Cash had in 2017.
func (c *usableChain) measureRetargets() retargetStats {
	var periodLengths []int
	lastRetargetIndex := 0
	for i := 1; i < len(c.blocks); i++ {
		if c.blocks[i].Difficulty != c.blocks[i-1].Difficulty {
			periodLengths = append(periodLengths, i-lastRetargetIndex)
			lastRetargetIndex = i
		}
	}
	if len(periodLengths) == 0 {
		return retargetStats{periodBlocks: len(c.blocks)}
	}

	slices.Sort(periodLengths)
	totalLength := lastRetargetIndex
	medianIndex := 0
	cumulativeLength := periodLengths[0]
	for 2*cumulativeLength < totalLength {
		medianIndex++
		cumulativeLength += periodLengths[medianIndex]
	}
	return retargetStats{periodBlocks: periodLengths[medianIndex], count: len(periodLengths)}
}
