package report

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// hybridScenario has mining, a committee, both agents, both types of adversary and a fault.
const hybridScenario = `
nodes: 16
duration: 8d
consensus: hybrid
pbft: {validators: n0-n6, error_rate: 5%}
defense: {controller: static, window: 48}
mining: {difficulty: {kind: epoch, window: 48}}
trust: {model: reputation}
adversaries:
  wave: {kind: wave, nodes: n15, hashrate: 35%, active: 48 blocks, idle: 48 blocks}
  liar: {kind: flip, nodes: n3, rate: 100%}
faults: [{kind: partition, at: 2d, for: 3h, nodes: n8-n12}]
`

// mustSucceed returns value, and panics if err is not nil.
func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func resolveScenario(scenarioYAML string) *scenario.Scenario {
	parsed := mustSucceed(scenario.Parse("test.yaml", []byte(scenarioYAML)))
	return mustSucceed(parsed.Resolve())
}

// testRun is a run that has ended, with the collector that received its rows and the page that the collector built.
type testRun struct {
	collector *RunCollector
	directory string
	summary   *analysis.Summary
	page      *Page
}

// runScenario runs a scenario to its end on the memory engine.
func runScenario(t testing.TB, scenarioYAML string) testRun {
	t.Helper()
	return runScenarioUntil(t, scenarioYAML, units.Never)
}

// runScenarioUntil runs a scenario on the memory engine, and interrupts it if it reaches interruptTime.
func runScenarioUntil(t testing.TB, scenarioYAML string, interruptTime units.Time) testRun {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	s := resolveScenario(scenarioYAML)
	run := testRun{collector: NewRunCollector(s), directory: t.TempDir()}
	options := orchestrator.Options{
		Engine:          memory.NewLauncher(),
		OutputDirectory: run.directory,
		OnRow:           run.collector.Observe,
		OnProgress: func(progress orchestrator.Progress) {
			if progress.Now >= interruptTime {
				cancel()
			}
		},
	}
	run.summary = mustSucceed(orchestrator.Run(ctx, s, options))
	run.page = mustSucceed(run.collector.BuildFinalPage(run.directory))
	return run
}

// loadPage builds the page from the current content of the run directory.
func (run testRun) loadPage(t testing.TB) *Page {
	t.Helper()
	page, err := LoadRunPage(run.directory)
	testenv.RequireNoError(t, err)
	return page
}

func (run testRun) removeTable(t testing.TB, table trace.Table) {
	t.Helper()
	testenv.RequireNoError(t, os.Remove(trace.TablePath(run.directory, table)))
}

func (run testRun) writeTable(t testing.TB, table trace.Table, content []byte) {
	t.Helper()
	testenv.RequireNoError(t, os.WriteFile(trace.TablePath(run.directory, table), content, 0o666))
}

func (run testRun) readTable(table trace.Table) []byte {
	return mustSucceed(os.ReadFile(trace.TablePath(run.directory, table)))
}

func (run testRun) removeSummary(t testing.TB) {
	t.Helper()
	testenv.RequireNoError(t, os.Remove(filepath.Join(run.directory, trace.SummaryFile)))
}

// assertLoadedPageIsIdentical checks that the run directory gives the same HTML as the rows that the run emitted.
func (run testRun) assertLoadedPageIsIdentical(t testing.TB) {
	t.Helper()
	actual := mustSucceed(run.loadPage(t).RenderHTML())
	expected := mustSucceed(run.page.RenderHTML())
	if !bytes.Equal(actual, expected) {
		t.Errorf("the page from the directory (%d bytes) differs from the expected page (%d bytes)", len(actual), len(expected))
	}
}

// listFigureNames returns the names of the page's figures, separated by spaces.
func listFigureNames(page *Page) string {
	var names []string
	for _, f := range page.Figures {
		names = append(names, f.Name)
	}
	return strings.Join(names, " ")
}

// requireChart returns the chart of the figure with the given name.
func requireChart(t testing.TB, page *Page, name string) figure.Chart {
	t.Helper()
	f := page.findFigure(name)
	if f == nil {
		t.Fatalf("figures = %q, expected them to include %q", listFigureNames(page), name)
	}
	return f.Chart
}

func requirePlot(t testing.TB, page *Page, name string) *figure.Plot {
	t.Helper()
	return requireChart(t, page, name).(*figure.Plot)
}

func requireLanes(t testing.TB, page *Page, name string) []figure.Lane {
	t.Helper()
	return requireChart(t, page, name).(*figure.LaneChart).Lanes
}

// requireTableRows returns the rows of the first table whose title starts with titlePrefix.
func requireTableRows(t testing.TB, page *Page, titlePrefix string) [][]string {
	t.Helper()
	index := slices.IndexFunc(page.Tables, func(table Table) bool { return strings.HasPrefix(table.Title, titlePrefix) })
	if index < 0 {
		t.Fatalf("tables = %v, expected one whose title starts with %q", page.Tables, titlePrefix)
	}
	return page.Tables[index].Rows
}

// getStaleBlockSeries returns the cumulative number of stale blocks from the forks figure.
func getStaleBlockSeries(t testing.TB, page *Page) figure.Series {
	t.Helper()
	return requirePlot(t, page, "forks").Panels[0].Series[0]
}

func getLastElement[T any](elements []T) T {
	return elements[len(elements)-1]
}
