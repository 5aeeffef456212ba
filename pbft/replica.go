package pbft

import (
	"github.com/wavetank/wavetank/internal/sign"
	"github.com/wavetank/wavetank/units"
)

// Replica is the [Voter] of an honest validator.
type Replica struct {
	Setup
	ledger Ledger

	// Durable state, which a real replica would write to disk before it sends a message.
	// It survives a crash, so that the replica never equivocates.

	// round is the round that the replica is in, or that it has requested with a view change.
	round Round
	// committee is the committee of round.Height.
	committee *Committee
	// isViewActive reports whether a quorum has reached round. Until then the round's timeout does not start.
	isViewActive bool
	// prepared is the prepared certificate of the highest view that the replica has formed at this height, or nil.
	prepared *Certificate
	// lastSent contains the latest message of each type that the replica has sent at this height.
	lastSent    Resend
	votedRounds votedRounds
	// blockPeriodEnd is Config.BlockPeriod after the last commit, or 0 at height 1.
	blockPeriodEnd units.Time

	// Volatile state, which a crash loses.

	verdicts, commits voteTally
	// viewChanges is indexed by member index. It is nil until the first view change of the height arrives.
	viewChanges []viewChangeRecord
	// lastVerifiedCertificate is the prepared certificate that was most recently verified for a view change, or nil.
	lastVerifiedCertificate *Certificate
	// latestProposal is the proposal of the highest view that the replica has entered at this height, or nil.
	latestProposal *Proposal
	// pendingProposal is a proposal whose block the ledger is still fetching, or nil.
	pendingProposal *Proposal
	// pendingDecision is a decision of the current height whose block's body has not arrived, or nil.
	pendingDecision *Decision
	// futureMessages buffers messages for later heights. It is indexed by the sender's member index in the initial committee.
	futureMessages [][]Message
	// nextEquivocationViews is indexed by member index. Each entry is one more than the last view in which the replica reported
	// an equivocation by that member, or 0. The slice is nil until the first conflict of the height.
	nextEquivocationViews []int64
	// These are the expiry times of the timers, or units.Never while a timer is stopped.
	timeoutDeadline, resendDeadline, periodDeadline units.Time
	// backoffStartTime is the time at which the resend timer started, or at which the replica last made progress, if that is later.
	backoffStartTime units.Time
	// nextDecisionRequestTime is the earliest time at which a message for a later height triggers another request for a decision.
	nextDecisionRequestTime units.Time
	// requestedBodyHeight is the Resend.BodyHeight of the last request for transactions, which may be repeated at nextBodyRequestTime.
	requestedBodyHeight int64
	nextBodyRequestTime units.Time
	// nextBodyResendTime is the earliest time at which the replica sends the transactions of its proposal again.
	nextBodyResendTime units.Time
	// isNewHeight reports that a height has started and processNewHeights has yet to run for it.
	isNewHeight bool
}

// NewReplica returns a replica at height 1. It sends nothing until Start is called.
func NewReplica(setup Setup) *Replica {
	replica := &Replica{
		Setup:          setup,
		ledger:         setup.NewLedger(),
		futureMessages: make([][]Message, len(setup.InitialCommittee.Members)),
	}
	replica.startHeight(1)
	return replica
}

// NewHonestVoter is [NewReplica] with the signature that [NewTracingHost] takes.
func NewHonestVoter(setup Setup) Voter { return NewReplica(setup) }

// Round returns the round that the replica is in, or that it has requested with a view change.
func (r *Replica) Round() Round { return r.round }

// Start implements [Voter]. It discards the volatile state, and rebuilds what it can from the replica's own last messages.
func (r *Replica) Start() {
	r.resetHeightState()
	clear(r.futureMessages)
	r.pendingProposal = nil

	for _, message := range r.lastSent.Parts() {
		r.handleMessage(r.Self, message)
	}

	// After a crash the replica has probably fallen behind, and a Resend also requests a decision.
	isRestart := r.Host.Now() > 0
	if isRestart {
		r.resendLatestMessages()
	}
	r.processNewHeights()
}

// Receive implements [Voter].
func (r *Replica) Receive(sender units.Node, message Message) {
	r.handleMessage(sender, message)
	if r.isNewHeight { // This check avoids a call for most messages.
		r.processNewHeights()
	}
}

// Wake implements [Voter].
func (r *Replica) Wake() {
	if proposal := r.pendingProposal; proposal != nil {
		r.pendingProposal = nil
		r.voteOnProposal(proposal)
	}
	r.updateTimersAndPropose()
	r.processNewHeights()
}

// Deadline implements [Voter].
func (r *Replica) Deadline() units.Time {
	return min(r.timeoutDeadline, r.resendDeadline, r.periodDeadline)
}

// Tick implements [Voter].
func (r *Replica) Tick() {
	now := r.Host.Now()
	switch {
	case now >= r.periodDeadline:
		r.updateTimersAndPropose()
	case now >= r.timeoutDeadline:
		r.requestViewChange(r.round.View+1, TimedOut)
	case now >= r.resendDeadline:
		r.resendLatestMessages()
	}
	r.processNewHeights()
}

// startHeight moves the replica to view 0 of height.
func (r *Replica) startHeight(height int64) {
	r.round = Round{Height: height}
	r.committee = r.CommitteeAt(height)
	r.isViewActive = true
	r.prepared = nil
	r.lastSent = Resend{Height: height}
	r.Blocks.removeOldBlocks(height)
	r.resetHeightState()
}

// resetHeightState discards the volatile state that belongs to the current height, and stops the timers.
func (r *Replica) resetHeightState() {
	memberCount := len(r.committee.Members)
	r.verdicts.resetVotes(memberCount)
	r.commits.resetVotes(memberCount)
	r.viewChanges = nil
	r.lastVerifiedCertificate = nil
	r.latestProposal = nil
	r.pendingDecision = nil
	r.nextEquivocationViews = nil
	r.stopTimers()
	r.isNewHeight = true
}

func (r *Replica) stopTimers() {
	r.timeoutDeadline = units.Never
	r.resendDeadline = units.Never
	r.periodDeadline = units.Never
}

// processNewHeights starts the timers of a new height, proposes if necessary, and handles the messages buffered for the height.
// Those may commit it and start another. The function loops because recursion would grow the stack with the backlog.
func (r *Replica) processNewHeights() {
	for r.isNewHeight {
		r.isNewHeight = false
		r.updateTimersAndPropose()
		r.replayFutureMessages()
	}
}

// updateTimersAndPropose keeps the timers running while there is a block to decide on, and stops them otherwise.
// If this replica is the proposer of an active view and has not proposed in it, it also sends the proposal.
func (r *Replica) updateTimersAndPropose() {
	if r.prepared == nil && !r.ledger.Ready(r.round) {
		r.stopTimers()
		return
	}
	isWaiting := r.waitForBlockPeriod()
	if isWaiting {
		return
	}

	now := r.Host.Now()
	if r.resendDeadline == units.Never {
		r.startResendTimer()
	}
	if !r.isViewActive || !r.canVoteAt(r.round.Height) {
		return
	}
	if r.timeoutDeadline == units.Never {
		r.timeoutDeadline = now + r.ComputeRoundTimeout(r.round)
	}

	hasProposed := r.lastSent.Proposal != nil && r.lastSent.Proposal.View >= r.round.View
	if r.committee.Proposer(r.round) == r.Self && !hasProposed {
		r.proposeBlock()
	}
}

// canVoteAt reports whether the replica votes at height. A replica that was removed from the committee only follows the chain,
// and one that caught up across a reconfiguration does not know the committees of the heights that it skipped.
func (r *Replica) canVoteAt(height int64) bool {
	return height >= r.catchUpHeight && r.CommitteeAt(height).hasMember(r.Self)
}

// handleMessage passes message to the handler for its type, and counts it if it is invalid.
//
// Each handler returns false for a message that no honest peer could have sent. A handler does not fully validate a message
// that it has no use for, such as a duplicate, and returns true for it.
func (r *Replica) handleMessage(sender units.Node, message Message) {
	isValid := false
	switch message := message.(type) {
	case *Vote:
		isValid = r.handleVote(sender, message)
	case *Proposal:
		isValid = r.handleProposal(sender, message)
	case *ViewChange:
		isValid = r.handleViewChange(sender, message)
	case *Resend:
		isValid = r.handleResend(sender, message)
	case *Decision:
		isValid = r.handleDecision(sender, message)
	}

	if !isValid {
		r.Counters.InvalidMessageCount++
	}
}

// broadcastMessage sends a newly signed message to all other validators, and then handles it locally.
func (r *Replica) broadcastMessage(message Message) {
	r.Counters.SignedCount++
	r.resetBackoff()
	r.Host.Broadcast(message)
	r.handleMessage(r.Self, message)
}

// verifyAndCountSignature reports whether signature is node's signature of statement, and counts the verification.
func (r *Replica) verifyAndCountSignature(node units.Node, statement sign.Statement, signature Signature) bool {
	r.Counters.VerifiedCount++
	return r.Verifier.Verify(node, statement, signature)
}

// verifyAndCountCertificate is VerifyCertificate, and counts one verification for each signer.
func (r *Replica) verifyAndCountCertificate(certificate *Certificate, step Step) bool {
	r.Counters.VerifiedCount += int64(len(certificate.Signers))
	return r.VerifyCertificate(certificate, step)
}
