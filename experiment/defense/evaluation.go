package defense

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

const (
	maxSeedCount       = 10_000
	maxTuningSeedCount = 100
)

// Evaluation compares the controllers of the defense on held-out seeds.
type Evaluation struct {
	// CaseNames selects from [ListCases]. Nil selects all cases.
	CaseNames []string
	// ControllerNames selects from [ListStandardControllers] and the other registered controllers. Nil selects all controllers.
	// The best static setting is always included.
	ControllerNames []string
	// PolicyPaths lists the policy files of additional agents to compare.
	PolicyPaths []string
	// SeedCount is the number of consecutive seeds, starting at FirstSeed, on which each case runs.
	SeedCount int
	FirstSeed int64
	// TuningSeedCount is the number of seeds on which the static setting and the baseline controllers are tuned before the evaluation.
	// If it is 0, they keep their default settings.
	TuningSeedCount int
	// Overrides apply to the scenario of every case, after the case's own.
	Overrides []string
	// Pool executes the runs in parallel.
	Pool parallel.Pool
}

// Run tunes the controllers if TuningSeedCount is positive, and then evaluates every controller in every case on the same seeds.
func (e *Evaluation) Run(ctx context.Context) (*Report, error) {
	cases, err := options.SelectByName("case", ListCases(), func(attackCase Case) string { return attackCase.Name }, e.CaseNames)
	if err != nil {
		return nil, err
	}
	if err := e.validateOptions(); err != nil {
		return nil, err
	}
	for _, attackCase := range cases {
		if err := e.validateCase(attackCase); err != nil {
			return nil, fmt.Errorf("%w\nin the case %s", err, attackCase.Name)
		}
	}

	controllers, err := e.loadControllers(cases[0])
	if err != nil {
		return nil, err
	}

	var tuningResult *TuningResult
	if e.TuningSeedCount > 0 {
		tuningResult, err = e.tuneControllers(ctx, controllers)
		if err != nil {
			return nil, err
		}
	}

	caseReports, err := e.evaluateCases(ctx, cases, controllers)
	if err != nil {
		return nil, err
	}
	return &Report{SeedCount: e.SeedCount, FirstSeed: e.FirstSeed, Controllers: controllers, Tuning: tuningResult, Cases: caseReports}, nil
}

func (e *Evaluation) validateOptions() error {
	switch {
	case e.SeedCount < 1 || e.SeedCount > maxSeedCount:
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", maxSeedCount, e.SeedCount)
	case e.TuningSeedCount < 0 || e.TuningSeedCount > maxTuningSeedCount:
		return fmt.Errorf("--tune must be from 0 to %d, not %d", maxTuningSeedCount, e.TuningSeedCount)
	case e.FirstSeed < 0 || e.FirstSeed > firstTuningSeed-int64(e.SeedCount):
		return fmt.Errorf("--seed %d: all %d seeds must be from 0 to %d; higher seeds are reserved for tuning and training",
			e.FirstSeed, e.SeedCount, firstTuningSeed-1)
	case e.FirstSeed <= lastSelectionSeed && e.FirstSeed+int64(e.SeedCount) > firstSelectionSeed:
		return fmt.Errorf("the shipped policy was selected on the seeds %d to %d, so they are not held out; start at another --seed",
			firstSelectionSeed, lastSelectionSeed)
	case slices.Contains(e.PolicyPaths, ""):
		return errors.New("--policy is empty; specify the path of a policy file")
	}
	return nil
}

// validateCase checks the scenario of attackCase on the first seed, so that invalid overrides are rejected before any run starts.
func (e *Evaluation) validateCase(attackCase Case) error {
	runScenario, err := resolveTestbed(e.FirstSeed, slices.Concat(attackCase.Overrides, e.Overrides))
	if err != nil {
		return err
	}
	return validateDuration(runScenario)
}

// validateDuration rejects a scenario that ends before the detector scores an operator or before an attack starts.
// The metrics of such a run would look like a failure of the defense.
func validateDuration(runScenario *scenario.Scenario) error {
	const remedy = "increase duration, or choose other cases with --case"
	duration := runScenario.ExpectedDuration()

	expectedBlockCount := int(duration / runScenario.Mining.BlockTime)
	firstScoredHeight := runScenario.Defense.FirstScoredHeight()
	if expectedBlockCount < firstScoredHeight {
		return fmt.Errorf("with defense.window %d, the defense scores no operator before height %d, but the run has about %d blocks; %s",
			runScenario.Defense.WindowBlocks, firstScoredHeight, expectedBlockCount, remedy)
	}

	for _, name := range runScenario.AdversaryNames() {
		startTime := runScenario.Adversaries[name].Value.Common().StartTime()
		if startTime >= duration {
			return fmt.Errorf("the attack of %s starts at %s, but the run ends at %s; %s", name, startTime, duration, remedy)
		}
	}
	return nil
}

// loadControllers returns the selected controllers, followed by one agent for each of e.PolicyPaths, with their policies loaded.
// e.Overrides may refer to the keys of firstCase.
func (e *Evaluation) loadControllers(firstCase Case) ([]ControllerConfig, error) {
	testbed, err := resolveTestbed(e.FirstSeed, slices.Concat(firstCase.Overrides, e.Overrides))
	if err != nil {
		return nil, err
	}
	candidates := append(ListStandardControllers(), listAdditionalControllers(&testbed.Defense)...)

	names := e.ControllerNames
	if len(names) > 0 {
		names = append(slices.Clone(names), BestStaticName)
	}
	getName := func(controllerConfig ControllerConfig) string { return controllerConfig.Name }
	controllers, err := options.SelectByName("controller", candidates, getName, names)
	if err != nil {
		return nil, err
	}

	for i := range controllers {
		if !defenseagent.HasShippedPolicy(controllers[i].Controller) {
			continue
		}
		shippedPolicy, err := defenseagent.LoadPolicy(controllers[i].Controller, "")
		if err != nil {
			return nil, err
		}
		controllers[i].policy = shippedPolicy
	}

	for _, path := range e.PolicyPaths {
		policy, err := defenseagent.LoadPolicy(defenseagent.ControllerDQN, config.Path(path))
		if err != nil {
			return nil, err
		}
		agent := newTunedController(path, defenseagent.ControllerDQN)
		agent.policy = policy
		controllers = append(controllers, agent)
	}
	return controllers, nil
}

// seedResult is the result of one job of an evaluation: one case on one seed.
type seedResult struct {
	// outcomes contains one outcome for each controller.
	outcomes         []runOutcome
	expectedDuration units.Time
}

// evaluateCases returns one report for each of cases. The jobs are ordered by case and then by seed, so the outcomes of
// a case are summarized and released as soon as its last seed has finished.
func (e *Evaluation) evaluateCases(ctx context.Context, cases []Case, controllers []ControllerConfig) ([]CaseReport, error) {
	runJob := func(ctx context.Context, jobIndex int) (seedResult, error) {
		attackCase := cases[jobIndex/e.SeedCount]
		seed := e.FirstSeed + int64(jobIndex%e.SeedCount)
		seededCase, err := newEvaluationCase(ctx, seed, slices.Concat(attackCase.Overrides, e.Overrides))
		if err != nil {
			return seedResult{}, err
		}

		outcomes, err := seededCase.evaluateControllers(ctx, controllers)
		if err != nil {
			return seedResult{}, err
		}
		return seedResult{outcomes: outcomes, expectedDuration: seededCase.scenario.ExpectedDuration()}, nil
	}

	var caseReports []CaseReport
	var caseOutcomes outcomeTable
	collectResult := func(jobIndex int, result seedResult) error {
		caseOutcomes = append(caseOutcomes, result.outcomes)
		if len(caseOutcomes) < e.SeedCount {
			return nil
		}

		durationDays := result.expectedDuration.Seconds() / units.Day.Seconds()
		caseReports = append(caseReports, CaseReport{
			Case:       cases[jobIndex/e.SeedCount],
			PeriodDays: durationDays / profitPeriodCount,
			Results:    summarizeControllers(caseOutcomes, controllers),
			Notes:      summarizeNotes(caseOutcomes, e.FirstSeed),
		})
		caseOutcomes = nil
		return nil
	}

	if err := parallel.Stream(ctx, e.Pool, len(cases)*e.SeedCount, runJob, collectResult); err != nil {
		return nil, err
	}
	return caseReports, nil
}
