package safety

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// forkResolutionBlocks is the number of blocks by which one branch must lead before the committee has to decide on it.
	forkResolutionBlocks = 3
	// maxSpareBlocks limits the blocks, beyond a candidate's confirmations, that forks and lost frames can make the committee wait for.
	maxSpareBlocks = 100
)

// gossipComponent is a set of live nodes that relay blocks to each other over intact links, without the help of a mining adversary.
type gossipComponent struct {
	// nodeNames contains the nodes' names, as they appear in [trace.Block.Miner].
	nodeNames   map[string]bool
	memberCount int
	// hopCount bounds the number of hops between any two of the nodes.
	hopCount int
}

// findGossipComponent returns the component that contains the most connected committee members.
func (c *CheckerConfig) findGossipComponent(quorum *quorumState) gossipComponent {
	isExcluded := make([]bool, len(c.Network.Neighbors))
	for _, attack := range c.Attacks {
		if !attack.IsMining {
			continue
		}
		for _, node := range attack.Nodes.Nodes {
			isExcluded[node] = true
		}
	}
	members := units.Selection{Nodes: quorum.committee.members}

	var largest gossipComponent
	for _, origin := range members.Nodes {
		component := gossipComponent{nodeNames: map[string]bool{}}
		var frontier []units.Node
		visitNode := func(node units.Node) {
			if quorum.isConnected(node) && int(node) < len(isExcluded) && !isExcluded[node] {
				isExcluded[node] = true
				frontier = append(frontier, node)
			}
		}

		// This is a breadth-first search. A path between two nodes may pass through origin, so each level adds two hops.
		visitNode(origin)
		for len(frontier) > 0 {
			level := frontier
			frontier = nil
			for _, node := range level {
				component.nodeNames[node.String()] = true
				if members.Contains(node) {
					component.memberCount++
				}
				for _, neighbor := range c.Network.Neighbors[node] {
					if !quorum.isLinkBroken(node, neighbor) {
						visitNode(neighbor)
					}
				}
			}
			if len(frontier) > 0 {
				component.hopCount += 2
			}
		}
		if component.memberCount > largest.memberCount {
			largest = component
		}
	}

	// These nodes relay blocks, but a quorum without them defers those that they mine.
	if !quorum.needsForwardNodes() {
		for _, node := range quorum.forwardNodes {
			delete(largest.nodeNames, node.String())
		}
	}
	return largest
}

// blockSupply contains the mined blocks that one height could commit, and their descendants.
type blockSupply struct {
	// blocks are in order of mining time.
	blocks []*trace.Block
	// confirmedHeight is the chain height at which a candidate has its confirmations.
	confirmedHeight int64
	// forkHeight is the height of the second-longest branch among those that start with different candidates, or 0 without a fork.
	forkHeight int64
}

// collectBlockSupply returns the supply of height, which consists of the descendants of the block that was committed below it.
func (c *Checker) collectBlockSupply(height int64) blockSupply {
	// The candidate counts as its own first confirmation.
	supply := blockSupply{confirmedHeight: height + c.config.Confirmations - 1}
	parentCommit := c.findFirstHonestCommit(height - 1)

	var branchHeights []int64
	branchIndexByID := map[string]int{}
	for _, block := range c.listMinedBlocks(height) {
		branchIndex, isDescendant := branchIndexByID[block.Parent]
		if block.Height == height && (parentCommit == nil || block.Parent == parentCommit.Block) {
			branchIndex = len(branchHeights)
			branchHeights = append(branchHeights, height)
		} else if !isDescendant {
			continue
		}
		branchIndexByID[block.ID] = branchIndex
		branchHeights[branchIndex] = max(branchHeights[branchIndex], block.Height)
		supply.blocks = append(supply.blocks, block)
	}

	if len(branchHeights) > 1 {
		slices.Sort(branchHeights)
		supply.forkHeight = branchHeights[len(branchHeights)-2]
	}
	return supply
}

// listMinedBlocks returns the blocks at or above minHeight in order of mining time, with each block after its parent.
func (c *Checker) listMinedBlocks(minHeight int64) []*trace.Block {
	var blocks []*trace.Block
	for _, block := range c.minedBlocksByID {
		if block.Height >= minHeight {
			blocks = append(blocks, block)
		}
	}
	slices.SortFunc(blocks, func(a, b *trace.Block) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Height, b.Height), cmp.Compare(a.ID, b.ID))
	})
	return blocks
}

// countMinedBefore returns the number of blocks that were mined before now.
func (s *blockSupply) countMinedBefore(now units.Time) int {
	count, _ := slices.BinarySearchFunc(s.blocks, now, func(block *trace.Block, now units.Time) int { return cmp.Compare(block.At, now) })
	return count
}

// findMiningTime returns the time of the first block from startTime on that has at least minHeight, or units.Never if there is none.
// Unless component is nil, only the blocks that its nodes mined count, because any other may never have reached the committee.
func (s *blockSupply) findMiningTime(minHeight int64, startTime units.Time, component *gossipComponent) units.Time {
	for _, block := range s.blocks[s.countMinedBefore(startTime):] {
		if block.Height >= minHeight && (component == nil || component.nodeNames[block.Miner]) {
			return block.At
		}
	}
	return units.Never
}
