package defense

import (
	"context"
	"fmt"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/controller"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// profitPeriodCount is the number of equal periods into which a run's profit is broken down. In the paper, each is five days.
const profitPeriodCount = 6

// evaluationCase is one case on one seed. Every controller is evaluated on the same chain, unless an adversary is adaptive.
// It is not safe for concurrent use.
type evaluationCase struct {
	scenario *scenario.Scenario
	// undefendedRun is the run that every controller replays. It is nil if an adversary is adaptive.
	undefendedRun *testbedRun
	// recordingByIsVariance caches the rounds of undefendedRun. The variance controller needs a recording of its own,
	// because it replaces the detector. All other controllers share one.
	recordingByIsVariance map[bool]*defenseagent.Recording
}

// runOutcome contains the metrics of one controller in one evaluationCase.
type runOutcome struct {
	analysis.DefenseMetrics
	// profitPercent is the scored adversary's profit after penalties, during its attack.
	// It is nil if undefined, as in a case without that adversary.
	profitPercent         *float64
	profitPercentByPeriod [profitPeriodCount]*float64
	// notes contains the notes of the run's summary.
	notes []string
}

// newEvaluationCase resolves the testbed with seed and overrides. Unless an adversary is adaptive, it also runs it without a defense.
func newEvaluationCase(ctx context.Context, seed int64, overrides []string) (*evaluationCase, error) {
	runScenario, err := resolveTestbed(seed, overrides)
	if err != nil {
		return nil, err
	}
	if hasAdaptiveAdversary(runScenario) {
		return &evaluationCase{scenario: runScenario}, nil
	}

	undefendedRun, err := runUndefended(ctx, runScenario)
	if err != nil {
		return nil, err
	}
	return &evaluationCase{
		scenario:              runScenario,
		undefendedRun:         undefendedRun,
		recordingByIsVariance: map[bool]*defenseagent.Recording{},
	}, nil
}

// evaluateControllers returns one outcome for each of controllers, in the same order.
func (c *evaluationCase) evaluateControllers(ctx context.Context, controllers []ControllerConfig) ([]runOutcome, error) {
	outcomes := make([]runOutcome, len(controllers))
	for i, controllerConfig := range controllers {
		config := controllerConfig.buildDefenseConfig(c.scenario.Defense)
		var err error
		if c.undefendedRun != nil {
			outcomes[i], err = c.evaluateByReplay(&config)
		} else {
			outcomes[i], err = c.evaluateByLiveRun(ctx, &config)
		}
		if err != nil {
			return nil, err
		}
	}
	return outcomes, ctx.Err()
}

// evaluateByReplay applies the defense with config to the rounds of c.undefendedRun.
func (c *evaluationCase) evaluateByReplay(config *defenseagent.Config) (runOutcome, error) {
	scorer := analysis.NewDefenseScorer(c.undefendedRun.chainScorer, config.Theta, float64(config.Alpha))
	if config.IsEnabled() {
		recording := c.getOrCreateRecording(config)
		err := recording.Replay(config, controller.New(config), scorer.Observe)
		if err != nil {
			return runOutcome{}, fmt.Errorf("on the seed %d, %w", c.scenario.Seed, err)
		}
	}
	return computeOutcome(scorer, c.undefendedRun.summary), nil
}

// evaluateByLiveRun runs the scenario with config as its defense.
func (c *evaluationCase) evaluateByLiveRun(ctx context.Context, config *defenseagent.Config) (runOutcome, error) {
	run, err := runTestbed(ctx, c.scenario, *config)
	if err != nil {
		return runOutcome{}, err
	}

	scorer := analysis.NewDefenseScorer(run.chainScorer, config.Theta, float64(config.Alpha))
	for _, row := range run.defenseRows {
		scorer.Observe(row)
	}
	return computeOutcome(scorer, run.summary), nil
}

func (c *evaluationCase) getOrCreateRecording(config *defenseagent.Config) *defenseagent.Recording {
	isVariance := config.ControllerTraits().UsesVarianceTest
	if c.recordingByIsVariance[isVariance] == nil {
		c.recordingByIsVariance[isVariance] = defenseagent.NewRecording(config, c.undefendedRun.confirmations)
	}
	return c.recordingByIsVariance[isVariance]
}

// computeOutcome returns the metrics of scorer, which has observed all rows of a defense on the run with runSummary.
func computeOutcome(scorer *analysis.DefenseScorer, runSummary *analysis.Summary) runOutcome {
	endTime := analysis.TimeFromSeconds(runSummary.DurationSeconds)

	// The controllers share the summary of an undefended run, so the scorer writes to a copy.
	summary := analysis.Summary{WarmupSeconds: runSummary.WarmupSeconds, Adversaries: map[string]*analysis.AdversaryMetrics{}}
	for name, adversary := range runSummary.Adversaries {
		summary.Adversaries[name] = new(*adversary)
	}
	scorer.Score(&summary, endTime)

	outcome := runOutcome{DefenseMetrics: summary.Defense, notes: runSummary.Notes}
	if adversary := summary.Adversaries[scoredAdversaryName]; adversary != nil {
		outcome.profitPercent = adversary.ProfitInAttackPercent
	}
	for periodIndex := range units.Time(profitPeriodCount) {
		periodEnd := endTime * (periodIndex + 1) / profitPeriodCount
		periodStart := max(endTime*periodIndex/profitPeriodCount, min(summary.MeasurementStart(), periodEnd))
		outcome.profitPercentByPeriod[periodIndex] = scorer.ComputeProfitPercent(scoredAdversaryName, periodStart, periodEnd)
	}
	return outcome
}
