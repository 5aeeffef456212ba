package defenseagent

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// tipDepth is the depth of the last block of a chain.
const tipDepth = 1

// chainView tracks the best chain of one node.
type chainView struct {
	// blockByID may contain blocks that the node never received. They have no effect, because only the ancestors of tip are read.
	blockByID map[string]*trace.Block
	// tip is nil while the best chain contains only the genesis block.
	tip *trace.Block
}

// Observe implements [trace.Agent]. It records each block, and each change of the observer's tip.
func (v *chainView) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Block:
		v.blockByID[row.ID] = row
	case *trace.TipChange:
		v.tip = v.blockByID[row.ID]
	}
}

// diffBestChain compares chain, which starts at height 1, with the best chain. It returns the height of their last common block,
// and the blocks of the best chain above it that are at least minDepth deep. If chain contains the tip, forkHeight is len(chain).
func (v *chainView) diffBestChain(chain []*trace.Block, minDepth int) (forkHeight int, newBlocks []*trace.Block) {
	for block := v.tip; block != nil && !containsBlock(chain, block); block = v.blockByID[block.Parent] {
		newBlocks = append(newBlocks, block)
	}
	if len(newBlocks) == 0 {
		return len(chain), nil
	}

	slices.Reverse(newBlocks)
	confirmedCount := max(len(newBlocks)-minDepth+1, 0)
	return int(newBlocks[0].Height - 1), newBlocks[:confirmedCount]
}

// containsBlock reports whether chain, which starts at height 1, contains the pointer block.
func containsBlock(chain []*trace.Block, block *trace.Block) bool {
	return block.Height <= int64(len(chain)) && chain[block.Height-1] == block
}
