package orchestrator_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// sixPeriodScenario has six periods of 10m.
const sixPeriodScenario = "{duration: 1h, nodes: 4}"

// spyEngine is a memory engine that records the calls that it receives.
type spyEngine struct {
	engine.Engine
	horizon units.Time
	// commandsByTime contains the commands of each period that had any, by the start of that period.
	commandsByTime map[units.Time][]engine.Command
	closeCount     atomic.Int64
}

func (e *spyEngine) BeginPeriod(horizon units.Time, commands []engine.Command) {
	if len(commands) > 0 {
		e.commandsByTime[e.horizon] = commands
	}
	e.horizon = horizon
	e.Engine.BeginPeriod(horizon, commands)
}

func (e *spyEngine) Close() {
	e.Engine.Close()
	e.closeCount.Add(1)
}

// startSpiedRun starts a run of scenarioYAML on a spyEngine, which replaces options.Engine.
func startSpiedRun(t *testing.T, scenarioYAML string, options orchestrator.Options) (*orchestrator.Execution, *spyEngine) {
	t.Helper()
	spy := &spyEngine{commandsByTime: map[units.Time][]engine.Command{}}
	options.Engine.Start = func(ctx context.Context, s *scenario.Scenario) (_ engine.Engine, err error) {
		spy.Engine, err = memory.NewLauncher().Start(ctx, s)
		return spy, err
	}
	execution, err := orchestrator.StartRun(t.Context(), runtest.Resolve(t, scenarioYAML), options)
	if err != nil {
		t.Fatal(err)
	}
	return execution, spy
}

// completeRun steps execution until it is done, and returns its summary.
func completeRun(execution *orchestrator.Execution) *analysis.Summary {
	for !execution.IsDone() {
		execution.StepPeriod()
	}
	return execution.Finish()
}

// assertInvalid checks that summary is invalid, with one reason, which contains expectedReason.
func assertInvalid(t *testing.T, summary *analysis.Summary, expectedReason string) {
	t.Helper()
	if summary.Status != analysis.StatusInvalid || len(summary.Reasons) != 1 || !strings.Contains(summary.Reasons[0], expectedReason) {
		t.Errorf("status = %s, reasons = %q; expected invalid with the reason %q", summary.Status, summary.Reasons, expectedReason)
	}
}

func TestInterleavedSteppingMatchesRun(t *testing.T) {
	scenarios := []string{governedScenario, hybridScenario + "defense: {window: 24}"}
	for seed := range int64(4) {
		scenarios = append(scenarios, runtest.GenerateScenario(seed))
	}

	for _, scenarioYAML := range scenarios {
		var expectedProgress []orchestrator.Progress
		expected, err := orchestrator.Run(t.Context(), runtest.Resolve(t, scenarioYAML), orchestrator.Options{
			Engine:     memory.NewLauncher(),
			OnProgress: func(progress orchestrator.Progress) { expectedProgress = append(expectedProgress, progress) },
		})
		if err != nil {
			t.Fatal(err)
		}

		first, _ := startSpiedRun(t, scenarioYAML, orchestrator.Options{})
		second, _ := startSpiedRun(t, scenarioYAML, orchestrator.Options{})
		for i, progress := range expectedProgress {
			first.StepPeriod()
			second.StepPeriod()
			if first.Progress() != progress || first.IsDone() != (i == len(expectedProgress)-1) {
				t.Fatalf("step %d: progress = %+v, done = %v; expected %+v\n%s",
					i, first.Progress(), first.IsDone(), progress, scenarioYAML)
			}
		}
		for _, actual := range []*analysis.Summary{first.Finish(), second.Finish()} {
			if !reflect.DeepEqual(actual, expected) {
				t.Errorf("summary = %+v, expected %+v\n%s", actual, expected, scenarioYAML)
			}
		}
	}
}

func TestCallsAfterEndOfRunChangeNothing(t *testing.T) {
	expected := requirePassingRun(t, sixPeriodScenario).Summary
	execution, spy := startSpiedRun(t, sixPeriodScenario, orchestrator.Options{})
	for range 10 {
		execution.StepPeriod()
	}
	summary := execution.Finish()

	execution.StepPeriod()
	execution.Close()
	if execution.Finish() != summary || !reflect.DeepEqual(summary, expected) {
		t.Errorf("summary = %+v, expected %+v from each call of Finish", summary, expected)
	}
	if closeCount := spy.closeCount.Load(); closeCount != 1 {
		t.Errorf("the engine was closed %d times, expected once", closeCount)
	}
	for _, err := range []error{execution.Emit(&trace.Ballot{}), execution.SendCommand(0, &trace.Ballot{})} {
		if !errors.Is(err, orchestrator.ErrRunEnded) {
			t.Errorf("error = %v, expected %v", err, orchestrator.ErrRunEnded)
		}
	}
}

func TestEndEarlyMatchesRunWithShorterDuration(t *testing.T) {
	execution, _ := startSpiedRun(t, sixPeriodScenario, orchestrator.Options{})
	execution.StepPeriod()
	execution.StepPeriod()
	execution.EndEarly()
	execution.StepPeriod()

	expected := runtest.RunInMemory(t, sixPeriodScenario, "duration=20m").Summary
	if actual := execution.Finish(); !reflect.DeepEqual(actual, expected) {
		t.Errorf("summary = %+v, expected %+v", actual, expected)
	}
}

func TestEndingRunEarlyStoresInvalidRunAndClosesEngine(t *testing.T) {
	endRunByReason := map[string]func(*orchestrator.Execution){
		"the caller finished the run at 20m":  func(execution *orchestrator.Execution) { execution.Finish() },
		"the caller abandoned the run at 20m": (*orchestrator.Execution).Close,
	}
	for expectedReason, endRun := range endRunByReason {
		directory := t.TempDir()
		execution, spy := startSpiedRun(t, sixPeriodScenario, orchestrator.Options{OutputDirectory: directory})
		execution.StepPeriod()
		execution.StepPeriod()
		endRun(execution)

		if closeCount := spy.closeCount.Load(); closeCount != 1 || !execution.IsDone() {
			t.Errorf("close count = %d, done = %v; expected 1 and true", closeCount, execution.IsDone())
		}
		var stored analysis.Summary
		if err := trace.ReadJSON(filepath.Join(directory, trace.SummaryFile), &stored); err != nil {
			t.Fatal(err)
		}
		assertInvalid(t, &stored, expectedReason)
		assertInvalid(t, execution.Finish(), expectedReason)
		if _, err := orchestrator.CheckRunDirectory(directory); !errors.Is(err, orchestrator.ErrIncomplete) {
			t.Errorf("CheckRunDirectory returned %v, expected %v", err, orchestrator.ErrIncomplete)
		}
	}
}

func TestUnreachableExecutionClosesItsEngine(t *testing.T) {
	const maxCollectionCount = 1000
	_, spy := startSpiedRun(t, sixPeriodScenario, orchestrator.Options{})
	for range maxCollectionCount {
		runtime.GC()
		if spy.closeCount.Load() == 1 {
			return
		}
	}
	t.Errorf("the engine is still open after %d garbage collections", maxCollectionCount)
}

func TestCallFromCallbackPanicsAndRunCanStillBeClosed(t *testing.T) {
	var execution *orchestrator.Execution
	execution, spy := startSpiedRun(t, sixPeriodScenario, orchestrator.Options{
		OnProgress: func(orchestrator.Progress) { execution.Finish() },
	})
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "Execution.Finish was called from") {
			t.Errorf("panic = %s, expected one that names Execution.Finish", message)
		}
		execution.Close()
		if closeCount := spy.closeCount.Load(); closeCount != 1 {
			t.Errorf("the engine was closed %d times, expected once", closeCount)
		}
	}()
	execution.StepPeriod()
}

func TestEngineThatCannotStartGivesFinishedInvalidRun(t *testing.T) {
	s := runtest.Resolve(t, sixPeriodScenario)
	if _, err := orchestrator.StartRun(t.Context(), s, orchestrator.Options{}); err == nil {
		t.Error("StartRun accepted options without an engine")
	}

	failToStart := func(context.Context, *scenario.Scenario) (engine.Engine, error) { return nil, errors.New("no port") }
	execution, err := orchestrator.StartRun(t.Context(), s, orchestrator.Options{Engine: orchestrator.Launcher{Start: failToStart}})
	if err != nil {
		t.Fatal(err)
	}
	execution.StepPeriod()
	assertInvalid(t, completeRun(execution), "the nodes could not start: no port")
}

// The writer drops the rows of a table that no component lists.
func TestComponentsListEveryBuiltInTable(t *testing.T) {
	directory := t.TempDir()
	const scenarioYAML = "{duration: 1s, consensus: hybrid, nodes: 4, workload: {rate: 1}, trace: {arrivals: true, messages: true}}"
	execution, _ := startSpiedRun(t, scenarioYAML, orchestrator.Options{OutputDirectory: directory})
	completeRun(execution)

	for _, table := range trace.ListBuiltInTables() {
		_, err := os.Stat(trace.TablePath(directory, table))
		if err != nil && table != trace.TableSites { // this network has no sites
			t.Errorf("the run directory has no table %s", table)
		}
	}
}
