package blockfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// buildList merges the blocks of all files into one ordered list.
func (r *listReader) buildList() (*List, error) {
	const maxNamedPaths = 3
	namedPaths := strings.Join(r.paths[:min(len(r.paths), maxNamedPaths)], ", ")
	heightErr := r.firstFieldError[fieldHeight]
	switch {
	case r.rowCount == 0:
		return nil, fmt.Errorf("%s: there are no blocks, and a row that starts with # is a comment", namedPaths)
	case r.rowCount == r.orphanCount:
		return nil, fmt.Errorf("%s: every block is marked as an orphan", namedPaths)
	case heightErr != nil && r.hasColumn[fieldHeight]:
		return nil, fmt.Errorf("%w, so its blocks cannot be ordered among those that have heights", heightErr)
	}

	list := &List{HasHeights: heightErr == nil, HasMiners: r.hasColumn[fieldMiner], OrphanCount: r.orphanCount}
	list.Blocks = r.concatenateFiles()
	if err := cmp.Or(r.selectDifficultySource(list.Blocks), r.checkNumericDates(list.Blocks)); err != nil {
		return nil, err
	}
	if list.HasHeights {
		return list, r.orderByHeight(list)
	}
	return list, r.numberBlocks(list)
}

// concatenateFiles returns all blocks in chain order, provided that the rows of each file are in that order or its reverse.
// Sorting the rows by time would be wrong, since a block's timestamp may precede its parent's.
func (r *listReader) concatenateFiles() []Block {
	for _, blocks := range r.blocksByFile {
		if blocks[0].TimeSeconds > blocks[len(blocks)-1].TimeSeconds {
			slices.Reverse(blocks)
		}
	}
	slices.SortStableFunc(r.blocksByFile, func(a, b []Block) int { return cmp.Compare(a[0].TimeSeconds, b[0].TimeSeconds) })
	return append(r.blocksByFile[0], slices.Concat(r.blocksByFile[1:]...)...) // A single file is not copied.
}

// orderByHeight sorts list.Blocks by height, and merges the rows that describe the same block.
func (r *listReader) orderByHeight(list *List) error {
	slices.SortFunc(list.Blocks, func(a, b Block) int {
		return cmp.Or(cmp.Compare(a.Height, b.Height), cmp.Compare(a.fileIndex, b.fileIndex), cmp.Compare(a.lineNumber, b.lineNumber))
	})

	uniqueBlocks := list.Blocks[:1]
	for _, block := range list.Blocks[1:] {
		previous := &uniqueBlocks[len(uniqueBlocks)-1]
		switch {
		case block.Height != previous.Height:
			uniqueBlocks = append(uniqueBlocks, block)
		case block.conflictsWith(previous):
			return fmt.Errorf("%s and %s give different blocks for height %d; "+
				"list one chain, without stale blocks (for a run, name its directory)",
				r.formatLocation(previous), r.formatLocation(&block), block.Height)
		case previous.Miner == UnknownMiner:
			previous.Miner = block.Miner
		}
	}
	list.Blocks = uniqueBlocks
	return r.checkTwelveHourClock(uniqueBlocks)
}

// conflictsWith reports whether two rows of the same height describe different blocks. An unknown miner matches any miner.
func (b *Block) conflictsWith(other *Block) bool {
	areMinersKnown := b.Miner != UnknownMiner && other.Miner != UnknownMiner
	return b.TimeSeconds != other.TimeSeconds || areMinersKnown && b.Miner != other.Miner
}

// isImplausiblyEarlierThan reports whether b's timestamp precedes other's by more than MaxBackwardStepSeconds.
func (b *Block) isImplausiblyEarlierThan(other *Block) bool {
	return b.TimeSeconds < other.TimeSeconds-MaxBackwardStepSeconds
}

func (b *Block) computeHourOfDay() int64 { return int64(b.TimeSeconds) / secondsPerHour % 24 }

// checkTwelveHourClock rejects 12-hour times without AM and PM: every hour is from 1 to 12, and 12:59 is followed by 01:00.
func (r *listReader) checkTwelveHourClock(blocks []Block) error {
	if slices.ContainsFunc(blocks, func(b Block) bool { return b.computeHourOfDay() < 1 || b.computeHourOfDay() > 12 }) {
		return nil
	}
	for i := 1; i < len(blocks); i++ {
		block, previous := &blocks[i], &blocks[i-1]
		if previous.computeHourOfDay() == 12 && block.isImplausiblyEarlierThan(previous) {
			return fmt.Errorf("%s is hours earlier than %s, and all hours are from 1 to 12; "+
				"write times on the 24-hour clock, or with AM and PM", r.formatLocation(block), r.formatLocation(previous))
		}
	}
	return nil
}

// newBlockFingerprint returns a block with only the fields that distinguish blocks without heights.
func newBlockFingerprint(block Block) Block {
	return Block{TimeSeconds: block.TimeSeconds, Difficulty: block.Difficulty, Miner: block.Miner}
}

func haveSameFingerprint(a, b Block) bool { return newBlockFingerprint(a) == newBlockFingerprint(b) }

// numberBlocks sets the heights and the RepeatedRowCount of a list without heights. It fails if files or pages of an export overlap.
func (r *listReader) numberBlocks(list *List) error {
	blocks := list.Blocks
	// latestIndexByFingerprint covers the blocks from oldestIndex on, which are within MaxBackwardStepSeconds of the current block.
	latestIndexByFingerprint := map[Block]int{}
	oldestIndex := 0
	for i := range blocks {
		block := &blocks[i]
		block.Height = int64(i + 1)
		if i > 0 && block.isImplausiblyEarlierThan(&blocks[i-1]) {
			return fmt.Errorf("%s is hours earlier than %s; with no height column, rows must be in chain order, "+
				"and files or pages must not overlap", r.formatLocation(block), r.formatLocation(&blocks[i-1]))
		}
		for ; blocks[oldestIndex].isImplausiblyEarlierThan(block); oldestIndex++ {
			delete(latestIndexByFingerprint, newBlockFingerprint(blocks[oldestIndex]))
		}

		if earlierIndex, isRepeated := latestIndexByFingerprint[newBlockFingerprint(*block)]; isRepeated {
			list.RepeatedRowCount++
			if blocks[earlierIndex].fileIndex != block.fileIndex || isPageOverlap(blocks[earlierIndex:i], blocks[i:]) {
				return fmt.Errorf("%s repeats %s; with no height column, files or pages must not overlap, "+
					"so remove the repeats or export the heights too", r.formatLocation(block), r.formatLocation(&blocks[earlierIndex]))
			}
		}
		latestIndexByFingerprint[newBlockFingerprint(*block)] = i
	}
	return nil
}

// isPageOverlap reports whether earlier and later start with the same three blocks, whose timestamps are all different.
// A shorter match is no proof, because two blocks of a fast chain can have the same fingerprint.
func isPageOverlap(earlier, later []Block) bool {
	const matchLength = 3
	if len(earlier) < matchLength || len(later) < matchLength {
		return false
	}

	first, second, third := later[0].TimeSeconds, later[1].TimeSeconds, later[2].TimeSeconds
	areTimesDistinct := first != second && second != third && first != third
	return areTimesDistinct && slices.EqualFunc(earlier[:matchLength], later[:matchLength], haveSameFingerprint)
}
