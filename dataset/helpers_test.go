package dataset

import (
	"encoding/json/v2"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/experiment/sweep"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/scenario"
)

const (
	// committeeScenario has a constant latency, so that most of its rows tie in time.
	committeeScenario = `
consensus: pbft
nodes: 7
duration: 20 rounds
network: {latency: {kind: constant, delay: 20ms}}
adversaries: {liar: {kind: flip, nodes: 2}}
`
	hybridScenario = `
consensus: hybrid
nodes: 8
duration: 60 blocks
pbft: {validators: n0-n3}
adversaries:
  liar: {kind: equivocate}
  wave: {kind: wave, active: 10 blocks, idle: 10 blocks, identities: fresh}
`
)

// storeSweep sweeps committeeScenario, and returns its sweep directory. Each of axisTexts is the value of a --vary flag.
func storeSweep(t *testing.T, keep sweep.KeepPolicy, seedCount int, axisTexts ...string) string {
	t.Helper()
	source, err := scenario.Parse("test.yaml", []byte(committeeScenario))
	testenv.RequireNoError(t, err)
	config := sweep.Config{Source: source, SeedCount: seedCount, Keep: keep}
	for _, text := range axisTexts {
		axis, err := sweep.ParseAxis(text)
		testenv.RequireNoError(t, err)
		config.Axes = append(config.Axes, axis)
	}
	plan, err := config.BuildPlan(t.Context())
	testenv.RequireNoError(t, err)
	directory, err := plan.Run(t.Context(), t.TempDir(), false, parallel.Pool{})
	testenv.RequireNoError(t, err)
	testenv.RequireNoError(t, directory.Close())
	return directory.Path
}

func newTestOptions(t *testing.T, include ...string) Options {
	outputDirectory := filepath.Join(t.TempDir(), "data")
	return Options{OutputDirectory: outputDirectory, Format: FormatJSONL, SplitShares: DefaultSplitShares(), Include: include}
}

func requireExport(t *testing.T, options Options, sources ...string) *Result {
	t.Helper()
	result, err := Export(t.Context(), sources, options)
	testenv.RequireNoError(t, err)
	return result
}

func requireErrorContains(t *testing.T, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		t.Fatalf("error = %v, expected one that contains %q", err, expectedText)
	}
}

// readFiles returns the content of each file under directory, by relative path.
func readFiles(t *testing.T, directory string) map[string]string {
	t.Helper()
	contentByPath := map[string]string{}
	err := fs.WalkDir(os.DirFS(directory), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(directory, path))
		contentByPath[path] = string(content)
		return err
	})
	testenv.RequireNoError(t, err)
	return contentByPath
}

// readJSONRows returns the rows of a JSONL file, whose path is relative to directory and has no extension.
func readJSONRows(t *testing.T, directory, path string) []map[string]any {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(directory, path+".jsonl"))
	testenv.RequireNoError(t, err)
	var rows []map[string]any
	for line := range strings.Lines(string(content)) {
		var row map[string]any
		testenv.RequireNoError(t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

func readRuns(t *testing.T, directory, split string) ([]*Run, error) {
	dataset, err := Open(directory)
	if err != nil {
		return nil, err
	}
	var runs []*Run
	err = dataset.ForEachRun(t.Context(), split, func(run *Run) error {
		runs = append(runs, run)
		return nil
	})
	return runs, err
}

func editFile(t *testing.T, path string, edit func(string) string) {
	t.Helper()
	content, err := os.ReadFile(path)
	testenv.RequireNoError(t, err)
	testenv.RequireNoError(t, os.WriteFile(path, []byte(edit(string(content))), 0o666))
}
