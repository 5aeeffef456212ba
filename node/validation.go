package node

// This file has mining.validation_time. A block from a peer waits in syncState.futureBlocks until the node has validated it.

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// validation is the state of the one block that a node is validating.
type validation struct {
	// block is nil if the node is validating none. Its parent is in the view.
	block   *chain.Block
	sender  units.Node
	endTime units.Time
}

// hasValidationTime reports whether a block from a peer must pass through [Node.startValidation].
func (n *Node) hasValidationTime() bool { return n.shared.Mining.ValidationTime > 0 }

// startValidation begins to validate a block whose timestamp is acceptable, if there is one and the node is validating no other.
func (n *Node) startValidation(now units.Time) {
	if !n.hasValidationTime() || n.sync.validation.block != nil {
		return
	}
	if branch := n.findReadyBranch(now); branch != nil {
		n.sync.validation = validation{block: branch.first, sender: branch.sender, endTime: now + n.shared.Mining.ValidationTime}
	}
}

// finishValidation accepts and relays the block under validation if its time has passed, and reports whether it did.
func (n *Node) finishValidation(now units.Time) (isAccepted bool) {
	finished := n.sync.validation
	if finished.block == nil || now < finished.endTime {
		return false
	}
	n.sync.validation = validation{}

	// In the meantime the branch may have been evicted, or a clock skew fault may have made the block future-dated.
	branchIndex := n.sync.futureBlocks.findBranch(finished.block)
	if branchIndex < 0 || n.computeReadyTime(finished.block) > now {
		return false
	}

	waitingCount := n.sync.futureBlocks.branches[branchIndex].last.Height - finished.block.Height
	n.acceptPeerBlock(now, finished.sender, finished.block)
	if waitingCount < maxRelayedBlocks {
		n.relayValidatedBlock(now, finished.sender, finished.block)
	}
	if n.voter != nil && waitingCount == 0 {
		n.voter.handleAcceptedBlock(finished.sender, finished.block)
	}
	return true
}

// relayValidatedBlock relays a block that sender delivered in an earlier step. A publication would now go to all neighbors, which
// is harmless for a header. A pushed block would occupy the uplink once more, so it is sent directly to the other neighbors.
func (n *Node) relayValidatedBlock(now units.Time, sender units.Node, block *chain.Block) {
	if n.shared.isAnnounced || !n.miner.Shows(n.buildMinerContext(now), block, units.NoNode) {
		n.sendAnnouncement(now, block)
		return
	}
	n.env.Multicast(n.listNeighborsExcept(sender), n.shared.getBlockAnnouncement(block))
}
