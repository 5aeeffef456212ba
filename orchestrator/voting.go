package orchestrator

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/rounds"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// checkpointsPerBlockPeriod limits the checkpoints in the pause between two heights, which may be far longer than a round.
const checkpointsPerBlockPeriod = 16

var votingTables = listTables(
	&trace.Round{}, &trace.Vote{}, &trace.ViewChange{}, &trace.Certificate{}, &trace.EquivocationProof{}, &trace.CommitteeChange{},
)

// newVotingComponent returns the component of a scenario with a PBFT committee, or only its tables. It sets env.roundAssembler.
// If no node mines, the commits also determine the best chain, the height and the pacing.
func newVotingComponent(env *componentEnv) (component, error) {
	s := env.scenario
	if !s.HasCommittee() {
		return component{tables: votingTables}, nil
	}

	roundAssembler := rounds.New(pbft.NewRules(s.PBFT, s.Seed), env.emitRow)
	env.roundAssembler = roundAssembler
	scorer := &votingScorer{componentEnv: env, latencyScorer: rounds.NewLatencyScorer(env.chainScorer.GroundTruth)}
	voting := component{
		tables:        append(listTables(&trace.UncountedVote{}), votingTables...),
		observeRow:    scorer.latencyScorer.Observe,
		derivers:      []trace.Agent{roundAssembler},
		updateSummary: scorer.updateSummary,
		updateProgress: func(progress *Progress) {
			progress.Rounds = roundAssembler.CountDecidedRounds()
			if !s.HasMining() {
				progress.Height = roundAssembler.CommittedHeight()
			}
		},
	}
	if s.HasMining() {
		return voting, nil
	}

	scorer.committedChain = newCommittedChain(s.Validators())
	voting.derivers = append(voting.derivers, scorer.committedChain)
	voting.checkPeriod = newOverrunCondition(s)
	// With a long PBFT timeout, one period contains hundreds of rounds, which would overshoot a duration in rounds or blocks.
	if s.Duration.Time == 0 {
		voting.canStopMidPeriod = true
		voting.checkpointInterval = max(s.PBFT.ExpectedRoundDuration, s.PBFT.BlockPeriod/checkpointsPerBlockPeriod)
	}
	return voting, nil
}

// votingScorer computes the PBFT and commit sections of the summary.
type votingScorer struct {
	*componentEnv
	latencyScorer  *rounds.LatencyScorer
	committedChain *committedChain // nil if blocks are mined
}

func (v *votingScorer) updateSummary(summary *analysis.Summary, endTime units.Time) {
	faultyValidators := v.checker.FaultyValidators()
	firstCommits := v.checker.CollectFirstCommits()

	summary.PBFT = v.roundAssembler.ComputeMetrics()
	v.latencyScorer.Score(&summary.PBFT, summary.MeasurementStart())
	summary.Commits = analysis.ComputeCommitMetrics(firstCommits, summary.MeasurementStart(), endTime)
	setHonestMetrics(&summary.PBFT, firstCommits, len(faultyValidators.Nodes), endTime)
	if v.committedChain != nil {
		v.committedChain.setChainMetrics(summary, faultyValidators, endTime)
	}
}

// setHonestMetrics sets the fields of metrics that depend on which validators are honest. firstCommits contains the first honest
// commit of each height.
func setHonestMetrics(metrics *analysis.PBFTMetrics, firstCommits []*trace.Commit, faultyCount int, endTime units.Time) {
	metrics.FaultyCount = new(faultyCount)
	metrics.BoundExceeded = new(faultyCount > *metrics.ToleratedFaults)

	var lastCommitTime units.Time
	if len(firstCommits) > 0 {
		lastCommitTime = firstCommits[len(firstCommits)-1].At
	}
	metrics.CommittedHeight = new(int64(len(firstCommits)))
	metrics.SinceCommitSeconds = new((endTime - lastCommitTime).Seconds())
}
