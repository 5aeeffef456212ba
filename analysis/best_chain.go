package analysis

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// SelectBestChain returns the final best chain from height 1, given the observed [trace.NodeFinalState] rows.
// The caller must pass the returned rows to Observe, which builds c.BestChain from them.
//
// The candidates are the nodes' chains that contain the highest final block. The one with the most work is selected, and a tie goes to
// the chain that the most nodes have. The rows are part of the trace, so no label is read: work and certificates are valid whichever
// node has them. A leading private branch is a candidate too, since its miner publishes it as the run stops.
func (c *ChainScorer) SelectBestChain() []*trace.BestChainBlock {
	states := slices.Clone(c.finalStates)
	for _, state := range c.finalStates {
		if state.WithheldTip != "" {
			states = append(states, &trace.NodeFinalState{Node: state.Node, Tip: state.WithheldTip, Work: state.WithheldWork})
		}
	}

	var rows []*trace.BestChainBlock
	for block := c.selectBestTip(states); block != nil; block = c.blocksByID[block.Parent] {
		rows = append(rows, &trace.BestChainBlock{Height: block.Height, ID: block.ID})
	}
	slices.Reverse(rows)
	return rows
}

// selectBestTip returns the last block of the best of the chains of states, or nil if that chain is empty.
func (c *ChainScorer) selectBestTip(states []*trace.NodeFinalState) *trace.Block {
	nodeCountByTip := map[string]int{}
	for _, state := range states {
		nodeCountByTip[state.Tip]++
	}

	// The states are in descending order of preference.
	states = slices.Clone(states)
	slices.SortStableFunc(states, func(a, b *trace.NodeFinalState) int {
		return cmp.Or(
			bytes.Compare(b.Work[:], a.Work[:]),
			cmp.Compare(nodeCountByTip[b.Tip], nodeCountByTip[a.Tip]),
			cmp.Compare(b.Final, a.Final),
		)
	})

	// The node with the highest final block need not have the best chain: it may be a validator that crashed long ago.
	finalBlock := c.findHighestFinalBlock(states)
	finalHeight := getHeight(finalBlock)

	// Each distinct tip is checked once, because many nodes share a few tips and each check may traverse the whole chain.
	isChecked := map[string]bool{}
	for _, state := range states {
		if !isChecked[state.Tip] && c.findAncestor(state.Tip, finalHeight) == finalBlock {
			return c.blocksByID[state.Tip]
		}
		isChecked[state.Tip] = true
	}
	return nil
}

// findHighestFinalBlock returns the highest block that is final in one of states, or nil if there is none. A tie goes to the earlier
// state. A block counts only if it has a commit certificate, because a Byzantine validator can make any block final on its own node.
func (c *ChainScorer) findHighestFinalBlock(states []*trace.NodeFinalState) *trace.Block {
	states = slices.Clone(states)
	slices.SortStableFunc(states, func(a, b *trace.NodeFinalState) int { return cmp.Compare(b.Final, a.Final) })
	for _, state := range states {
		if state.Final == 0 {
			break
		}
		if block := c.findAncestor(state.Tip, state.Final); c.isCertified[block] {
			return block
		}
	}
	return nil
}

// findAncestor returns the highest block at or below maxHeight on the branch that ends at tipID, or nil for the genesis block.
func (c *ChainScorer) findAncestor(tipID string, maxHeight int64) *trace.Block {
	block := c.blocksByID[tipID]
	for block != nil && block.Height > maxHeight {
		block = c.blocksByID[block.Parent]
	}
	return block
}

// getHeight returns the height of block, where nil is the genesis block.
func getHeight(block *trace.Block) int64 {
	if block == nil {
		return 0
	}
	return block.Height
}

// BestTip returns the last block of the final best chain, or nil if that chain is empty.
func (c *ChainScorer) BestTip() *trace.Block {
	if len(c.BestChain) == 0 {
		return nil
	}
	return c.BestChain[len(c.BestChain)-1]
}

// IsBestTipWithheld reports whether the final best chain ends in a private branch that was published only as the run stopped.
func (c *ChainScorer) IsBestTipWithheld() bool {
	tip := c.BestTip()
	return tip != nil && slices.ContainsFunc(c.finalStates, func(state *trace.NodeFinalState) bool { return state.WithheldTip == tip.ID })
}

// IsOnBestChain reports whether block, which must be a row that c has observed, is on the final best chain.
func (c *ChainScorer) IsOnBestChain(block *trace.Block) bool {
	return block.Height >= 1 && block.Height <= int64(len(c.BestChain)) && c.BestChain[block.Height-1] == block
}

// FindForkHeight returns the height of the highest block that is on both the final best chain and the branch that ends at tipID.
func (c *ChainScorer) FindForkHeight(tipID string) int64 {
	for block := c.blocksByID[tipID]; block != nil; block = c.blocksByID[block.Parent] {
		if c.IsOnBestChain(block) {
			return block.Height
		}
	}
	return 0
}

// countBestBlocksBefore returns the number of blocks of the final best chain that were mined before time.
func (c *ChainScorer) countBestBlocksBefore(time units.Time) int64 {
	return int64(sort.Search(len(c.BestChain), func(i int) bool { return c.BestChain[i].At >= time }))
}
