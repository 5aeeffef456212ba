package safety

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// observeBestChainBlock checks the next block of the final best chain for validity and finality, and records it.
func (c *Checker) observeBestChainBlock(row *trace.BestChainBlock) {
	c.checkExtendsBestChain(row)
	c.bestChainIDs = append(c.bestChainIDs, row.ID)

	commit := c.findFirstHonestCommit(row.Height)
	if commit != nil && commit.Block != row.ID && !c.isFaultyCommitBlock(row) {
		c.addViolation(PropertyFinality, row.Height, "%s committed %s, but the final best chain has %s", commit.Node, commit.Block, row.ID)
	}
}

// isFaultyCommitBlock reports whether a faulty validator committed the block of row, at a height where the honest ones agree.
// The final best chain is selected without labels, so it can follow a certificate that no honest validator has received.
// That is no violation in itself: observeCommit checks the commit, and checkCertificates checks for a conflicting certificate.
func (c *Checker) isFaultyCommitBlock(row *trace.BestChainBlock) bool {
	state := c.heights[row.Height]
	hasFork := c.violationDetails[violationKey{property: PropertyAgreement, height: row.Height}] != ""
	return state != nil && !hasFork && slices.Contains(state.faultyCommitBlocks, row.ID)
}

// checkExtendsBestChain checks that row is a valid successor of the blocks in c.bestChainIDs.
func (c *Checker) checkExtendsBestChain(row *trace.BestChainBlock) {
	length := len(c.bestChainIDs)
	block := c.minedBlocksByID[row.ID]
	switch {
	case row.Height != int64(length)+1:
		c.addViolation(PropertyValidity, row.Height, "it is block number %d of the final best chain", length+1)
	case !c.config.HasMining:
		if row.Height > c.maxCommittedHeight && !c.isFaultyCommitBlock(row) {
			c.addViolation(PropertyValidity, c.maxCommittedHeight+1,
				"the final best chain has a block at this height, but no honest validator committed one")
		}
	case block == nil || block.Height != row.Height:
		c.addViolation(PropertyValidity, row.Height, "the final best chain has %s, which nobody mined at that height", row.ID)
	case length > 0 && block.Parent != c.bestChainIDs[length-1]:
		c.addViolation(PropertyValidity, row.Height, "the final best chain has %s, which does not extend %s",
			row.ID, c.bestChainIDs[length-1])
	}
}

// checkBestChainHeight checks that the complete final best chain reaches the maximum committed height. A registered protocol's chain
// ends at the first height that every node skipped, which is reported as a violation of order.
func (c *Checker) checkBestChainHeight() {
	if height := int64(len(c.bestChainIDs)); height < c.maxCommittedHeight && !c.hasViolation(PropertyOrder) {
		c.addViolation(PropertyFinality, height+1, "the final best chain ends below it, though height %d was committed",
			c.maxCommittedHeight)
	}
}

// checkReorg checks that an honest validator's new tip descends from the last block that it committed before the reorg.
func (c *Checker) checkReorg(reorg *trace.Event) {
	// A commit can cause a reorg, so a reorg and a commit with the same time can have occurred in either order.
	// Only a strictly earlier commit constrains the reorg.
	validator := c.validators[reorg.Node]
	commit := &validator.lastCommit
	if commit.At >= reorg.At {
		commit = &validator.earlierCommit
	}

	ancestor := c.findAncestor(reorg.Block, commit.Height)
	if commit.Height > 0 && (ancestor == nil || ancestor.ID != commit.Block) {
		c.addViolation(PropertyFinality, commit.Height, "%s committed %s, and at %s moved to the tip %s, which does not extend it",
			reorg.Node, commit.Block, reorg.At, reorg.Block)
	}
}

// findAncestor returns the highest block at or below maxHeight on the branch that ends at tipID. It returns nil if a block is
// missing, or if a parent's height is not below its child's, so that a cycle in an edited trace cannot make it loop forever.
func (c *Checker) findAncestor(tipID string, maxHeight int64) *trace.Block {
	block := c.minedBlocksByID[tipID]
	for block != nil && block.Height > maxHeight {
		parent := c.minedBlocksByID[block.Parent]
		if parent == nil || parent.Height >= block.Height {
			return nil
		}
		block = parent
	}
	return block
}
