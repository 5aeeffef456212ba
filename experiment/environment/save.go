package environment

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/actionlog"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// actionsFileName is the base name of the actions in a run directory's inputs.
const actionsFileName = "actions.jsonl"

// SaveRun stores the episode that has just ended in outputDirectory, which must be empty or absent, and returns the run's summary.
// The actions are an input of the stored scenario. The run is their replay, so episodes that are not stored never encode a trace.
func (e *Environment) SaveRun(ctx context.Context, outputDirectory string) (*analysis.Summary, error) {
	episodeSummary, err := e.Summary()
	if err != nil {
		return nil, err
	}

	scratchDirectory, err := os.MkdirTemp("", "wavetank-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratchDirectory)
	replayScenario, err := e.buildReplayScenario(scratchDirectory)
	if err != nil {
		return nil, err
	}

	summary, err := orchestrator.Run(ctx, replayScenario, orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: outputDirectory})
	if err != nil {
		return nil, err
	}
	if err := checkRunValid(summary); err != nil {
		return nil, err
	}
	if !areResultsEqual(*summary, *episodeSummary) {
		return nil, fmt.Errorf("the replay in %s differs from the episode; an input file of the scenario may have changed", outputDirectory)
	}
	return summary, nil
}

// buildReplayScenario returns the scenario that replays the episode. Its input files are in scratchDirectory.
func (e *Environment) buildReplayScenario(scratchDirectory string) (*scenario.Scenario, error) {
	actionsPath := filepath.Join(scratchDirectory, actionsFileName)
	if err := actionlog.WriteFile(actionsPath, e.episode.actions, e.task.Actions); err != nil {
		return nil, err
	}

	replayScenario := *e.episode.scenario
	e.episode.hooks.selectRecording(&replayScenario, config.Path(actionsPath))
	if err := replayScenario.Save(scratchDirectory); err != nil {
		return nil, err
	}
	return scenario.Load(filepath.Join(scratchDirectory, trace.ScenarioFile))
}

// areResultsEqual compares two summaries without their digests, which an episode lacks, and without their notes, which may concern
// the keys of the agent that was replaced.
func areResultsEqual(first, second analysis.Summary) bool {
	first.Digest = second.Digest
	first.Notes = second.Notes
	return reflect.DeepEqual(first, second)
}
