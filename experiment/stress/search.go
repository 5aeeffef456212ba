package stress

import (
	"context"
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/scenario"
)

// maxUnknownCount is the number of schedules with unknown progress at which a search stops. Each has had the longest recovery period.
const maxUnknownCount = 100

// errSearchEnded stops the worker pool. [Search.Run] does not return it.
var errSearchEnded = errors.New("the search has ended")

// Search configures a search for a fault schedule in which a protocol forks, never recovers or panics.
// Exactly one of Scenario and Committees must be set.
type Search struct {
	// FirstSeed is the seed of the first schedule. The others have the following seeds.
	FirstSeed     int64
	ScheduleCount int

	// Scenario provides the protocol, the nodes, the network, the adversaries and the first faults of every schedule.
	Scenario *scenario.Scenario

	// Committees are used in rotation: the committee of a seed is Committees[seed % len(Committees)].
	Committees []Committee
	// FaultyCount is the number of validators that adversaries control in the schedules of Committees. If it is negative, each schedule
	// draws a number from 0 to f.
	FaultyCount int

	Pool parallel.Pool
	// OnShrinkProgress, if not nil, is called with the number of faults of a failure: before shrinking, and after each step.
	OnShrinkProgress func(faultCount int)

	// injectedDefect is a bug that tests enable in every PBFT replica or pool, to verify that the search detects it.
	injectedDefect defect.Defect
}

// scheduleRun is a schedule with its conclusive run.
type scheduleRun struct {
	schedule *schedule
	outcome
}

// Run runs schedules until one fails or all have run, and shrinks the one that failed. A failure is reported in the result, not as an
// error. The result does not depend on s.Pool.
func (s *Search) Run(ctx context.Context) (*Result, error) {
	if err := s.validateOptions(); err != nil {
		return nil, err
	}
	if s.Scenario == nil {
		return s.runSchedules(ctx, func(seed int64) *schedule {
			return generateCommitteeSchedule(s.Committees[s.computeCommitteeIndex(seed)], seed, s.FaultyCount)
		})
	}

	target, err := newScenarioTarget(s.Scenario)
	if err != nil {
		return nil, err
	}
	baseRun, err := s.runSchedule(ctx, new(target.base))
	if err != nil {
		return nil, err
	}
	if baseRun.hasFailed() || baseRun.isUnknown() {
		return &Result{Committees: []CommitteeCounts{}, Failure: newFailure(baseRun.schedule, baseRun.outcome)}, nil
	}
	return s.runSchedules(ctx, target.generateSchedule)
}

// runSchedules is the search over the schedules that generateSchedule returns.
func (s *Search) runSchedules(ctx context.Context, generateSchedule func(seed int64) *schedule) (*Result, error) {
	result := &Result{Committees: make([]CommitteeCounts, len(s.Committees))}
	for i, committee := range s.Committees {
		result.Committees[i].Committee = committee.String()
	}

	var failedRun *scheduleRun
	runJob := func(ctx context.Context, jobIndex int) (scheduleRun, error) {
		return s.runSchedule(ctx, generateSchedule(s.FirstSeed+int64(jobIndex)))
	}
	recordRun := func(_ int, run scheduleRun) error {
		if run.hasFailed() {
			failedRun = &run
			return errSearchEnded
		}
		s.countRun(result, run)
		if result.UnknownCount == maxUnknownCount {
			return errSearchEnded
		}
		return nil
	}
	err := parallel.Stream(ctx, s.Pool, s.ScheduleCount, runJob, recordRun)
	if err != nil && !errors.Is(err, errSearchEnded) {
		return nil, err
	}

	if failedRun != nil {
		result.Failure = s.shrinkFailure(ctx, failedRun)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return result, nil
}

func (s *Search) runSchedule(ctx context.Context, generated *schedule) (scheduleRun, error) {
	generated.injectedDefect = s.injectedDefect
	result, err := generated.runUntilConclusive(ctx)
	return scheduleRun{schedule: generated, outcome: result}, err
}

// countRun adds a run that has not failed to result.
func (s *Search) countRun(result *Result, run scheduleRun) {
	if run.isUnknown() {
		result.UnknownCount++
		if result.Failure == nil {
			result.Failure = newFailure(run.schedule, run.outcome)
		}
		return
	}

	result.PassedCount++
	result.HeightCount += run.summary.Safety.HeightCount
	if len(s.Committees) > 0 {
		result.Committees[s.computeCommitteeIndex(run.schedule.seed)].addRun(run.summary)
	}
}

// shrinkFailure returns the smallest version of failedRun that it finds.
func (s *Search) shrinkFailure(ctx context.Context, failedRun *scheduleRun) *Failure {
	originalFaultCount := len(failedRun.schedule.faults)
	shrinker := newShrinker(ctx, failedRun.schedule, failedRun.outcome)
	if s.OnShrinkProgress != nil {
		shrinker.onProgress = s.OnShrinkProgress
		s.OnShrinkProgress(originalFaultCount)
	}
	shrinker.shrinkFaults()
	isReproduced := shrinker.minimizeEndTime()

	failure := newFailure(&shrinker.best, shrinker.outcome)
	failure.OriginalFaultCount = originalFaultCount
	if !isReproduced {
		failure.Reasons = append(failure.Reasons, "a second run of this scenario gave another result, so the protocol is not deterministic")
	}
	return failure
}

func (s *Search) validateOptions() error {
	if s.ScheduleCount < 1 {
		return errors.New("a search needs at least one schedule")
	}
	if (s.Scenario == nil) == (len(s.Committees) == 0) {
		return errors.New("a search needs either a scenario or at least one committee")
	}
	if err := options.CheckSeedRange(s.FirstSeed, s.ScheduleCount); err != nil {
		return err
	}
	for _, committee := range s.Committees {
		if s.FaultyCount >= committee.ValidatorCount {
			return fmt.Errorf("%d faulty validators leave no honest validator in %s; choose at most %d",
				s.FaultyCount, committee, committee.ValidatorCount-1)
		}
	}
	return nil
}

// computeCommitteeIndex returns the index in s.Committees of the committee of seed.
func (s *Search) computeCommitteeIndex(seed int64) int { return int(seed % int64(len(s.Committees))) }
