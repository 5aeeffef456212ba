package node

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

// hybridVoter is the voter of hybrid consensus. On every node it finalizes mined blocks for which it receives a commit
// certificate. On a validator it is also the replica's [pbft.Ledger].
type hybridVoter struct {
	replicaHost

	// latestCertificate is the valid commit certificate with the greatest height that the node has seen. Its block becomes
	// final as soon as the node has accepted it.
	latestCertificate pbft.Certificate
	// certificateSource is a peer that has the block of latestCertificate.
	certificateSource units.Node
	// tiedTip is the last block that, when the node accepted it from a peer, had the same total work as the tip.
	tiedTip *chain.Block

	// awaitedBlockID identifies a proposed block that the node lacks. If gossip has not delivered the block by
	// awaitedBlockFetchTime, the node requests it from awaitedBlockProposer.
	awaitedBlockID        chain.ID
	awaitedBlockProposer  units.Node
	awaitedBlockFetchTime units.Time

	// lastOffChainProposal is the last proposal whose block was not on the node's best chain.
	lastOffChainProposal proposalKey
	// hasUnhandledFinalization is true if the final block has changed, and Node.handleChainChange has not run since.
	hasUnhandledFinalization bool
	// finalizedIDs is the buffer for the result of Settle.
	finalizedIDs []chain.ID
}

// proposalKey identifies one receipt of a proposal. A [pbft.Voter] may consist of several replicas, each of which calls
// Judge for the same proposal, and those calls must count as one.
type proposalKey struct {
	height      int64
	proposer    units.Node
	receiptTime units.Time
}

func newHybridVoter(n *Node) *hybridVoter {
	h := &hybridVoter{node: n, awaitedBlockFetchTime: units.Never}
	h.createReplica(func() pbft.Ledger { return h })
	return h
}

func (h *hybridVoter) startVoting(now units.Time) {
	h.replicaHost.startVoting(now)
	h.notifyNodeOfFinalization()
}

func (h *hybridVoter) handleMessage(now units.Time, from units.Node, message pbft.Message) (isValid bool) {
	if finality, ok := message.(*pbft.Finality); ok {
		return h.handleFinality(now, from, finality)
	}
	isValid = h.replicaHost.handleMessage(now, from, message)
	h.notifyNodeOfFinalization()
	return isValid
}

// handleFinality verifies, forwards and applies a commit certificate from a peer. It ignores, without verification, a
// certificate that is not above latestCertificate.
func (h *hybridVoter) handleFinality(now units.Time, from units.Node, finality *pbft.Finality) (isValid bool) {
	if finality.Height <= h.latestCertificate.Height {
		return true
	}
	if !h.node.shared.Keyring.VerifyCertificate(&finality.Certificate, pbft.Commit) {
		return false
	}

	h.now = now
	h.node.env.Publish(finality)
	h.applyCertificate(&finality.Certificate, from)
	h.deliverDecisionToReplica()
	h.notifyNodeOfFinalization()
	return true
}

func (h *hybridVoter) getDeadline() units.Time {
	return min(h.awaitedBlockFetchTime, h.replicaHost.getDeadline())
}

func (h *hybridVoter) handleTick(now units.Time) {
	if now >= h.awaitedBlockFetchTime {
		h.awaitedBlockFetchTime = units.Never
		h.node.requestBlock(now, h.awaitedBlockProposer, h.awaitedBlockID)
	}
	if now >= h.replicaHost.getDeadline() {
		h.replicaHost.handleTick(now)
		h.notifyNodeOfFinalization()
	}
}

func (h *hybridVoter) handleChainChange(now units.Time) {
	h.now = now
	if h.awaitedBlockFetchTime != units.Never && h.node.hasAcceptedBlock(h.awaitedBlockID) {
		h.awaitedBlockFetchTime = units.Never
	}
	if h.replica != nil {
		h.replica.Wake()
	}

	hasFinalized := h.tryFinalizeCertifiedBlock()
	if hasFinalized {
		h.deliverDecisionToReplica()
	}
	h.notifyNodeOfFinalization()
}

// notifyNodeOfFinalization calls Node.handleChainChange if the final block has changed. The call is deferred to this point,
// after the replica has returned, because it would otherwise reenter the replica.
func (h *hybridVoter) notifyNodeOfFinalization() {
	if h.hasUnhandledFinalization {
		h.hasUnhandledFinalization = false
		h.node.handleChainChange(h.now)
	}
}

func (h *hybridVoter) handleAcceptedBlock(from units.Node, block *chain.Block) {
	tip := h.node.view.Tip()
	if block == tip {
		return
	}
	switch {
	case !block.Extends(h.node.view.Final()):
		h.sendLatestCertificate(from) // the peer is on a branch that conflicts with the final block
	case block.Total == tip.Total:
		h.tiedTip = block
	}
}

func (h *hybridVoter) sendLatestCertificate(peer units.Node) {
	if h.latestCertificate.Height > 0 {
		h.node.env.Send(peer, h.node.shared.Keyring.NewFinality(h.latestCertificate))
	}
}

// applyCertificate makes a verified commit certificate the latest one, unless it is outdated. It finalizes the certified
// block if possible, and otherwise requests the block from source.
func (h *hybridVoter) applyCertificate(certificate *pbft.Certificate, source units.Node) {
	if certificate.Height < h.latestCertificate.Height || certificate.Height <= h.node.view.Final().Height {
		return
	}

	// source is the node itself if its own vote completed the quorum. The first other signer then replaces it.
	for _, signer := range certificate.Signers {
		if source != h.node.id {
			break
		}
		source = signer.Node
	}
	h.latestCertificate = *certificate
	h.certificateSource = source

	hasFinalized := h.tryFinalizeCertifiedBlock()
	if !hasFinalized {
		h.node.requestCertifiedBlock(h.now, source, getMinedBlockID(certificate))
	}
}

// tryFinalizeCertifiedBlock makes the block of latestCertificate final, and reports whether the final block has changed.
// It has no effect unless the node has accepted that block and the block extends the current final block.
func (h *hybridVoter) tryFinalizeCertifiedBlock() (hasFinalized bool) {
	view := &h.node.view
	if h.latestCertificate.Height <= view.Final().Height {
		return false
	}
	block := h.node.findAcceptedBlock(getMinedBlockID(&h.latestCertificate))
	if block == nil || block.Height != h.latestCertificate.Height {
		return false
	}

	hasFinalized = view.Finalize(block)
	if hasFinalized {
		h.hasUnhandledFinalization = true
	}
	return hasFinalized
}

// deliverDecisionToReplica passes latestCertificate to the replica, if the node has one. It calls the wrapped Voter directly,
// so the decision does not count as a received message in the validator's modeled load.
func (h *hybridVoter) deliverDecisionToReplica() {
	if h.replica != nil {
		h.replica.Voter.Receive(h.certificateSource, &pbft.Decision{Certificate: h.latestCertificate})
	}
}
