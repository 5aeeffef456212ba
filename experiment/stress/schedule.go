package stress

// This file formats a schedule, and runs it until the checker is conclusive.

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

const (
	// initialRecoveryUnits limits the recovery period of a schedule's first run. A run whose progress is unknown is repeated with
	// recoveryGrowthFactor times its recovery period.
	initialRecoveryUnits = 64
	recoveryGrowthFactor = 4
	// maxRecoveryUnits is the recovery period after which progress stays unknown, unless the protocol's spec allows a longer wait.
	maxRecoveryUnits = 4096
)

// schedule is a scenario without a duration.
type schedule struct {
	// fixedYAML has every key of the scenario except seed, duration, faults and expect.
	fixedYAML string
	seed      int64
	faults    []fault
	timeUnit  units.Time
	// lastAttackChangeTime is a start or an end of an attack that the recovery period must follow.
	lastAttackChangeTime units.Time
	// minRecovery is the shortest recovery period.
	minRecovery units.Time
	// injectedDefect is Search.injectedDefect.
	injectedDefect defect.Defect
}

// findRecoveryStartTime returns the time from which all faults and attacks are permanent.
func (s *schedule) findRecoveryStartTime() units.Time {
	return max(findLastChangeTime(s.faults), s.lastAttackChangeTime)
}

// formatScenario returns the schedule as a scenario file whose run ends at endTime.
func (s *schedule) formatScenario(endTime units.Time) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%sseed: %d\nduration: %s\n", s.fixedYAML, s.seed, endTime)
	if len(s.faults) > 0 {
		text.WriteString("faults:\n")
	}
	for _, f := range s.faults {
		fmt.Fprintf(&text, "  - %s\n", f)
	}
	return text.String()
}

// outcome is the result of one run of a schedule.
type outcome struct {
	summary *analysis.Summary
	// endTime is a duration with which the schedule's scenario gives the same result.
	endTime units.Time
	// period is the usual time between two heights.
	period        units.Time
	scenarioNotes []string
}

// hasFailed reports whether the run is invalid or violates a property.
func (o outcome) hasFailed() bool { return o.summary.Status != analysis.StatusPassed }

// isUnknown reports whether the run shows neither a failure nor progress.
func (o outcome) isUnknown() bool {
	return !o.hasFailed() && o.summary.Safety.Progress != safety.ProgressHeld
}

// runUntilConclusive runs the schedule until it fails, shows progress, or has had the maximum recovery period.
func (s *schedule) runUntilConclusive(ctx context.Context) (outcome, error) {
	recoveryStartTime := s.findRecoveryStartTime()
	minRecovery := s.minRecovery
	maxRecovery := max(initialRecoveryUnits*s.timeUnit, minRecovery)
	for {
		resolved, err := s.resolveScenario(recoveryStartTime + maxRecovery)
		if err != nil {
			return outcome{}, err
		}
		result, err := runScenario(ctx, resolved, newRecoveryMonitor(resolved, recoveryStartTime, minRecovery))
		if err != nil || !result.isUnknown() {
			return result, err
		}

		recovery := result.endTime - recoveryStartTime
		if recovery >= s.computeRecoveryLimit(resolved) {
			return result, nil
		}
		// The run may have ended early on commits that did not convince the checker, so the next one must get past them.
		minRecovery = recovery + recovery/4 + 1
		maxRecovery = max(maxRecovery, recoveryGrowthFactor*recovery)
	}
}

// computeRecoveryLimit returns the recovery period that is not extended further. It leaves the next extension within the limits on
// the length of a run.
func (s *schedule) computeRecoveryLimit(resolved *scenario.Scenario) units.Time {
	const lengthMargin = 2 * recoveryGrowthFactor
	recoveryTimeout := resolved.ProtocolSpec.ComputeRecoveryTimeout(s.findRecoveryStartTime())
	maxLength := min(resolved.Period, units.MaxTime/scenario.MaxPeriods) * scenario.MaxPeriods
	return min(max(maxRecoveryUnits*s.timeUnit, recoveryGrowthFactor*recoveryTimeout), maxLength/lengthMargin)
}

// runUntil runs the schedule's scenario with the duration endTime, exactly as the command run does.
func (s *schedule) runUntil(ctx context.Context, endTime units.Time) (outcome, error) {
	resolved, err := s.resolveScenario(endTime)
	if err != nil {
		return outcome{}, err
	}
	return runScenario(ctx, resolved, nil)
}

func (s *schedule) resolveScenario(endTime units.Time) (*scenario.Scenario, error) {
	source, err := scenario.Parse(fmt.Sprintf("schedule %d", s.seed), []byte(s.formatScenario(endTime)))
	if err != nil {
		return nil, err
	}
	resolved, err := source.Resolve()
	if err != nil {
		return nil, err
	}
	resolved.PBFT.Defect = s.injectedDefect
	resolved.Workload.Defect = s.injectedDefect
	return resolved, nil
}

// runScenario runs resolved on the memory engine. If monitor is not nil, the run ends as soon as that has seen a recovery.
func runScenario(ctx context.Context, resolved *scenario.Scenario, monitor *recoveryMonitor) (outcome, error) {
	options := orchestrator.Options{Engine: memory.NewLauncher(), SkipDigest: true}
	if monitor != nil {
		options.OnRow = monitor.observeRow
	}
	execution, err := orchestrator.StartRun(ctx, resolved, options)
	if err != nil {
		return outcome{}, err
	}
	defer execution.Close()

	endTime := resolved.Duration.Time
	for !execution.IsDone() {
		execution.StepPeriod()
		now := execution.Progress().Now
		if monitor != nil && !execution.IsDone() && monitor.hasRecovered(now) {
			execution.EndEarly()
			endTime = now
		}
	}
	// An interrupted run is invalid, which must not count as a failure of the protocol.
	summary := execution.Finish()
	return outcome{summary: summary, endTime: endTime, period: resolved.Period, scenarioNotes: resolved.Notes()}, context.Cause(ctx)
}
