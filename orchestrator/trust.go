package orchestrator

import (
	"fmt"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/rounds"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
	"github.com/wavetank/wavetank/units"
)

// maxUnnotedRoundLag is the number of rounds by which a governing agent may lag without a note. It is over twice the number that
// fit into the default timeout.
const maxUnnotedRoundLag = 20

var trustTables = listTables(&trace.TrustScore{})

// newTrustComponent returns the trust agent and its scorer, or only their table if the scenario has no trust model.
func newTrustComponent(env *componentEnv) (component, error) {
	s := env.scenario
	if !s.Trust.IsEnabled() {
		return component{tables: trustTables}, nil
	}

	agent, err := trustagent.New(s.Trust, s.Validators(), s.Seed)
	if err != nil {
		return component{}, fmt.Errorf("trust: %w", err)
	}
	graceCtx, releaseGraceCtx := process.WithGracePeriod(env.ctx)
	agent.StopOnCancel(graceCtx)
	if s.Trust.Govern {
		agent.EnableGovernance(s.Nodes)
	}

	scorer := trustScorer{TrustScorer: NewTrustScorer(s), agent: agent, roundAssembler: env.roundAssembler, hasGovernance: s.Trust.Govern}
	trust := component{
		tables:        trustTables,
		observeRow:    scorer.Observe,
		agents:        []trace.Agent{agent},
		updateSummary: scorer.updateSummary,
		release:       func() { releaseGraceCtx() },
	}
	if s.Trust.Govern && !s.HasMining() {
		pacer := &governancePacer{componentEnv: env, lastRoundCount: -1}
		trust.selectPeriodDuration = pacer.selectPeriodDuration
	}
	return trust, nil
}

// governancePacer shortens the periods of a governed committee, whose agent would otherwise act hundreds of rounds late under a long
// PBFT timeout.
type governancePacer struct {
	*componentEnv
	// lastRoundCount is the number of decided rounds at the start of the previous period, or -1 before the first.
	lastRoundCount int64
	periodDuration units.Time
}

// selectPeriodDuration returns the length of the next period. It is one round while the committee decides rounds, and doubles
// during a stall.
func (p *governancePacer) selectPeriodDuration() units.Time {
	roundCount := p.roundAssembler.CountDecidedRounds()
	if roundCount > p.lastRoundCount {
		p.periodDuration = p.scenario.PBFT.ExpectedRoundDuration + p.scenario.PBFT.BlockPeriod
	} else {
		p.periodDuration = min(2*p.periodDuration, p.scenario.Period)
	}
	p.lastRoundCount = roundCount
	return p.periodDuration
}

// trustScorer computes the trust section of the summary, and makes the run invalid if the trust agent failed.
type trustScorer struct {
	*analysis.TrustScorer
	agent          *trustagent.Agent
	roundAssembler *rounds.Assembler
	hasGovernance  bool
}

func (t trustScorer) updateSummary(summary *analysis.Summary, endTime units.Time) {
	summary.Trust = t.ComputeMetrics(endTime)
	if t.hasGovernance {
		t.AddCommitteeMetrics(&summary.Trust)
		t.addRoundLagNote(summary)
	}
	if err := t.agent.Err(); err != nil {
		summary.DowngradeStatus(analysis.StatusInvalid, fmt.Sprint("the trust agent failed: ", err))
	}
}

// NewTrustScorer returns a scorer of trust scores that knows when each voting adversary of s attacks.
func NewTrustScorer(s *scenario.Scenario) *analysis.TrustScorer {
	scorer := analysis.NewTrustScorer()
	for _, attacker := range s.FilterAdversaries[adversary.Config]() {
		if adversary.IsMiner(attacker) {
			continue
		}
		for _, node := range attacker.Common().Nodes.Nodes {
			scorer.SetAttackIntervals(node, attacker.Common().ListIntervals())
		}
	}
	return scorer
}

// addRoundLagNote adds a note if the agent lagged by over maxUnnotedRoundLag rounds. Only the timeout distinguishes an absent verdict
// from a slow one, and the agent receives rounds in order.
func (t trustScorer) addRoundLagNote(summary *analysis.Summary) {
	if roundLag := t.roundAssembler.MaxPendingRoundCount(); roundLag > maxUnnotedRoundLag {
		summary.Notes = append(summary.Notes, fmt.Sprintf("trust.govern lagged by up to %d rounds: "+
			"a round that a validator has not completed is scored only after pbft.timeout", roundLag))
	}
}
