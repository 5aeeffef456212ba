package trustagent

// This file scores recorded rounds once, after the last of them.

import (
	"context"
	"iter"
	"math"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// FinalScores is the result of scoring recorded rounds. Its slices are indexed by validator index.
type FinalScores struct {
	// Rows are the rows of the trust table after the last round.
	Rows []*trace.TrustScore
	// VerdictCounts and DissentCounts cover all conclusive rounds, without decay.
	VerdictCounts, DissentCounts []int64
}

// ScoreRounds passes rounds to the agent, which must be new, and returns the scores after the last. There must be at least one round.
//
// The committee may change: that of a round consists of the validators with a vote in it, and its size determines f.
func (a *Agent) ScoreRounds(ctx context.Context, rounds iter.Seq2[*trace.Round, []trace.Vote]) (FinalScores, error) {
	a.StopOnCancel(ctx)
	for row, votes := range rounds {
		if a.stopErr != nil {
			break
		}
		round := newRound(row, a.validators, len(votes))
		for i := range votes {
			round.addVote(findValidatorIndex(a.validators, votes[i].Node), &votes[i])
		}
		a.addRound(round)
	}
	return a.computeFinalScores()
}

// ScoreHistory is [Agent.ScoreRounds] for the history of a run. It returns the last scores of [History.Replay], and computes no others.
func (a *Agent) ScoreHistory(ctx context.Context, history *History) (FinalScores, error) {
	a.StopOnCancel(ctx)
	a.config.ScoreIntervalRounds = math.MaxInt64
	for _, row := range history.rows {
		a.Observe(row)
	}
	return a.computeFinalScores()
}

func (a *Agent) computeFinalScores() (FinalScores, error) {
	var scores FinalScores
	a.Finish(units.Never, replayOutput{emitRow: func(row trace.Row) { scores.Rows = append(scores.Rows, row.(*trace.TrustScore)) }})
	for _, evidence := range a.evidenceByValidator {
		scores.VerdictCounts = append(scores.VerdictCounts, evidence.lifetimeVerdictCount)
		scores.DissentCounts = append(scores.DissentCounts, evidence.lifetimeVerdictCount-evidence.lifetimeAgreementCount)
	}
	return scores, a.Err()
}

// UsesProposals reports whether the model is a built-in one that scores a validator's proposals and equivocation proofs.
func (c *Config) UsesProposals() bool {
	return c.getModelTraits().usesWeights || c.Model.Kind == ModelBeta
}

// UsesDecisions reports whether verdicts are evaluated against each round's decision.
func (c *Config) UsesDecisions() bool { return c.Reference == referenceDecision }

// CountWarmUpVerdicts returns the number of initial verdicts for which the model gives no penalty, since its weights are still random.
func (c *Config) CountWarmUpVerdicts() int {
	if !c.HasLearner() || c.PolicyPath != "" {
		return 0
	}
	return computeWarmUpStepCount(c.Learning)
}
