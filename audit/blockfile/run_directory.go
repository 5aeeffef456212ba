package blockfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// readRunDirectory returns the observer's final best chain, without genesis. The live defense has the same input.
func readRunDirectory(directory string) (*List, error) {
	manifest, err := trace.ReadManifest(directory)
	if err != nil {
		return nil, fmt.Errorf("%w; to read the block lists in a directory, name the files", err)
	}

	blockByID := map[string]*trace.Block{}
	finalTip := &trace.TipChange{}
	blocksErr := trace.ForEachRow(directory, func(block *trace.Block) { blockByID[block.ID] = block })
	tipsErr := trace.ForEachRow(directory, func(tip *trace.TipChange) { finalTip = tip })
	if err := errors.Join(blocksErr, tipsErr); err != nil {
		return nil, err
	}
	if finalTip.Height < 1 {
		return nil, fmt.Errorf("%s has no mined blocks", directory)
	}

	list := &List{HasHeights: true, HasMiners: true, IsUnfinishedRun: !manifest.Completed}
	id := finalTip.ID
	for height := finalTip.Height; height > 0; height-- {
		block := blockByID[id]
		if block == nil || block.Height != height || !(block.Difficulty > 0) {
			tablePath := trace.TablePath(directory, block.Table())
			return nil, fmt.Errorf("%s has no valid block %q at height %d; the trace is corrupt", tablePath, id, height)
		}
		list.Blocks = append(list.Blocks, Block{
			Height:      height,
			TimeSeconds: float64(block.TimestampSeconds),
			Difficulty:  block.Difficulty,
			Miner:       block.Miner,
		})
		id = block.Parent
	}
	slices.Reverse(list.Blocks)
	return list, nil
}
