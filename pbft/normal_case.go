package pbft

// This file implements the normal-case protocol: proposal, verdicts, commits and decision.

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// proposeBlock broadcasts the proposal of the current round. After view 0, it does nothing until it has the view changes of
// a quorum, and it proposes the block of the highest prepared certificate among them, if there is one.
func (r *Replica) proposeBlock() {
	proposal := &Proposal{Round: r.round}
	if proposal.View > 0 {
		proposal.Claims, proposal.Prepared = r.collectClaims(proposal.View)
		if len(proposal.Claims) != r.committee.Quorum {
			return
		}
	}

	if proposal.Prepared != nil {
		proposal.Block = proposal.Prepared.Block
	} else {
		proposal.Block = r.ledger.Candidate(proposal.Round, Draft{Flawed: r.hasInvalidProposal(proposal.Round)})
	}
	proposal.Content = r.Blocks.FindBlock(proposal.Block)
	if proposal.Content == nil && proposal.Prepared != nil {
		proposal.Content = proposal.Prepared.Content // the validators that prepared the block have its body
	}
	proposal.Signature = r.Sign(NewStatement(Propose, proposal.Round, proposal.Block))

	r.lastSent.Proposal = proposal
	r.nextBodyResendTime = r.Host.Now() + r.BlockDelay
	r.broadcastMessage(proposal)
}

// handleProposal verifies proposal, enters its view unless the replica has passed it, and votes on it.
func (r *Replica) handleProposal(sender units.Node, proposal *Proposal) (isValid bool) {
	if !proposal.isValidRound() {
		return false
	}

	// The proposer of a later height may depend on reconfigurations that are not yet committed,
	// and the proposer of a height that the replica skipped depends on a committee that it does not know.
	if proposal.Height > r.round.Height {
		return r.bufferFutureMessage(sender, proposal, proposal.Height)
	}
	if proposal.Height < r.catchUpHeight {
		return true
	}
	if sender != r.CommitteeAt(proposal.Height).Proposer(proposal.Round) {
		return false
	}

	r.checkProposalEquivocation(proposal.Round, proposal.Block, proposal.Signature)

	// A proposal of a round that the replica has voted in is needed only to restore latestProposal after a crash.
	if r.votedRounds.containsRound(proposal.Round) && (proposal.Height < r.round.Height || r.latestProposal != nil) {
		return true
	}

	statement := NewStatement(Propose, proposal.Round, proposal.Block)
	if !r.verifyAndCountSignature(sender, statement, proposal.Signature) {
		return false
	}
	if !r.verifyNewViewProof(proposal) {
		return false
	}

	if proposal.Height == r.round.Height && proposal.View >= r.round.View {
		if r.latestProposal == nil || r.latestProposal.View < proposal.View {
			r.latestProposal = proposal
		}
		r.enterView(proposal.View)
	}
	r.voteOnProposal(proposal)
	r.retryPendingDecision(sender, proposal)
	return true
}

// voteOnProposal broadcasts the replica's only verdict for the round of proposal, even if that round has ended.
// A late accept is safe, because a view change rules out only commits in earlier views.
func (r *Replica) voteOnProposal(proposal *Proposal) {
	if proposal.Content.hasID(proposal.Block) {
		r.Blocks.AddBlock(proposal.Content)
	}
	if r.votedRounds.containsRound(proposal.Round) || !r.canVoteAt(proposal.Height) {
		return
	}

	// A block with a prepared certificate has been accepted by a quorum, and is not validated again.
	isValid, accepts := true, true
	if proposal.Prepared == nil {
		proposer := r.CommitteeAt(proposal.Height).Proposer(proposal.Round)
		validationResult := r.ledger.Judge(proposal.Height, proposal.Block, proposer)
		if validationResult == Unknown {
			if r.pendingProposal == nil || r.pendingProposal.Before(proposal.Round) {
				r.pendingProposal = proposal
			}
			return
		}

		// A verdict error inverts the verdict, but never causes an Unfit block to be accepted.
		isValid = validationResult == Valid
		accepts = validationResult != Unfit && isValid != r.HasVerdictError(r.Self, proposal.Round)
	}
	if r.Lie != nil {
		honestAccepts := accepts
		accepts = r.Lie(proposal, isValid, honestAccepts)
		if accepts != honestAccepts && accepts != isValid {
			r.Host.Emit(trace.NewLieLabel(r.Host.Now(), r.Self, proposal.Subject(), proposal.Height, proposal.View))
		}
	}
	r.broadcastVerdict(proposal, accepts)
}

// broadcastVerdict signs, records and broadcasts an accept or a reject of proposal.
func (r *Replica) broadcastVerdict(proposal *Proposal, accepts bool) {
	step := Reject
	if accepts {
		step = Accept
	}
	verdict := NewVote(r.Sign, r.Self, step, proposal.Round, proposal.Block)
	verdict.Offer = proposal.Signature
	verdict.Content = proposal.Content.WithoutBody()
	if proposal.Prepared != nil {
		verdict.Content = proposal.Prepared.Content
	}

	r.votedRounds.addRound(proposal.Round)
	if proposal.Height == r.round.Height && (r.lastSent.Verdict == nil || r.lastSent.Verdict.View < proposal.View) {
		r.lastSent.Verdict = verdict
	}
	r.broadcastMessage(verdict)
}

// handleVote verifies and counts vote, and acts on the threshold that the vote reaches, if any.
func (r *Replica) handleVote(sender units.Node, vote *Vote) (isValid bool) {
	maxDissentCount := len(r.futureMessages) // one for each member of the initial committee
	if vote.Node != sender || !vote.Step.isVote() || !vote.isValidRound() || len(vote.Dissent) > maxDissentCount {
		return false
	}
	if vote.Height < r.round.Height {
		return true
	}
	if vote.Height > r.round.Height {
		return r.bufferFutureMessage(sender, vote, vote.Height)
	}
	memberIndex := r.committee.FindMemberIndex(sender)
	if memberIndex == notMember {
		return false
	}

	tally := r.selectTally(vote.Step)
	if previousVote := tally.voteByMember[memberIndex]; previousVote != nil {
		isStale := vote.View < previousVote.View
		isDuplicate := vote.View == previousVote.View && r.Defect != defect.CountDuplicateVotes
		if isStale || isDuplicate {
			r.checkBallotEquivocation(vote.Round, &vote.Ballot)
			return true
		}
	}
	if vote.Step != Reject && !vote.Content.hasID(vote.Block) {
		return false
	}
	if !r.verifyAndCountSignature(sender, NewStatement(vote.Step, vote.Round, vote.Block), vote.Signature) {
		return false
	}

	if vote.Offer != "" {
		r.checkProposalEquivocation(vote.Round, vote.Block, vote.Offer)
	}
	for i := range vote.Dissent {
		r.checkBallotEquivocation(vote.Round, &vote.Dissent[i])
	}

	matchingCount := tally.addVote(memberIndex, vote)
	switch {
	case vote.Step == Accept && matchingCount == r.committee.Quorum:
		r.handleAcceptQuorum(vote)
	case vote.Step == Commit && matchingCount == r.committee.Quorum:
		certificate, _ := tally.buildCertificate(vote, matchingCount)
		r.applyDecision(sender, &Decision{Certificate: certificate})
	case vote.Step == Reject && matchingCount == r.committee.RejectThreshold():
		r.Host.Emit(&trace.RoundReport{At: r.Host.Now(), Node: r.Self, Height: vote.Height, View: vote.View, Rejected: true})
		r.requestViewChange(vote.View+1, Rejected)
	}
	return true
}

// selectTally returns the tally that counts the votes of step.
func (r *Replica) selectTally(step Step) *voteTally {
	if step == Commit {
		return &r.commits
	}
	return &r.verdicts
}

// handleAcceptQuorum forms the prepared certificate that lastAccept completes, and broadcasts a commit for its block,
// whatever this replica's own verdict was. It does nothing if the replica has left that view or has already prepared in it.
func (r *Replica) handleAcceptQuorum(lastAccept *Vote) {
	if lastAccept.View < r.round.View || lastAccept.View <= r.prepared.getView() || !r.canVoteAt(lastAccept.Height) {
		return
	}

	certificate, dissent := r.verdicts.buildCertificate(lastAccept, r.committee.Quorum)
	r.prepared = &certificate
	commit := NewVote(r.Sign, r.Self, Commit, lastAccept.Round, lastAccept.Block)
	commit.Content = lastAccept.Content
	commit.Dissent = dissent
	r.lastSent.Commit = commit

	r.enterView(lastAccept.View)
	r.broadcastMessage(commit)
}

// applyDecision commits all heights up to that of decision, and starts the next one. decision must have a valid commit
// certificate for the current height or a later one. If the ledger cannot finalize the blocks, the height stays the same.
func (r *Replica) applyDecision(sender units.Node, decision *Decision) {
	blockName := decision.Block.String()
	signers := make([]units.Node, len(decision.Signers))
	for i, signer := range decision.Signers {
		signers[i] = signer.Node
	}
	r.Host.Emit(&trace.CertificateReport{
		At:      r.Host.Now(),
		Node:    r.Self,
		Height:  decision.Height,
		View:    decision.View,
		Block:   blockName,
		Signers: signers,
	})

	finalizedBlocks := r.ledger.Settle(r.round.Height, decision, sender)
	if len(finalizedBlocks) == 0 {
		r.deferDecision(decision)
		return
	}

	r.emitAncestorCommits(finalizedBlocks[:len(finalizedBlocks)-1])
	r.Host.Emit(&trace.Commit{At: r.Host.Now(), Node: r.Self, Height: decision.Height, Block: blockName, View: decision.View})
	r.blockPeriodEnd = r.Host.Now() + r.BlockPeriod
	r.startHeight(decision.Height + 1)
}

// emitAncestorCommits records the commits of ancestors, which start at the current height and were finalized by the
// certificate of a descendant. Their own views are unknown.
func (r *Replica) emitAncestorCommits(ancestors []chain.ID) {
	for i, block := range ancestors {
		height := r.round.Height + int64(i)
		r.Host.Emit(&trace.Commit{At: r.Host.Now(), Node: r.Self, Height: height, Block: block.String(), View: trace.NoView})
	}
}
