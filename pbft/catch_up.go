package pbft

// This file implements recovery from reordered and lost messages: buffering, and catch-up by decisions.

import (
	"slices"

	"github.com/wavetank/wavetank/units"
)

// maxFutureMessagesPerPeer is how many messages for later heights a replica buffers for each peer.
// It is what a peer sends in about five heights.
const maxFutureMessagesPerPeer = 12

// bufferFutureMessage stores message, which is for the later height, until the replica reaches that height. It returns false
// if sender is not a validator or message is too large to be valid.
//
// A full buffer evicts the sender's oldest message, so that a replica that catches up from far behind has the current
// messages and can vote immediately.
func (r *Replica) bufferFutureMessage(sender units.Node, message Message, height int64) (isValid bool) {
	memberIndex := r.InitialCommittee.FindMemberIndex(sender)
	if memberIndex == notMember || computeSizeWithoutBody(message) > r.computeMaxBufferedMessageSize() {
		return false
	}

	buffer := r.futureMessages[memberIndex]
	if len(buffer) == maxFutureMessagesPerPeer {
		buffer = slices.Delete(buffer, 0, 1)
	}
	r.futureMessages[memberIndex] = append(buffer, message)

	// A peer that is one height ahead is normal jitter. Two or more heights indicate that messages were lost.
	if height-r.round.Height >= 2 && r.Host.Now() >= r.nextDecisionRequestTime {
		r.requestDecision(sender)
	}
	return true
}

// computeSizeWithoutBody returns the modeled size of a buffered message, apart from the transactions of a proposal.
func computeSizeWithoutBody(message Message) int {
	if proposal, ok := message.(*Proposal); ok {
		return proposal.Size() - proposal.Content.getBodySize()
	}
	return message.Size()
}

// computeMaxBufferedMessageSize returns a result of computeSizeWithoutBody that no valid proposal, vote or view change exceeds:
// twice that of a message with a claim and an endorsement from every validator.
func (r *Replica) computeMaxBufferedMessageSize() int {
	validatorCount := len(r.InitialCommittee.Members)
	return 2 * (messageHeaderBytes + blockIDBytes + validatorCount*(claimBytes+endorsementBytes))
}

// replayFutureMessages handles and removes the buffered messages up to the current height. It stops if they commit that height.
func (r *Replica) replayFutureMessages() {
	for memberIndex, sender := range r.InitialCommittee.Members {
		for i := 0; i < len(r.futureMessages[memberIndex]) && !r.isNewHeight; {
			message := r.futureMessages[memberIndex][i]
			if getMessageHeight(message) > r.round.Height {
				i++
				continue
			}

			r.futureMessages[memberIndex] = slices.Delete(r.futureMessages[memberIndex], i, i+1)
			r.handleMessage(sender, message)
		}
	}
}

// getMessageHeight returns the height of a buffered message, which is a vote, a proposal or a view change.
func getMessageHeight(message Message) int64 {
	switch message := message.(type) {
	case *Vote:
		return message.Height
	case *Proposal:
		return message.Height
	}
	return message.(*ViewChange).Height
}

// requestDecision sends peer an empty Resend, to which it replies with a decision if it has committed the current height.
func (r *Replica) requestDecision(peer units.Node) {
	r.nextDecisionRequestTime = r.Host.Now() + r.ResendInterval()
	r.Host.Send(peer, &Resend{Height: r.round.Height})
}

// handleResend replies with a decision if the sender is at a height that is committed here. Otherwise it handles each part of resend.
func (r *Replica) handleResend(sender units.Node, resend *Resend) (isValid bool) {
	if resend.Height < 1 || !r.InitialCommittee.hasMember(sender) {
		return false
	}
	if resend.Height < r.round.Height {
		// With a quorum of bodies, the reply takes no longer to send than a proposal does, and the peer still gains on the committee.
		r.Host.Send(sender, r.ledger.Recall(resend.Height).limitBodies(resend.BodyHeight, r.committee.Quorum))
		return true
	}

	for _, part := range resend.Parts() {
		r.handleMessage(sender, part)
	}
	r.resendToLaggingPeer(sender, resend)
	return true
}

// handleDecision verifies and applies decision. sender may be any node, because a certificate proves its own validity.
func (r *Replica) handleDecision(sender units.Node, decision *Decision) (isValid bool) {
	if decision.Height < r.round.Height {
		return decision.isValidRound()
	}
	if !r.verifyAndCountCertificate(&decision.Certificate, Commit) {
		return false
	}

	r.checkCertificateEquivocation(&decision.Certificate, Commit)
	r.applyDecision(sender, decision)

	isCommitted := decision.Height < r.round.Height
	if !isCommitted {
		r.requestMissingBodies(sender, decision)
	} else if decision.More {
		r.requestDecision(sender)
	}
	return true
}

// requestMissingBodies requests from peer the transactions that the replica lacks to apply decision, if there are any. Many peers
// may send the same decision, so it repeats a request only once the reply has had time to arrive. An earlier request would fill
// the replica's downlink with duplicates, and it would never catch up.
func (r *Replica) requestMissingBodies(peer units.Node, decision *Decision) {
	height := decision.findMissingBody(r.round.Height, &r.Blocks)
	if height == 0 || (height == r.requestedBodyHeight && r.Host.Now() < r.nextBodyRequestTime) {
		return
	}
	r.requestedBodyHeight = height
	bodyCount := min(decision.Height-height+1, int64(r.committee.Quorum))
	r.nextBodyRequestTime = r.Host.Now() + r.ResendInterval() + units.Time(bodyCount)*r.BatchTransferTime
	r.Host.Send(peer, &Resend{Height: r.round.Height, BodyHeight: height})
}

// deferDecision keeps decision if only the body of the current height is missing, since its proposal may still be in flight.
func (r *Replica) deferDecision(decision *Decision) {
	if decision.Height == r.round.Height && decision.findMissingBody(r.round.Height, &r.Blocks) != 0 {
		r.pendingDecision = decision
	}
}

// retryPendingDecision applies the pending decision if proposal, from sender, is of its block.
func (r *Replica) retryPendingDecision(sender units.Node, proposal *Proposal) {
	if decision := r.pendingDecision; decision != nil && decision.Block == proposal.Block {
		r.applyDecision(sender, decision)
	}
}
