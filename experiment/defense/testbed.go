package defense

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// testbedYAML is the network of the paper, with honest outages.
const testbedYAML = `duration: 30d
nodes: 128
mining:
  difficulty: {kind: epoch}
  churn: {outages: {every: 10d, for: 12h}}
defense: {controller: static}
`

// Training, tuning, policy selection and evaluation use disjoint ranges of seeds.
const (
	// FirstEvaluationSeed is the default first seed of an evaluation. It is the paper's master seed.
	FirstEvaluationSeed = 20251209
	// firstTuningSeed is the first seed that the controllers are tuned on. Evaluation seeds are below it.
	firstTuningSeed = 1 << 31
	// minTrainingSeed is the lowest seed that a training run can have.
	minTrainingSeed = 1 << 32
	// firstSelectionSeed and lastSelectionSeed bound the seeds on which the shipped policy was selected among several.
	// Its results on those seeds are biased in its favor.
	firstSelectionSeed = 5000
	lastSelectionSeed  = 5013
)

var errControllerOverride = errors.New("use --controller, not --set defense.controller; eval defense takes a policy with --policy")

// resolveTestbed returns the testbed with seed and overrides applied. It rejects an override of a key that the experiment controls.
// An override may select a controller other than the standard ones, to set its keys.
func resolveTestbed(seed int64, overrides []string) (*scenario.Scenario, error) {
	source, err := scenario.Parse("the defense testbed", []byte(testbedYAML))
	if err != nil {
		return nil, err
	}

	// The seed comes first, so that an override of it takes effect and is detected below.
	allOverrides := append([]string{fmt.Sprint("seed=", seed)}, overrides...)
	runScenario, err := source.Resolve(allOverrides...)
	if err != nil {
		return nil, err
	}

	controllerKind := runScenario.Defense.Controller.Kind
	switch {
	case runScenario.Seed != seed:
		return nil, errors.New("each run has its own seed; use --seed, not --set seed")
	case controllerKind != defenseagent.ControllerStatic && IsStandardController(controllerKind):
		return nil, errControllerOverride
	case runScenario.Defense.Govern:
		return nil, errors.New("defense.govern does not apply to training or evaluation; use it with wavetank run or sweep")
	case runScenario.Defense.EveryNode:
		return nil, errors.New("defense.every_node does not apply to training or evaluation; use it with wavetank run or sweep")
	}
	return runScenario, nil
}

// testbedRun contains what was recorded during one run of the testbed.
type testbedRun struct {
	summary     *analysis.Summary
	chainScorer *analysis.ChainScorer
	// confirmations contains the blocks that the scenario's own defense would have processed, and when.
	confirmations *defenseagent.ConfirmationRecorder
	// defenseRows contains the flags, steps and penalties of the defense that ran. It is empty for an undefended run.
	defenseRows []trace.Row
	// observerTipID is the ID of the observer's latest tip.
	observerTipID string
}

// runTestbed runs runScenario with defenseConfig instead of its own defense. It returns an error unless the run passes.
func runTestbed(ctx context.Context, runScenario *scenario.Scenario, defenseConfig defenseagent.Config) (*testbedRun, error) {
	modifiedScenario := *runScenario
	modifiedScenario.Defense = defenseConfig

	run := &testbedRun{
		chainScorer:   analysis.NewChainScorer(),
		confirmations: defenseagent.NewConfirmationRecorder(&runScenario.Defense),
	}
	summary, err := orchestrator.Run(ctx, &modifiedScenario, orchestrator.Options{
		Engine:     memory.NewLauncher(),
		SkipDigest: true,
		OnRow:      run.recordRow,
		OnProgress: func(progress orchestrator.Progress) { run.confirmations.Step(progress.Now) },
	})
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case summary.Status != analysis.StatusPassed:
		return nil, fmt.Errorf("the run with seed %d is %s: %s", runScenario.Seed, summary.Status, strings.Join(summary.Reasons, "; "))
	}

	run.summary = summary
	endTime := analysis.TimeFromSeconds(summary.DurationSeconds)
	run.confirmations.Finish(endTime)

	// The defense is applied to an undefended run afterward, so the summary needs the notes that a live defense would have added.
	if !modifiedScenario.HasDefense() {
		defenseNotes := orchestrator.BuildDefenseNotes(runScenario, run.chainScorer, run.observerTipID, endTime)
		summary.Notes = append(summary.Notes, defenseNotes...)
	}
	return run, nil
}

// runUndefended runs runScenario without a defense, so that controllers can replay its rounds afterward.
func runUndefended(ctx context.Context, runScenario *scenario.Scenario) (*testbedRun, error) {
	return runTestbed(ctx, runScenario, defenseagent.DefaultConfig())
}

func (r *testbedRun) recordRow(row trace.Row) {
	r.chainScorer.Observe(row)
	r.confirmations.Observe(row)

	switch row := row.(type) {
	case *trace.TipChange:
		r.observerTipID = row.ID
	case *trace.Flag, *trace.DefenseStep, *trace.Penalty:
		r.defenseRows = append(r.defenseRows, row)
	}
}
