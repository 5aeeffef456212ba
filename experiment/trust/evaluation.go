package trust

import (
	"context"
	"fmt"

	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/experiment/parallel"
)

const maxSeedCount = 100_000

// reservedKeys lists the scenario keys that an evaluation sets itself.
var reservedKeys = []string{"seed", "trust.every"}

// Evaluation compares the trust models. Each case runs once on each seed, and every model then scores that same run,
// so all comparisons are paired.
type Evaluation struct {
	Cases []Case
	// Overrides apply to every case, after the case's own.
	Overrides []string
	FirstSeed int64
	// SeedCount is the number of consecutive seeds, starting at FirstSeed, on which each case runs.
	SeedCount int
	// Pool executes the trials in parallel.
	Pool parallel.Pool
}

// Run executes every trial on the memory engine, and returns the means over the seeds.
func (e Evaluation) Run(ctx context.Context) (*Report, error) {
	if err := e.validateOptions(); err != nil {
		return nil, err
	}

	models, err := e.listModels()
	if err != nil {
		return nil, err
	}
	runJob := func(ctx context.Context, jobIndex int) (trialResult, error) { return e.runJob(ctx, jobIndex, models) }

	report := &Report{FirstSeed: e.FirstSeed, SeedCount: e.SeedCount}
	var caseTrials []trialResult
	collectResult := func(jobIndex int, trial trialResult) error {
		caseTrials = append(caseTrials, trial)
		if len(caseTrials) == e.SeedCount {
			caseName := e.Cases[jobIndex/e.SeedCount].Name
			report.Cases = append(report.Cases, summarizeCase(caseName, caseTrials, models))
			caseTrials = nil
		}
		return nil
	}

	if err := parallel.Stream(ctx, e.Pool, len(e.Cases)*e.SeedCount, runJob, collectResult); err != nil {
		return nil, err
	}
	return report, nil
}

// validateOptions checks the seeds and the overrides. It also resolves each case on the first seed, so that an invalid scenario
// is rejected before any run starts.
func (e Evaluation) validateOptions() error {
	if e.SeedCount < 1 || e.SeedCount > maxSeedCount {
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", maxSeedCount, e.SeedCount)
	}
	if err := options.CheckSeedRange(e.FirstSeed, e.SeedCount); err != nil {
		return err
	}

	for _, override := range e.Overrides {
		for _, key := range reservedKeys {
			if options.SetsKey(override, key) {
				return newUnusedOverrideError(override)
			}
		}
	}

	for _, trustCase := range e.Cases {
		if _, err := trustCase.ResolveScenario(e.FirstSeed, e.Overrides); err != nil {
			return err
		}
	}
	return nil
}

func newUnusedOverrideError(override string) error {
	return fmt.Errorf("--set %s would do nothing: every model scores every round, on the seeds of --seed and --seeds", override)
}

// runJob executes one trial. The jobs are ordered by case and then by seed.
func (e Evaluation) runJob(ctx context.Context, jobIndex int, models []modelChoice) (trialResult, error) {
	trustCase := e.Cases[jobIndex/e.SeedCount]
	seed := e.FirstSeed + int64(jobIndex%e.SeedCount)
	caseScenario, err := trustCase.ResolveScenario(seed, e.Overrides)
	if err != nil {
		return trialResult{}, err
	}

	trial, err := runTrial(ctx, caseScenario, models)
	if err != nil {
		return trialResult{}, fmt.Errorf("%s, seed %d: %w", trustCase.Name, seed, err)
	}
	return trial, nil
}
