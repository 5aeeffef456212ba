package node

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// futureBlocks contains the valid blocks that a node cannot accept yet, because their timestamps, or those of ancestors,
// are too far ahead of its clock, or because they wait for mining.validation_time. The blocks are linked in the store, so it
// records only the ends of each branch. Its size therefore does not depend on how far the clock is behind.
type futureBlocks struct {
	// branches is ordered by the arrival of their last blocks. Two branches may share their first blocks.
	branches []futureBranch
}

// futureBranch is a chain of blocks that are not in the view. The parent of first is in the view.
type futureBranch struct {
	first, last *chain.Block
	// sender is the peer that sent last.
	sender units.Node
}

// containsBlock reports whether block is one of the blocks from b.first to b.last.
func (b futureBranch) containsBlock(block *chain.Block) bool {
	return block.Height >= b.first.Height && b.last.Extends(block)
}

// findBranch returns the index of the newest branch that contains block, or -1. block may be nil.
func (f *futureBlocks) findBranch(block *chain.Block) int {
	for i, branch := range slices.Backward(f.branches) {
		if block != nil && branch.containsBlock(block) {
			return i
		}
	}
	return -1
}

// containsBlock reports whether a branch contains block, which may be nil.
func (f *futureBlocks) containsBlock(block *chain.Block) bool { return f.findBranch(block) >= 0 }

// addBlock adds a new block, whose parent must be in the view or in a branch. If that exceeds maxFutureBranches, it evicts
// the branch that was extended least recently.
func (f *futureBlocks) addBlock(block *chain.Block, sender units.Node) {
	branch := futureBranch{first: block, last: block, sender: sender}
	if index := f.findBranch(block.Prev); index >= 0 {
		branch.first = f.branches[index].first
		if f.branches[index].last == block.Prev {
			f.branches = slices.Delete(f.branches, index, index+1)
		}
	}

	f.branches = append(f.branches, branch)
	if len(f.branches) > maxFutureBranches {
		f.branches = slices.Delete(f.branches, 0, 1)
	}
}

// removeBlock removes block, which the node has accepted, from every branch that starts with it.
func (f *futureBlocks) removeBlock(block *chain.Block) {
	f.branches = slices.DeleteFunc(f.branches, func(branch futureBranch) bool { return branch.last == block })
	for i := range f.branches {
		if branch := &f.branches[i]; branch.first == block {
			branch.first = branch.last.Ancestor(block.Height + 1)
		}
	}
}

// findBestTip returns the last block of the branch with the most work, or nil if there is no branch.
func (f *futureBlocks) findBestTip() *chain.Block {
	if len(f.branches) == 0 {
		return nil
	}
	compareWork := func(a, b futureBranch) int { return a.last.Total.Cmp(&b.last.Total) }
	return slices.MaxFunc(f.branches, compareWork).last
}
