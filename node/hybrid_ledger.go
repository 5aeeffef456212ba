package node

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

// certificateGossipInterval is the number of heights between the commit certificates that validators gossip to all nodes.
// One certificate finalizes all the heights below it, and gossiping every certificate would double the traffic.
const certificateGossipInterval = 6

// Ready implements [pbft.Ledger]. A round is ready when the best chain's block at its height has enough confirmations.
// After a failed round between two branches of equal work, it also needs a new block that breaks the tie, because until
// then the votes of every round would split in the same way.
func (h *hybridVoter) Ready(round pbft.Round) bool {
	tip := h.node.view.Tip()
	confirmationCount := tip.Height + 1 - round.Height
	if confirmationCount < h.node.shared.Keyring.Confirmations {
		return false
	}
	if round.View == 0 {
		return true
	}
	isTied := h.findForkBlock(round.Height) != nil && h.tiedTip.Total == tip.Total
	return !isTied
}

// findForkBlock returns the block at height on the branch of tiedTip. It returns nil if there is none, if that block is on
// the best chain, or if the branch conflicts with the final block.
func (h *hybridVoter) findForkBlock(height int64) *chain.Block {
	view := &h.node.view
	if h.tiedTip == nil || !h.tiedTip.Extends(view.Final()) {
		return nil
	}
	block := h.tiedTip.Ancestor(height)
	if block == view.Tip().Ancestor(height) {
		return nil
	}
	return block
}

// Candidate implements [pbft.Ledger]. Every accepted block is valid, so for a flawed draft it returns a block without a mined one.
// It does the same if draft requests a conflicting block and the node has none.
func (h *hybridVoter) Candidate(round pbft.Round, draft pbft.Draft) chain.ID {
	block := h.node.view.Tip().Ancestor(round.Height)
	if draft.Rival {
		block = h.findForkBlock(round.Height)
	}

	header := h.rules.NewSyntheticHeader(round, pbft.Draft{Rival: draft.Rival, Flawed: true})
	if block != nil && !draft.Flawed {
		header = pbft.Header{Height: round.Height, MinedBlock: block.ID}
	}
	candidate := pbft.NewBlock(header, "")
	h.rules.Blocks.AddBlock(candidate)
	return candidate.ID()
}

// Judge implements [pbft.Ledger]. A proposed block is valid if its mined block is on the node's best chain.
func (h *hybridVoter) Judge(height int64, proposedID chain.ID, proposer units.Node) pbft.Judgement {
	header := h.rules.Blocks.FindBlock(proposedID).Header()
	blockID := header.MinedBlock
	if header.IsFlawed || header.Height != height || blockID == (chain.ID{}) {
		return pbft.Unfit
	}

	view := &h.node.view
	block := h.node.findAcceptedBlock(blockID)
	switch {
	case block == nil:
		h.scheduleBlockFetch(blockID, proposer)
		return pbft.Unknown
	case block.Height != height || block.Prev != view.Final().Ancestor(height-1):
		return pbft.Unfit
	case view.Tip().Extends(block):
		return pbft.Valid
	default:
		h.handleOffChainProposal(height, proposer)
		return pbft.Invalid
	}
}

// scheduleBlockFetch sets the timer after which the node requests a proposed block from its proposer. A proposal takes one
// hop, so it usually arrives before gossip delivers its block. An immediate request would transfer most blocks twice.
func (h *hybridVoter) scheduleBlockFetch(blockID chain.ID, proposer units.Node) {
	if h.awaitedBlockID == blockID {
		return
	}
	h.awaitedBlockID = blockID
	h.awaitedBlockProposer = proposer
	h.awaitedBlockFetchTime = h.now + h.node.shared.Keyring.ResendInterval()/2
}

// handleOffChainProposal records a proposal whose block is not on the node's best chain. One such proposal at a height is
// usually caused by an ordinary tie. A second suggests that the node lost the announcements of some blocks, which it would
// discover by gossip only once they have a new child. So it requests the proposer's best chain.
func (h *hybridVoter) handleOffChainProposal(height int64, proposer units.Node) {
	proposal := proposalKey{height: height, proposer: proposer, receiptTime: h.now}
	isRepeatedAtHeight := h.lastOffChainProposal.height == height && h.lastOffChainProposal != proposal
	if isRepeatedAtHeight && proposer != h.node.id {
		h.node.env.Send(proposer, h.node.newTipRequest())
	}
	h.lastOffChainProposal = proposal
}

// Settle implements [pbft.Ledger].
func (h *hybridVoter) Settle(nextHeight int64, decision *pbft.Decision, from units.Node) []chain.ID {
	h.applyCertificate(&decision.Certificate, from)
	block := h.node.view.Final().Ancestor(decision.Height)
	if block == nil || block.ID != getMinedBlockID(&decision.Certificate) {
		return nil
	}

	// A decision can settle several heights. It is gossiped if one of them is a multiple of the interval.
	if decision.Height/certificateGossipInterval > (nextHeight-1)/certificateGossipInterval {
		h.node.env.Publish(h.node.shared.Keyring.NewFinality(decision.Certificate))
	}

	h.finalizedIDs = h.finalizedIDs[:0]
	for block.Height >= nextHeight {
		h.finalizedIDs = append(h.finalizedIDs, block.ID)
		block = block.Prev
	}
	slices.Reverse(h.finalizedIDs)
	return h.finalizedIDs
}

// Recall implements [pbft.Ledger]. The decision contains only the latest certificate, because the peer obtains the blocks
// through the block protocol.
func (h *hybridVoter) Recall(int64) *pbft.Decision {
	return &pbft.Decision{Certificate: h.latestCertificate}
}

// getMinedBlockID returns the ID of the mined block that a verified certificate makes final. If the certified block names none,
// which takes more than f faulty validators, it returns the certified ID, which no mined block has.
func getMinedBlockID(certificate *pbft.Certificate) chain.ID {
	return cmp.Or(certificate.Content.Header().MinedBlock, certificate.Block)
}
