package node

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// orphanPool contains the blocks that a node received before their parents. The zero value is empty.
type orphanPool struct {
	// orphans is ordered oldest first.
	orphans []orphan
	// parentIDByID has an entry for each element of orphans.
	parentIDByID map[chain.ID]chain.ID
	// connectedCount is the number of orphans that have isConnected set.
	connectedCount int
}

// orphan is an element of an orphanPool.
type orphan struct {
	block  *chain.Block
	sender units.Node
	// isConnected is true once the node has the parent of block.
	isConnected bool
}

// containsBlock reports whether the block id is in the pool.
func (p *orphanPool) containsBlock(id chain.ID) bool {
	_, found := p.parentIDByID[id]
	return found
}

// addOrphan adds block, which must not be in the pool, after evicting the oldest orphan if the pool is full.
func (p *orphanPool) addOrphan(block *chain.Block, sender units.Node) {
	if len(p.orphans) == maxOrphans {
		p.removeOrphan(0)
	}
	if p.parentIDByID == nil {
		p.parentIDByID = map[chain.ID]chain.ID{}
	}
	p.orphans = append(p.orphans, orphan{block: block, sender: sender})
	p.parentIDByID[block.ID] = block.Parent
}

// removeOrphan removes and returns the element of orphans at index.
func (p *orphanPool) removeOrphan(index int) orphan {
	removed := p.orphans[index]
	p.orphans = slices.Delete(p.orphans, index, index+1)
	delete(p.parentIDByID, removed.block.ID)
	if removed.isConnected {
		p.connectedCount--
	}
	return removed
}

// connectChildren records that the node now has parent.
func (p *orphanPool) connectChildren(parent *chain.Block) {
	for i := range p.orphans {
		child := &p.orphans[i]
		if !child.isConnected && child.block.Parent == parent.ID {
			child.isConnected = true
			p.connectedCount++
		}
	}
}

// takeConnectedOrphan removes and returns the oldest orphan whose parent the node has. connectedCount must be positive.
func (p *orphanPool) takeConnectedOrphan() orphan {
	index := slices.IndexFunc(p.orphans, func(candidate orphan) bool { return candidate.isConnected })
	return p.removeOrphan(index)
}

// findMissingBlock returns the first of the block id and its ancestors that is not in the pool. Unless the node has that
// block, all the orphans above it depend on it, and an earlier request for it may have been abandoned.
func (p *orphanPool) findMissingBlock(id chain.ID) chain.ID {
	for p.containsBlock(id) {
		id = p.parentIDByID[id]
	}
	return id
}
