package sweep

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/scenario"
)

const testScenarioYAML = "nodes: 6\nduration: 20 blocks\nadversaries: {a: {kind: wave, active: 5 blocks, idle: 5 blocks}}\n"

// must returns value, or panics if err is not nil.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func requireErrorContains(t *testing.T, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		t.Fatalf("error = %v, expected one that contains %q", err, expectedText)
	}
}

func readTextFile(t *testing.T, pathElements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(pathElements...))
	testenv.RequireNoError(t, err)
	return string(content)
}

func writeTextFile(t *testing.T, path, text string) {
	t.Helper()
	testenv.RequireNoError(t, os.WriteFile(path, []byte(text), 0o666))
}

// newTestConfig returns a sweep of testScenarioYAML. Each of axisTexts is the value of a --vary flag.
func newTestConfig(seedCount int, axisTexts ...string) Config {
	config := Config{Source: must(scenario.Parse("test.yaml", []byte(testScenarioYAML))), SeedCount: seedCount}
	for _, text := range axisTexts {
		config.Axes = append(config.Axes, must(ParseAxis(text)))
	}
	return config
}

// runSweepAndKeepOpen runs or resumes a sweep in outputDirectory. The caller must close the result.
func runSweepAndKeepOpen(t *testing.T, config Config, outputDirectory string) *Directory {
	t.Helper()
	plan, err := config.BuildPlan(t.Context())
	testenv.RequireNoError(t, err)
	directory, err := plan.Run(t.Context(), outputDirectory, true, parallel.Pool{})
	testenv.RequireNoError(t, err)
	return directory
}

// runSweep runs or resumes a sweep in outputDirectory, and returns its estimates and the content of its results.csv.
func runSweep(t *testing.T, config Config, outputDirectory string) (estimates *Estimates, resultsCSV string) {
	t.Helper()
	directory := runSweepAndKeepOpen(t, config, outputDirectory)
	defer directory.Close()

	estimates, err := directory.ComputeEstimates(ViewOptions{})
	testenv.RequireNoError(t, err)
	return estimates, readTextFile(t, outputDirectory, ResultsFile)
}

// parseCSVColumns returns the cells of each column of text, keyed by the column's header.
func parseCSVColumns(text string) map[string][]string {
	rows := must(csv.NewReader(strings.NewReader(text)).ReadAll())
	header := rows[0]
	cellsByColumn := map[string][]string{}
	for _, row := range rows[1:] {
		for i, name := range header {
			cellsByColumn[name] = append(cellsByColumn[name], row[i])
		}
	}
	return cellsByColumn
}
