package deployment

import (
	"math"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/controller"
	"github.com/wavetank/wavetank/trace"
)

// NewController returns the controller of c, which must be resolved. Under defense.govern, the result is a [defenseagent.Governor]
// that uses that controller as its advisor. stats may be nil: see [controller.NewWithStats].
func NewController(c *defenseagent.Config, stats *controller.QuantizationStats) defenseagent.Controller {
	configuredController := controller.NewWithStats(c, stats)
	if !c.Govern {
		return configuredController
	}
	return &governor{config: c, advisor: configuredController, advisoryEngine: *defenseagent.NewPenaltyEngine(c)}
}

// governor implements [defenseagent.Governor]. It changes the parameters of the live defense only by the votes in the chain's blocks,
// so its state is a function of the chain too.
//
// proposal.go contains the stages of a proposal, and rollback.go contains the alarm and the rollback.
type governor struct {
	config *defenseagent.Config

	// advisor sets the parameters of advisoryEngine.
	advisor        defenseagent.Controller
	advisoryEngine defenseagent.PenaltyEngine
	// shadowEngine evaluates rounds under the parameters of latestProposal. It is used only in stageShadow.
	shadowEngine defenseagent.PenaltyEngine
	// needsRestore is true in a clone that has not run a round. Its two engines are shallow copies, which must be restored first.
	needsRestore bool

	latestProposal proposal
	stage          proposalStage
	stageEndHeight int
	// shadowFPR is the false positive rate in the latest completed shadow period, or NaN if that had no known-honest block.
	shadowFPR float64

	// activation is the latest activation, or the zero value if there is none that a rollback can revert.
	activation activation

	// actionName and events are the output of the current round.
	actionName string
	events     []trace.GovernanceEvent
}

var _ defenseagent.Governor = (*governor)(nil)

// Clone implements [defenseagent.Controller]. Running a round on the clone invalidates g and all later clones,
// because their engines share memory.
func (g *governor) Clone() defenseagent.Controller {
	clone := *g
	clone.advisor = g.advisor.Clone()
	clone.needsRestore = true
	return &clone
}

// RunRound implements [defenseagent.Governor].
func (g *governor) RunRound(live *defenseagent.Defense, round *defenseagent.Round) (*defenseagent.RoundResult, error) {
	if g.needsRestore {
		g.advisoryEngine.RestoreSnapshot()
		g.shadowEngine.RestoreSnapshot()
		g.needsRestore = false
	}
	g.actionName = defenseagent.ActionKeep.String()
	g.events = nil

	// Votes are processed block by block before the evaluation, so a decision applies to the round of the block that makes it.
	for height := round.Height - len(round.Entries) + 1; height <= round.Height; height++ {
		g.processRollbackVote(live, height)
		g.advanceProposalAtBlock(live, height)
	}

	result, err := live.RunRound(round, g)
	if err != nil {
		return nil, err
	}

	err = g.runAdvisor(round)
	if err != nil {
		return nil, err
	}
	g.advanceProposalAfterRound(live, round)
	g.updateAlarm(live, round.Height)

	result.GovernanceEvents = g.events
	return result, nil
}

// SelectAction implements [defenseagent.Controller]. It keeps the parameters, since RunRound has already applied the votes.
func (g *governor) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	return defenseagent.ControlAction{Name: g.actionName, Params: observation.Params}, nil
}

// Ballot implements [defenseagent.Governor].
func (g *governor) Ballot() trace.Ballot {
	ballot := trace.Ballot{Alarm: g.activation.isAlarmRaised}
	// A proposal without a measured false positive rate is not on the ballot, so no miner approves it.
	if g.stage == stageVoting && !math.IsNaN(g.shadowFPR) {
		ballot.Open = true
		ballot.ShadowFPR = g.shadowFPR
	}
	return ballot
}

// runAdvisor runs round on the advisory engine, and records an event if the advisor changes that engine's parameters.
func (g *governor) runAdvisor(round *defenseagent.Round) error {
	result, err := g.advisoryEngine.RunRound(round, g.advisor)
	if err != nil {
		return err
	}
	if result.Action.Params != result.Observation.Params {
		advice := proposal{params: result.Action.Params}
		g.recordEvent(round.Height, advice, trace.GovernanceEvent{Kind: trace.GovernanceAdvised})
	}
	return nil
}

// applyParams sets the parameters of live to those of subject, and records event as the cause.
func (g *governor) applyParams(live *defenseagent.Defense, height int, subject proposal, event trace.GovernanceEvent) {
	live.OverrideParams(subject.params)
	g.actionName = event.Kind
	g.recordEvent(height, subject, event)
}

// recordEvent adds event to the output of the current round, with the number and the parameters of subject.
// decidedHeight is the height of the block that caused the event.
func (g *governor) recordEvent(decidedHeight int, subject proposal, event trace.GovernanceEvent) {
	event.DecidedHeight = int64(decidedHeight)
	event.ProposalNumber = int64(subject.number)
	event.Theta = subject.params.Theta
	event.Alpha = subject.params.Alpha
	event.Cooldown = int64(subject.params.CooldownBlocks)
	g.events = append(g.events, event)
}

// countVotes returns the number of blocks that signal vote, among the blockCount blocks that end at endHeight.
// blocks starts at height 1.
func countVotes(blocks []*trace.Block, vote chain.Vote, endHeight, blockCount int) (voteCount int) {
	for _, block := range blocks[max(endHeight-blockCount, 0):endHeight] {
		if chain.Vote(block.Vote)&vote != 0 {
			voteCount++
		}
	}
	return voteCount
}
