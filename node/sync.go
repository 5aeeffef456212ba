package node

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// These limits bound the memory and the work that a peer can cause.
const (
	// maxOrphans limits syncState.orphanPool. The oldest block is evicted first, and can be fetched again.
	maxOrphans = 256
	// maxFutureBranches limits the number of branches in syncState.futureBlocks.
	maxFutureBranches = 256
	// maxBlockRequests limits syncState.requests. The oldest request is evicted first.
	maxBlockRequests = 32
	// maxFetchAttempts is the number of attempts after which a request is abandoned. The next orphan that descends from
	// the requested block creates a new request.
	maxFetchAttempts = 16
	// maxResponseBlocks limits the number of blocks in a FetchResponse.
	maxResponseBlocks = 200
	// maxRelayedBlocks is the largest batch of accepted blocks that is relayed in full. Of a larger batch, only the last
	// block of each chain segment is relayed, and neighbors fetch the ancestors that they lack.
	maxRelayedBlocks = 8
)

// syncState contains the blocks that a node has received but not accepted, and those that it has requested.
type syncState struct {
	// deadline is the earliest time at which a pending block becomes acceptable or a request times out.
	deadline units.Time
	// downloadDeadline is the earliest time at which an element of downloads times out.
	downloadDeadline units.Time
	// downloads is ordered oldest first.
	downloads []download
	// downloadBuffer is the initial storage of downloads, which rarely has more than one element. It saves a cache miss.
	downloadBuffer [1]download
	// orphanPool and futureBlocks contain the pending blocks. The node relays each one once it accepts it.
	orphanPool   orphanPool
	futureBlocks futureBlocks
	// certifiedBlockID identifies the last block for which the node had a commit certificate before it had accepted the block.
	certifiedBlockID chain.ID
	validation       validation
	// requests is ordered oldest first.
	requests []blockRequest
	// hiddenBlock is the latest block that the mining strategy hid from some peers, or nil once it hides that block no more.
	hiddenBlock *chain.Block
}

// isIdle reports whether there is no pending block and no request.
func (s *syncState) isIdle() bool {
	return len(s.orphanPool.orphans) == 0 && len(s.futureBlocks.branches) == 0 && len(s.requests) == 0
}

// findAcceptedBlock returns the block id if it is in the node's view, and otherwise nil.
func (n *Node) findAcceptedBlock(id chain.ID) *chain.Block {
	block := n.shared.MiningRules.Store.Get(id)
	if !n.view.Contains(block) {
		return nil
	}
	return block
}

// hasAcceptedBlock reports whether the block id is in the node's view.
func (n *Node) hasAcceptedBlock(id chain.ID) bool { return n.findAcceptedBlock(id) != nil }

// hasLinkedBlock reports whether block, which may be nil, is in the view or waits only for the node's clock or its validation.
func (n *Node) hasLinkedBlock(block *chain.Block) bool {
	return n.view.Contains(block) || n.sync.futureBlocks.containsBlock(block)
}

// hasReceivedBlock reports whether the block id is accepted or pending.
func (n *Node) hasReceivedBlock(id chain.ID) bool {
	return n.hasLinkedBlock(n.shared.MiningRules.Store.Get(id)) || n.sync.orphanPool.containsBlock(id)
}

// handleBlockMessage processes message if it is a well-formed message of the block protocol, and reports whether it is.
func (n *Node) handleBlockMessage(now units.Time, from units.Node, message protocol.Message) (isValid bool) {
	if !n.hasMining() {
		return false
	}
	switch message := message.(type) {
	case *BlockAnnouncement:
		n.handleBlock(now, from, n.shared.MiningRules.Store.LookupStoredBlock(message.Block))
	case *RelayMessage:
		n.handleRelayMessage(now, from, message)
	case *FetchRequest:
		n.handleFetchRequest(now, from, message)
	case *FetchResponse:
		if len(message.Blocks) == 0 || len(message.Blocks) > maxResponseBlocks {
			return false
		}
		n.handleFetchResponse(now, from, message)
	default:
		return false
	}
	return true
}

// handleBlock processes a pushed or downloaded block, and relays it if the node accepts it.
func (n *Node) handleBlock(now units.Time, from units.Node, block *chain.Block) {
	n.sync.removeDownload(block)
	isAccepted := n.tryAcceptBlock(now, from, block)
	switch {
	case isAccepted:
		n.sendAnnouncement(now, block)
		n.handleAcceptedBlocks(now, from, block)
	case !n.view.Contains(block):
		n.processPendingBlocks(now) // the block may now be pending, which changes the sync deadline
	}
}

// tryAcceptBlock accepts a block from a peer if possible, and reports whether it did. It ignores a block that is already
// in the view, rejects an invalid one, and adds to the pending blocks an orphan, a future-dated block or one that needs validation.
func (n *Node) tryAcceptBlock(now units.Time, from units.Node, block *chain.Block) (isAccepted bool) {
	if n.view.Contains(block) {
		return false
	}

	rules := n.shared.MiningRules
	parent := rules.Store.ResolveParent(block)
	isParentAccepted := n.view.Contains(parent)
	if !isParentAccepted && !n.sync.futureBlocks.containsBlock(parent) {
		n.handleUnlinkedBlock(now, from, block)
		return false
	}
	if rules.ValidateBlock(block) != nil {
		n.rejectedCount++
		return false
	}

	rules.Store.InsertBlock(block)
	n.sync.orphanPool.connectChildren(block)
	if !isParentAccepted || n.hasValidationTime() || n.computeReadyTime(block) > now {
		if !n.sync.futureBlocks.containsBlock(block) {
			n.sync.futureBlocks.addBlock(block, from)
		}
		return false
	}

	n.acceptPeerBlock(now, from, block)
	return true
}

// acceptPeerBlock accepts a valid block from a peer, and passes it to the mining strategy.
func (n *Node) acceptPeerBlock(now units.Time, from units.Node, block *chain.Block) {
	if len(n.sync.futureBlocks.branches) > 0 {
		n.sync.futureBlocks.removeBlock(block)
	}
	n.acceptBlock(block)
	n.miner.Learn(n.buildMinerContext(now), block, from)
}

// handleUnlinkedBlock processes a block that is not linked to a block that the node has. It adds a new orphan to
// the pool, and requests its missing ancestors.
func (n *Node) handleUnlinkedBlock(now units.Time, from units.Node, block *chain.Block) {
	switch {
	case n.hasLinkedBlock(n.shared.MiningRules.Store.Get(block.Parent)):
		// The node has the parent, but the store did not link block to it, so the height in the header is wrong.
		n.rejectedCount++
	case !n.sync.orphanPool.containsBlock(block.ID):
		n.sync.orphanPool.addOrphan(block, from)
		n.requestBlock(now, from, n.sync.orphanPool.findMissingBlock(block.Parent))
	}
}

// handleAcceptedBlocks updates the voter, the pending blocks and the miner after the node has accepted one or more blocks
// from a peer, of which lastBlock is the last.
func (n *Node) handleAcceptedBlocks(now units.Time, from units.Node, lastBlock *chain.Block) {
	if n.voter != nil {
		n.voter.handleAcceptedBlock(from, lastBlock)
	}
	if !n.sync.isIdle() {
		n.processPendingBlocks(now)
	}
	n.handleChainChange(now)
}

// processPendingBlocks accepts and relays the pending blocks that have become acceptable, retries the requests that have
// timed out, and recomputes the sync deadline.
func (n *Node) processPendingBlocks(now units.Time) {
	hasValidated := n.finishValidation(now)
	acceptedBlocks := n.acceptReadyBlocks(now)
	n.relayBlocks(now, acceptedBlocks)
	n.startValidation(now)
	n.retryExpiredRequests(now)
	n.updateSyncDeadline()
	if hasValidated || len(acceptedBlocks) > 0 {
		n.handleChainChange(now)
	}
}

// acceptReadyBlocks processes the pending blocks that are ready at now, and returns those of them that the node accepts,
// parents before children.
func (n *Node) acceptReadyBlocks(now units.Time) (acceptedBlocks []*chain.Block) {
	for {
		block, sender := n.selectReadyBlock(now)
		if block == nil {
			return acceptedBlocks
		}
		isAccepted := n.tryAcceptBlock(now, sender, block)
		if isAccepted {
			acceptedBlocks = append(acceptedBlocks, block)
		}
	}
}

// selectReadyBlock returns a future-dated block that is acceptable at now, or else removes and returns an orphan whose
// parent has arrived. It returns nil if there is neither.
func (n *Node) selectReadyBlock(now units.Time) (block *chain.Block, sender units.Node) {
	if !n.hasValidationTime() {
		if branch := n.findReadyBranch(now); branch != nil {
			return branch.first, branch.sender
		}
	}
	if n.sync.orphanPool.connectedCount == 0 {
		return nil, units.NoNode
	}
	connected := n.sync.orphanPool.takeConnectedOrphan()
	return n.shared.MiningRules.Store.LookupStoredBlock(connected.block), connected.sender
}

// findReadyBranch returns the oldest branch of pending blocks whose first timestamp is acceptable at now, or nil.
func (n *Node) findReadyBranch(now units.Time) *futureBranch {
	for i := range n.sync.futureBlocks.branches {
		if branch := &n.sync.futureBlocks.branches[i]; n.computeReadyTime(branch.first) <= now {
			return branch
		}
	}
	return nil
}

// computeReadyTime returns the virtual time from which the timestamp of block is acceptable by the node's clock.
// A commit certificate overrides that clock: a node that deferred each newest certified block would never finalize one.
func (n *Node) computeReadyTime(block *chain.Block) units.Time {
	if certifiedBlock := n.findDeferredCertifiedBlock(); certifiedBlock != nil && certifiedBlock.Extends(block) {
		return 0
	}
	return n.shared.MiningRules.ComputeEarliestAcceptTime(block) - n.faultEffects.ClockSkew
}

// findDeferredCertifiedBlock returns the block n.sync.certifiedBlockID if it waits only for the node's clock, and otherwise nil.
func (n *Node) findDeferredCertifiedBlock() *chain.Block {
	if len(n.sync.futureBlocks.branches) == 0 {
		return nil
	}
	block := n.shared.MiningRules.Store.Get(n.sync.certifiedBlockID)
	if !n.sync.futureBlocks.containsBlock(block) {
		return nil
	}
	return block
}

// requestCertifiedBlock makes the node accept the certified block id whatever its timestamp, and requests it from source if necessary.
// A deferred block is accepted in the next tick, because accepting it now would reenter the replica.
func (n *Node) requestCertifiedBlock(now units.Time, source units.Node, id chain.ID) {
	n.sync.certifiedBlockID = id
	if n.findDeferredCertifiedBlock() != nil {
		n.sync.deadline = now
	}
	n.requestBlock(now, source, id)
}

// updateSyncDeadline sets the sync deadline to the earliest request timeout, or to the time at which the next pending block can advance.
func (n *Node) updateSyncDeadline() {
	deadline := units.Never
	for i := range n.sync.requests {
		deadline = min(deadline, n.sync.requests[i].retryTime)
	}
	if n.sync.validation.block != nil {
		n.sync.deadline = min(deadline, n.sync.validation.endTime)
		return
	}
	for _, branch := range n.sync.futureBlocks.branches {
		deadline = min(deadline, n.computeReadyTime(branch.first))
	}
	n.sync.deadline = deadline
}

// relayBlocks announces a batch of accepted blocks, subject to maxRelayedBlocks.
func (n *Node) relayBlocks(now units.Time, blocks []*chain.Block) {
	for i, block := range blocks {
		isSegmentEnd := i+1 == len(blocks) || blocks[i+1].Prev != block
		if len(blocks) <= maxRelayedBlocks || isSegmentEnd {
			n.sendAnnouncement(now, block)
		}
	}
}
