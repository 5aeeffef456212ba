package deployment

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/trace"
)

// proposal is a set of parameters on which miners vote.
type proposal struct {
	// number counts the proposals from 1. It is 0 if there is no proposal.
	number int
	// height is that of the round that created the proposal.
	height int
	params defenseagent.Params
}

// proposalStage is the progress of the latest proposal.
type proposalStage int

const (
	// stageIdle means that no proposal is in progress.
	stageIdle proposalStage = iota
	// stageShadow is the period in which the proposal is evaluated but not enforced.
	stageShadow
	// stageVoting consists of the confirmation depth, noticeBlocks, and then the blocks whose votes count.
	stageVoting
	// stageGrace is the period from a successful vote to the activation.
	stageGrace
)

const (
	// noticeBlocks is the time, in addition to the confirmation depth, that a ballot has to reach the miners before their votes count.
	noticeBlocks = 6
	// minShadowKnownHonestBlocks is the number of known-honest blocks that a shadow period needs to have a false positive rate.
	minShadowKnownHonestBlocks = 1
)

// advanceProposalAfterRound makes the transitions that depend on the evaluation of round: into and out of stageShadow.
func (g *governor) advanceProposalAfterRound(live *defenseagent.Defense, round *defenseagent.Round) {
	switch g.stage {
	case stageIdle:
		g.createProposalIfDue(live, round.Height)
	case stageShadow:
		g.shadowEngine.EvaluateRound(round)
		if round.Height >= g.stageEndHeight {
			g.openVote(round.Height)
		}
	}
}

// advanceProposalAtBlock makes the transitions that can occur at any height: out of stageVoting and out of stageGrace.
func (g *governor) advanceProposalAtBlock(live *defenseagent.Defense, height int) {
	if height != g.stageEndHeight {
		return
	}
	switch g.stage {
	case stageVoting:
		g.closeVote(live, height)
	case stageGrace:
		g.activateProposal(live, height)
	}
}

// createProposalIfDue proposes the advisory engine's parameters, limited to one day's drift from those of live.
// It does nothing if the previous proposal is too recent, the parameters are equal, or the proposal would violate a bound.
func (g *governor) createProposalIfDue(live *defenseagent.Defense, height int) {
	rules := &g.config.Governance
	shadowBlocks := int(rules.ShadowPeriod.Blocks)

	// The first proposal is delayed by one shadow period, so that the advisor has observations to base it on.
	earliestHeight := shadowBlocks
	if g.latestProposal.number > 0 {
		earliestHeight = g.latestProposal.height + int(rules.MinProposalInterval.Blocks)
	}
	advisedParams := g.advisoryEngine.Params()
	if height < earliestHeight || advisedParams == live.Params() {
		return
	}
	params := advisedParams.ClampToDailyDrift(live.Params())
	if !live.PermitsParams(params) {
		return
	}

	g.latestProposal = proposal{number: g.latestProposal.number + 1, height: height, params: params}
	g.stage = stageShadow
	g.stageEndHeight = height + shadowBlocks

	// The shadow engine starts from the live defense's flags, as the proposal would if it were activated.
	g.shadowEngine = live.Fork()
	g.shadowEngine.SetParams(params)
	g.recordEvent(height, g.latestProposal, trace.GovernanceEvent{Kind: trace.GovernanceProposed})
}

// openVote ends the shadow period at height, and records its false positive rate.
func (g *governor) openVote(height int) {
	fpr, penalizedShare := g.shadowEngine.ComputePenalizedSharesAbove(g.latestProposal.height, minShadowKnownHonestBlocks)
	g.shadowFPR = fpr
	g.shadowEngine = defenseagent.PenaltyEngine{}

	g.stage = stageVoting
	g.stageEndHeight = height + g.config.Confirmations + noticeBlocks + int(g.config.Governance.VotingPeriod.Blocks)
	g.recordEvent(height, g.latestProposal, trace.GovernanceEvent{
		Kind:           trace.GovernanceShadowed,
		FPR:            trace.FiniteOrNil(fpr),
		PenalizedShare: trace.FiniteOrNil(penalizedShare),
	})
}

// closeVote ends the voting period at height. The proposal passes if more than half of the period's blocks approve it.
func (g *governor) closeVote(live *defenseagent.Defense, height int) {
	rules := &g.config.Governance
	blockCount := int(rules.VotingPeriod.Blocks)
	voteCount := countVotes(live.Blocks(), chain.Approve, height, blockCount)

	event := trace.GovernanceEvent{VoteCount: int64(voteCount), BlockCount: int64(blockCount)}
	if 2*voteCount > blockCount {
		event.Kind = trace.GovernancePassed
		g.stage = stageGrace
		g.stageEndHeight = height + int(rules.GracePeriod.Blocks)
	} else {
		event.Kind = trace.GovernanceRejected
		g.stage = stageIdle
	}
	g.recordEvent(height, g.latestProposal, event)
}

// activateProposal ends the grace period at height, and applies the proposal to live. That also ends an alarm on an earlier proposal.
func (g *governor) activateProposal(live *defenseagent.Defense, height int) {
	g.stage = stageIdle
	g.activation = activation{proposal: g.latestProposal, height: height, previousParams: live.Params()}
	g.applyParams(live, height, g.latestProposal, trace.GovernanceEvent{Kind: trace.GovernanceActivated})
}
