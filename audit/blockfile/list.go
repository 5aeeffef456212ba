package blockfile

import (
	"fmt"
	"os"
)

// The input limits.
const (
	// maxBlockCount is the maximum number of rows in all files together.
	maxBlockCount = 5_000_000
	// maxMinerCount is lower than maxBlockCount, because the detector uses more memory for a name than for a block.
	maxMinerCount = 500_000
	// maxCellBytes is the maximum size of a field's value. A coinbase script in hexadecimal fits.
	maxCellBytes = 256
)

// MaxBackwardStepSeconds is the maximum plausible amount by which a block's timestamp precedes its parent's.
// Bitcoin's rules allow about three hours.
const MaxBackwardStepSeconds = 4 * secondsPerHour

const secondsPerHour = 3600

// UnknownMiner is the Miner of every block that the list attributes to no miner.
const UnknownMiner = "unknown"

// Block is one block of a [List].
type Block struct {
	Height int64
	// TimeSeconds is the timestamp in the block's header, in Unix seconds.
	TimeSeconds float64
	Difficulty  float64
	// Miner is the first spelling of the miner's name in the input, or UnknownMiner.
	Miner string

	// difficultyFromBits is the difficulty that the bits field encodes. It replaces Difficulty if every block has one.
	difficultyFromBits float64
	// fileIndex and lineNumber locate the block's row in the input.
	fileIndex, lineNumber int32
}

// List is a chain, possibly with gaps.
type List struct {
	// Blocks are in ascending order of height, with one block for each height.
	Blocks []Block
	// HasHeights is false if the input has no height column. The blocks are then numbered from 1, and gaps are undetectable.
	HasHeights bool
	// HasMiners is false if the input has no miner column.
	HasMiners bool
	// RepeatedRowCount is the number of rows, in a list without heights, that equal an earlier row but may be distinct blocks.
	RepeatedRowCount int
	// OrphanCount is the number of rows that were omitted because the input marks them as not on the best chain.
	OrphanCount int
	// IsUnfinishedRun is true if the list comes from a run that did not complete.
	IsUnfinishedRun bool
}

// Read merges the block list files at paths, or reads the chain of a single run directory.
// columnOverrides maps a field name to the name of its column, in place of the default names. An empty column name disables the field.
func Read(paths []string, columnOverrides map[string]string) (*List, error) {
	r, err := newListReader(paths, columnOverrides)
	if err != nil {
		return nil, err
	}

	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if len(paths) > 1 {
				return nil, fmt.Errorf("%s is a directory; give one run directory, or any number of files", path)
			}
			return readRunDirectory(path)
		}
		if err := r.schema.ReadFile(path, r.addRecord); err != nil {
			return nil, err
		}
		if err := r.finishFile(); err != nil {
			return nil, err
		}
	}
	return r.buildList()
}
