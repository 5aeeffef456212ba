package sweep

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/topologies"
)

const injectedFailureMessage = "injected failure"

// newFailingLauncher returns a launcher of the memory engine that panics or returns an error for the run with nodeCount
// nodes on seed.
func newFailingLauncher(nodeCount int, seed int64, shouldPanic bool) orchestrator.Launcher {
	startEngine := func(ctx context.Context, resolved *scenario.Scenario) (engine.Engine, error) {
		if resolved.Seed != seed || resolved.Nodes != nodeCount {
			return memory.NewLauncher().Start(ctx, resolved)
		}
		if shouldPanic {
			panic(injectedFailureMessage)
		}
		return nil, errors.New(injectedFailureMessage)
	}
	return orchestrator.Launcher{Name: memory.EngineName, Start: startEngine}
}

func TestInvalidRunsAreCountedExcludedFromMeansAndRetried(t *testing.T) {
	workingConfig := newTestConfig(3, "nodes=6,8")
	_, expectedResults := runSweep(t, workingConfig, t.TempDir())

	for _, shouldPanic := range []bool{false, true} {
		t.Run(fmt.Sprintf("panic=%t", shouldPanic), func(t *testing.T) {
			const invalidRowIndex = 3 // variant 1 on seed 2
			outputDirectory := t.TempDir()
			failingConfig := workingConfig
			failingConfig.Engine = newFailingLauncher(8, 2, shouldPanic)

			estimates, results := runSweep(t, failingConfig, outputDirectory)
			if expected := (RunCounts{Passed: 5, Invalid: 1}); estimates.Runs != expected {
				t.Fatalf("run counts = %+v, expected %+v", estimates.Runs, expected)
			}
			variant := estimates.Variants[1]
			height := variant.Means["chain.height"]
			if height.Count != 2 || *height.Mean < 20 || variant.PairCount != 2 {
				t.Fatalf("mean height = %v from %d runs, with %d pairs; expected at least 20 from 2 runs, with 2 pairs",
					height, height.Count, variant.PairCount)
			}

			columns := parseCSVColumns(results)
			statusCell := columns["status"][invalidRowIndex]
			heightCell := columns["chain.height"][invalidRowIndex]
			reasonsCell := columns["reasons"][invalidRowIndex]
			if statusCell != "invalid" || heightCell != "" || !strings.Contains(reasonsCell, injectedFailureMessage) {
				t.Fatalf("status = %q, height = %q and reasons = %q; expected invalid, no height and %q",
					statusCell, heightCell, reasonsCell, injectedFailureMessage)
			}

			_, actualResults := runSweep(t, workingConfig, outputDirectory)
			if actualResults != expectedResults {
				t.Fatalf("results after resuming:\n%s\nexpected:\n%s", actualResults, expectedResults)
			}
		})
	}
}

func TestFailedRunsAreIncludedInMeansAndKeptByPolicy(t *testing.T) {
	testCases := []struct {
		policy            KeepPolicy
		expectedKeptCount int
	}{
		{policy: KeepFailed, expectedKeptCount: 1},
		{policy: KeepAll, expectedKeptCount: 3},
		{policy: KeepNone, expectedKeptCount: 0},
	}
	for _, testCase := range testCases {
		t.Run(string(testCase.policy), func(t *testing.T) {
			outputDirectory := t.TempDir()
			sweepConfig := newTestConfig(3)
			sweepConfig.Overrides = []string{"expect=[seed != 2]"}
			sweepConfig.Keep = testCase.policy

			estimates, _ := runSweep(t, sweepConfig, outputDirectory)

			if actual := estimates.Runs.Status(); actual != analysis.StatusFailed {
				t.Errorf("status = %s, expected %s", actual, analysis.StatusFailed)
			}
			if actual := estimates.Variants[0].Means["chain.height"].Count; actual != 3 {
				t.Errorf("the mean uses %d runs, expected 3", actual)
			}
			keptSummaries := must(filepath.Glob(filepath.Join(outputDirectory, "runs/*/summary.json")))
			if len(keptSummaries) != testCase.expectedKeptCount {
				t.Errorf("kept summaries = %q, expected %d", keptSummaries, testCase.expectedKeptCount)
			}
			expectsDirectory := testCase.expectedKeptCount > 0
			if actual := estimates.FailedRuns[0].RunDirectory; (actual != "") != expectsDirectory {
				t.Errorf("directory of the failed run = %q, expected a directory: %t", actual, expectsDirectory)
			}
		})
	}
}

// inputFileTopology is a line topology that has an input file, and that is disconnected on seed 3.
type inputFileTopology struct {
	Path config.Path `yaml:"path"`
}

func (*inputFileTopology) Graph(nodeCount int, seed int64) (*topologies.Graph, error) {
	if seed == 3 {
		return &topologies.Graph{Nodes: nodeCount}, nil
	}
	return new(topologies.Line).Graph(nodeCount, seed)
}

func init() {
	topologies.Register("input_file", "For tests.", func() topologies.Config { return &inputFileTopology{} })
}

func TestRunDetectsChangedInputAndRecordsUnresolvableSeed(t *testing.T) {
	outputDirectory := t.TempDir()
	inputPath := filepath.Join(t.TempDir(), "input")
	sweepConfig := newTestConfig(3)
	sweepConfig.Overrides = []string{"network.topology={kind: input_file, path: '" + inputPath + "'}"}

	// The input changes between planning and running.
	writeTextFile(t, inputPath, "before")
	originalPlan := must(sweepConfig.BuildPlan(t.Context()))
	writeTextFile(t, inputPath, "after")
	_, err := originalPlan.Run(t.Context(), outputDirectory, false, parallel.Pool{})
	requireErrorContains(t, err, "has changed since")

	// A plan of the changed input cannot resume that sweep.
	changedPlan := must(sweepConfig.BuildPlan(t.Context()))
	_, err = changedPlan.Run(t.Context(), outputDirectory, true, parallel.Pool{})
	requireErrorContains(t, err, "the scenario differs")

	// With the input restored, the sweep resumes, and only seed 3 is invalid.
	writeTextFile(t, inputPath, "before")
	estimates, _ := runSweep(t, sweepConfig, outputDirectory)
	if expected := (RunCounts{Passed: 2, Invalid: 1}); estimates.Runs != expected {
		t.Fatalf("run counts = %+v, expected %+v", estimates.Runs, expected)
	}
	if actual, expected := estimates.FailedRuns[0].Reasons, "not connected"; !strings.Contains(actual, expected) {
		t.Errorf("reasons = %q, expected them to contain %q", actual, expected)
	}
}

func TestRunRejectsLockedDirectory(t *testing.T) {
	outputDirectory := t.TempDir()
	plan := must(newTestConfig(1).BuildPlan(t.Context()))
	lockedDirectory := must(plan.Run(t.Context(), outputDirectory, true, parallel.Pool{}))
	defer lockedDirectory.Close()

	_, err := plan.Run(t.Context(), outputDirectory, true, parallel.Pool{})
	requireErrorContains(t, err, "another sweep is running")
}
