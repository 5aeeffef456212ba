package adversary

import (
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("equivocate",
		"Sends conflicting messages to the two halves of the other validators: two blocks as proposer, and two verdicts as voter.",
		func() Config { return &Equivocate{AttackRole: roleBoth} })
}

// Equivocate configures a validator that signs conflicting messages. With the role both, its nodes also send each half of
// the other validators an accept and a commit for the block that they proposed to that half. This forks the chain if the
// adversary's nodes and one half together are a quorum.
type Equivocate struct {
	Base `yaml:",inline"`
	Role `yaml:",inline"`
}

// Vote implements [Voter].
func (c *Equivocate) Vote(nodeContext Seat, honest node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		partition := newValidatorPartition(nodeContext, &c.Base, setup.InitialCommittee.Members)
		setup, ledger := shareLedger(setup)
		e := &equivocator{config: c, setup: setup, partition: partition, ledger: ledger}
		return honest(interceptSends(setup, &c.Base, unpackResends(e.handleSend)))
	}
}

// equivocator replaces the outgoing proposals and votes of one node of an [Equivocate] adversary with conflicting pairs.
type equivocator struct {
	config    *Equivocate
	setup     pbft.Setup
	partition *validatorPartition
	ledger    pbft.Ledger
}

// handleSend is the sendFunc that receives the honest replica's messages.
func (e *equivocator) handleSend(recipient units.Node, message pbft.Message) {
	switch message := message.(type) {
	case *pbft.Proposal:
		if e.config.attacksAsProposer() {
			e.sendConflictingProposals(recipient, message)
			return
		}
	case *pbft.Vote:
		if e.config.attacksAsVoter() {
			e.handleVote(recipient, message)
			return
		}
	}
	sendOrBroadcast(e.setup.Host, recipient, message)
}

// sendConflictingProposals sends proposal to one side, and a proposal of a different block to the other. If a prepared
// certificate constrains the round's block, the second proposal violates it, and succeeds only if receivers omit that check.
func (e *equivocator) sendConflictingProposals(recipient units.Node, proposal *pbft.Proposal) {
	round := proposal.Round
	conflictingBlock := e.ledger.Candidate(round, pbft.Draft{Rival: true})
	conflictingProposal := &pbft.Proposal{
		Round:     round,
		Block:     conflictingBlock,
		Signature: e.setup.Sign(pbft.NewStatement(pbft.Propose, round, conflictingBlock)),
		Claims:    proposal.Claims,
	}
	e.sendBySide(recipient, round, proposal, conflictingProposal)
}

// handleVote sends what replaces one of the honest replica's verdicts or commits.
func (e *equivocator) handleVote(recipient units.Node, vote *pbft.Vote) {
	hasTwoProposals := e.config.attacksAsProposer() && e.isOwnRound(vote.Round)
	isCommit := vote.Step == pbft.Commit
	switch {
	case hasTwoProposals && isCommit:
		// The commits were already sent in place of the verdict.
	case hasTwoProposals:
		e.sendVotesForBothBlocks(recipient, vote)
	case isCommit:
		sendOrBroadcast(e.setup.Host, recipient, vote)
	default:
		e.sendOppositeVerdicts(recipient, vote)
	}
}

// isOwnRound reports whether the proposer of round is one of the adversary's nodes.
func (e *equivocator) isOwnRound(round pbft.Round) bool {
	return e.config.Nodes.Contains(e.setup.CommitteeAt(round.Height).Proposer(round))
}

// sendVotesForBothBlocks sends each side an accept and a commit for the block that the adversary proposed to that side.
func (e *equivocator) sendVotesForBothBlocks(recipient units.Node, verdict *pbft.Vote) {
	round := verdict.Round
	conflictingBlock := e.ledger.Candidate(round, pbft.Draft{Rival: true})
	for _, step := range []pbft.Step{pbft.Accept, pbft.Commit} {
		vote := pbft.NewVote(e.setup.Sign, e.setup.Self, step, round, verdict.Block)
		conflictingVote := pbft.NewVote(e.setup.Sign, e.setup.Self, step, round, conflictingBlock)
		e.sendBySide(recipient, round, vote, conflictingVote)
	}
}

// sendOppositeVerdicts sends verdict to one side, and the opposite verdict on the same block to the other.
func (e *equivocator) sendOppositeVerdicts(recipient units.Node, verdict *pbft.Vote) {
	oppositeStep := pbft.Accept
	if verdict.Step == pbft.Accept {
		oppositeStep = pbft.Reject
	}
	oppositeVerdict := pbft.NewVote(e.setup.Sign, e.setup.Self, oppositeStep, verdict.Round, verdict.Block)
	e.sendBySide(recipient, verdict.Round, verdict, oppositeVerdict)
}

// sendBySide sends conflicting to the recipients on the second side of round's partition, and original to all other recipients.
func (e *equivocator) sendBySide(recipient units.Node, round pbft.Round, original, conflicting pbft.Message) {
	rotation := round.Height + round.View
	e.partition.forEachRecipient(recipient, rotation, func(peer units.Node, side partitionSide) {
		if side == secondSide {
			e.setup.Host.Send(peer, conflicting)
		} else {
			e.setup.Host.Send(peer, original)
		}
	})
}
