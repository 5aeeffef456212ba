package deployment

import (
	"math"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/trace"
)

const (
	// rollbackThresholdPercent is the share of the latest blocks that must vote for a rollback.
	rollbackThresholdPercent = 67
	// minRollbackVoteBlocks is the lower limit of the number of those blocks, which is otherwise a quarter of a window.
	minRollbackVoteBlocks = 12
	// minAlarmKnownHonestBlocks is the number of known-honest blocks from which a false positive rate can raise an alarm.
	minAlarmKnownHonestBlocks = 5
)

// activation records an activated proposal, for as long as a rollback can revert it.
type activation struct {
	proposal proposal
	height   int
	// previousParams are the parameters that a rollback restores.
	previousParams defenseagent.Params
	isAlarmRaised  bool
}

// updateAlarm raises or clears the alarm on the latest activation, after the round at height.
// Its two metrics are moving averages over the blocks since the activation, limited to the length of a shadow period.
func (g *governor) updateAlarm(live *defenseagent.Defense, height int) {
	if g.activation.proposal.number == 0 {
		return
	}
	rules := &g.config.Governance
	periodBlocks := int(rules.ShadowPeriod.Blocks)

	startHeight := max(height-periodBlocks, g.activation.height)
	fpr, penalizedShare := live.ComputePenalizedSharesAbove(startHeight, minAlarmKnownHonestBlocks)
	intervalGrowth := g.computeIntervalGrowth(live.Blocks(), height, periodBlocks)

	// Intervals are exponential, so the ratio of two means of n of them has a standard error of sqrt(2/n).
	twoStandardErrors := math.Sqrt(8 / float64(periodBlocks))
	// A metric that is NaN exceeds no limit.
	exceedsLimit := fpr > float64(rules.RollbackFPR) || intervalGrowth > float64(rules.RollbackIntervalGrowth)+twoStandardErrors
	if exceedsLimit == g.activation.isAlarmRaised {
		return
	}

	g.activation.isAlarmRaised = exceedsLimit
	kind := trace.GovernanceAlarmCleared
	if exceedsLimit {
		kind = trace.GovernanceAlarmRaised
	}
	g.recordEvent(height, g.activation.proposal, trace.GovernanceEvent{
		Kind:           kind,
		FPR:            trace.FiniteOrNil(fpr),
		PenalizedShare: trace.FiniteOrNil(penalizedShare),
		IntervalGrowth: trace.FiniteOrNil(intervalGrowth),
	})
}

// computeIntervalGrowth returns the relative increase in the duration of the periodBlocks blocks that end at height.
// The baseline is the duration of the same number of blocks before the activation, or their target duration if that is longer.
// The result is NaN until periodBlocks blocks have followed the activation.
func (g *governor) computeIntervalGrowth(blocks []*trace.Block, height, periodBlocks int) float64 {
	if height-periodBlocks < g.activation.height {
		return math.NaN()
	}
	computePeriodSeconds := func(endHeight int) float64 {
		return float64(blocks[endHeight-1].TimestampSeconds - blocks[endHeight-1-periodBlocks].TimestampSeconds)
	}

	targetSeconds := float64(periodBlocks) * g.config.BlockTime.Seconds()
	baselineSeconds := max(computePeriodSeconds(g.activation.height), targetSeconds)
	return computePeriodSeconds(height)/baselineSeconds - 1
}

// processRollbackVote reverts the latest activation if an alarm is raised and enough of the blocks that end at height vote for it.
// A rollback also withdraws the proposal that is in progress, if any.
func (g *governor) processRollbackVote(live *defenseagent.Defense, height int) {
	if !g.activation.isAlarmRaised {
		return
	}
	blockCount := max(g.config.WindowBlocks/4, minRollbackVoteBlocks)
	voteCount := countVotes(live.Blocks(), chain.RollBack, height, blockCount)
	if 100*voteCount < rollbackThresholdPercent*blockCount {
		return
	}

	// The event has the number of the reverted proposal, and the restored parameters.
	subject := g.activation.proposal
	subject.params = g.activation.previousParams
	event := trace.GovernanceEvent{Kind: trace.GovernanceRolledBack, VoteCount: int64(voteCount), BlockCount: int64(blockCount)}
	g.applyParams(live, height, subject, event)
	g.activation = activation{}

	if g.stage != stageIdle {
		g.recordEvent(height, g.latestProposal, trace.GovernanceEvent{Kind: trace.GovernanceWithdrawn})
		g.stage = stageIdle
	}
}
