package trust

import (
	"context"
	"errors"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
	"github.com/wavetank/wavetank/units"
)

// trialResult is the result of one case on one seed.
type trialResult struct {
	metricsByModel map[string]analysis.TrustMetrics
	// ablationResults contains one result for each of ablationVariants, in the same order.
	ablationResults []ablationResult
}

// recordedRun contains the rows of a run that scoring needs.
type recordedRun struct {
	scenario *scenario.Scenario
	// history is the input of the models. It contains no labels.
	history *trustagent.History
	// scorerRows contains the labels and rounds, which an [analysis.TrustScorer] needs in addition to the scores.
	scorerRows []trace.Row
	// endTime is the virtual time at which the run stopped.
	endTime units.Time
}

// runTrial runs caseScenario once, scores its validators with each of models, and computes the ablations of the agent.
func runTrial(ctx context.Context, caseScenario *scenario.Scenario, models []modelChoice) (trialResult, error) {
	run, err := recordRun(ctx, caseScenario)
	if err != nil {
		return trialResult{}, err
	}

	result := trialResult{metricsByModel: map[string]analysis.TrustMetrics{}}
	for _, model := range models {
		config := caseScenario.Trust
		config.Model = model
		config.ScoreIntervalRounds = 1
		agent, err := trustagent.New(config, caseScenario.Validators(), caseScenario.Seed)
		if err != nil {
			return trialResult{}, err
		}
		agent.StopOnCancel(ctx)

		scorer := run.newScorer()
		var finalScores latestScores
		err = run.history.Replay(agent, func(row trace.Row) {
			scorer.Observe(row)
			finalScores.observeRow(row)
		})
		if err != nil {
			return trialResult{}, err
		}

		result.metricsByModel[model.Kind] = scorer.ComputeMetrics(run.endTime)
		if model.Kind == trustagent.ModelDDQN {
			result.ablationResults = computeAblations(run, config.Weights, finalScores)
		}
	}
	return result, nil
}

// recordRun runs caseScenario on the memory engine. It returns an error for an invalid run, but not for one that fails a check.
func recordRun(ctx context.Context, caseScenario *scenario.Scenario) (*recordedRun, error) {
	run := &recordedRun{scenario: caseScenario, history: &trustagent.History{Validators: caseScenario.Validators()}}
	runOptions := orchestrator.Options{Engine: memory.NewLauncher(), SkipDigest: true, OnRow: run.recordRow}

	summary, err := orchestrator.Run(ctx, caseScenario, runOptions)
	if err != nil {
		return nil, err
	}
	if summary.Status == analysis.StatusInvalid {
		return nil, errors.New(strings.Join(summary.Reasons, "; "))
	}
	run.endTime = analysis.TimeFromSeconds(summary.DurationSeconds)
	return run, nil
}

func (r *recordedRun) recordRow(row trace.Row) {
	r.history.Observe(row)

	switch row.(type) {
	case *trace.Label, *trace.Round:
		r.scorerRows = append(r.scorerRows, row)
	}
}

// newScorer returns a scorer that has observed the run's labels and rounds, but no scores.
func (r *recordedRun) newScorer() *analysis.TrustScorer {
	scorer := orchestrator.NewTrustScorer(r.scenario)
	for _, row := range r.scorerRows {
		scorer.Observe(row)
	}
	return scorer
}

// latestScores contains the validators' scores in the latest round that was observed.
type latestScores []*trace.TrustScore

// observeRow adds row if it is a score. A score from a new round replaces all earlier scores.
func (s *latestScores) observeRow(row trace.Row) {
	score, ok := row.(*trace.TrustScore)
	if !ok {
		return
	}

	scores := *s
	if len(scores) > 0 && scores[0].Round != score.Round {
		scores = scores[:0]
	}
	*s = append(scores, score)
}
