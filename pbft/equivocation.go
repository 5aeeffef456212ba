package pbft

// This file detects equivocation: two conflicting statements that one validator signed in one round.

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/trace"
)

// checkProposalEquivocation reports the proposer of round if block differs from the proposal that the replica has for that round.
// signature is the proposer's unverified signature on block, from a proposal or from the Offer of a verdict.
func (r *Replica) checkProposalEquivocation(round Round, block chain.ID, signature Signature) {
	proposal := r.latestProposal
	if proposal == nil || proposal.Round != round || proposal.Block == block {
		return
	}

	proposer := r.committee.Proposer(round)
	storedBallot := Ballot{Step: Propose, Node: proposer, Block: proposal.Block, Signature: proposal.Signature}
	conflictingBallot := Ballot{Step: Propose, Node: proposer, Block: block, Signature: signature}
	r.reportEquivocation(round, &storedBallot, &conflictingBallot)
}

// checkBallotEquivocation reports the signer of ballot if it conflicts with the vote that the signer sent to this replica
// in round. ballot may be unverified, and may have been relayed by any peer.
func (r *Replica) checkBallotEquivocation(round Round, ballot *Ballot) {
	memberIndex := r.committee.FindMemberIndex(ballot.Node)
	if memberIndex == notMember || !ballot.Step.isVote() {
		return
	}

	storedVote := r.selectTally(ballot.Step).voteByMember[memberIndex]
	if storedVote == nil || storedVote.Round != round {
		return
	}
	if storedVote.Step != ballot.Step || storedVote.Block != ballot.Block {
		r.reportEquivocation(round, &storedVote.Ballot, ballot)
	}
}

// checkCertificateEquivocation calls checkBallotEquivocation for each signature of certificate, which certifies step.
func (r *Replica) checkCertificateEquivocation(certificate *Certificate, step Step) {
	for _, signer := range certificate.Signers {
		ballot := Ballot{Step: step, Node: signer.Node, Block: certificate.Block, Signature: signer.Signature}
		r.checkBallotEquivocation(certificate.Round, &ballot)
	}
}

// reportEquivocation emits a proof of equivocation if the signature of conflicting is valid. The signature of stored was
// verified when it was received. It emits at most one proof for each validator and view.
func (r *Replica) reportEquivocation(round Round, stored, conflicting *Ballot) {
	if r.nextEquivocationViews == nil {
		r.nextEquivocationViews = make([]int64, len(r.committee.Members))
	}
	memberIndex := r.committee.FindMemberIndex(stored.Node)
	if round.View < r.nextEquivocationViews[memberIndex] {
		return
	}
	if !r.verifyAndCountSignature(stored.Node, NewStatement(conflicting.Step, round, conflicting.Block), conflicting.Signature) {
		return
	}

	r.nextEquivocationViews[memberIndex] = round.View + 1
	r.Host.Emit(&trace.ProofReport{Proof: trace.EquivocationProof{
		At:          r.Host.Now(),
		Node:        stored.Node,
		Witness:     r.Self,
		Height:      round.Height,
		View:        round.View,
		First:       stored.Step.String(),
		FirstBlock:  stored.Block.String(),
		Second:      conflicting.Step.String(),
		SecondBlock: conflicting.Block.String(),
	}})
}
