package report

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// formattingErrorPattern matches the output of a formatting mistake or of an undefined value that was converted to an integer.
var formattingErrorPattern = regexp.MustCompile(`NaN|\bInf\b|%!|<nil>|\d{19}`)

func TestLoadRunPageMatchesPageFromEmittedRows(t *testing.T) {
	testCases := []struct{ name, scenario, expectedFigures string }{
		{
			name:            "hybrid",
			scenario:        hybridScenario,
			expectedFigures: "difficulty profit flags controller verdicts trust chain forks propagation topology",
		},
		{
			name:            "no blocks",
			scenario:        `{nodes: 4, duration: 1ms}`,
			expectedFigures: "chain topology",
		},
		{
			name:            "one node",
			scenario:        `{nodes: 1, duration: 1h, seed: 2}`,
			expectedFigures: "difficulty chain forks topology",
		},
		{
			name:            "large network with arrivals",
			scenario:        `{nodes: 500, duration: 10 blocks, trace: {arrivals: true}}`,
			expectedFigures: "difficulty chain forks propagation topology",
		},
		{
			name:            "rejected rounds",
			scenario:        `{nodes: 7, consensus: pbft, duration: 700 rounds, pbft: {invalid_proposals: 20%}}`,
			expectedFigures: "verdicts chain topology",
		},
		{
			name:            "no rounds",
			scenario:        `{nodes: 4, consensus: pbft, duration: 10m, faults: [{kind: crash, at: 0s}]}`,
			expectedFigures: "chain topology",
		},
		{
			name:            "late attack and failed expectation",
			scenario:        `{nodes: 9, duration: 1d, adversaries: {late: {kind: selfish, from: 23h}}, expect: ["1 == 2"]}`,
			expectedFigures: "difficulty profit chain forks propagation topology",
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			run := runScenario(t, testCase.scenario)

			run.assertLoadedPageIsIdentical(t)
			if actual := listFigureNames(run.page); actual != testCase.expectedFigures {
				t.Errorf("figures = %q, expected %q", actual, testCase.expectedFigures)
			}
			if run.page.Status != string(run.summary.Status) {
				t.Errorf("status = %q, expected %q", run.page.Status, run.summary.Status)
			}

			html := mustSucceed(run.page.RenderHTML())
			htmlWithoutDigest := bytes.ReplaceAll(html, []byte(run.summary.Digest), nil)
			if match := formattingErrorPattern.Find(htmlWithoutDigest); match != nil {
				t.Errorf("the page contains %q, expected no match of %s", match, formattingErrorPattern)
			}
		})
	}
}

// The observer is in a minority partition for four days, so the defense evaluates blocks that a reorg later reverts.
func TestLoadRunPageOmitsDefenseStepsRevertedByReorg(t *testing.T) {
	run := runScenario(t, `
nodes: 8
duration: 12d
mining: {hashrate: {kind: equal}}
defense: {controller: pid, govern: true, window: 24}
adversaries: {wave: {kind: wave, nodes: n7}}
trace: {observer: n0}
faults: [{kind: partition, at: 1d, for: 4d, nodes: n0-n1}]
`)

	storedSteps := mustSucceed(trace.ReadTable[trace.DefenseStep](run.directory))
	if len(storedSteps) == len(run.collector.defense.Steps) {
		t.Fatalf("the collector kept all %d stored steps, expected a reorg to revert some", len(storedSteps))
	}
	run.assertLoadedPageIsIdentical(t)
}

func TestLoadRunPageAcceptsMissingEmptyTables(t *testing.T) {
	testCases := []struct{ name, scenario string }{
		{name: "mining", scenario: `{nodes: 4, duration: 2h}`},
		{name: "no blocks", scenario: `{nodes: 4, duration: 1ms, trace: {arrivals: true}}`},
		{name: "no labels", scenario: `{nodes: 4, consensus: pbft, duration: 5 rounds}`},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			run := runScenario(t, testCase.scenario)
			if removeEmptyTables(t, run.directory) == 0 {
				t.Error("removed 0 files, expected the run to have an empty table")
			}

			run.assertLoadedPageIsIdentical(t)
			safetyResult := mustSucceed(orchestrator.CheckRunDirectory(run.directory))
			if !reflect.DeepEqual(*safetyResult, run.summary.Safety) {
				t.Errorf("safety result = %+v, expected %+v", *safetyResult, run.summary.Safety)
			}
			if _, err := trace.ReadTable[trace.Label](run.directory); err != nil {
				t.Errorf("error for the labels = %v, expected nil", err)
			}
			if _, err := trace.ReadTable[trace.Message](run.directory); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("error for a table that the run did not store = %v, expected fs.ErrNotExist", err)
			}
		})
	}
}

// removeEmptyTables removes each empty table of a run directory, including the labels, and returns how many it removed.
func removeEmptyTables(t *testing.T, directory string) (removedCount int) {
	t.Helper()
	paths := mustSucceed(filepath.Glob(trace.TablePath(directory, "*")))
	paths = append(paths, trace.TablePath(directory, trace.TableLabels))
	for _, path := range paths {
		if mustSucceed(os.Stat(path)).Size() == 0 {
			testenv.RequireNoError(t, os.Remove(path))
			removedCount++
		}
	}
	return removedCount
}

func TestLoadRunPageRejectsMissingNonEmptyTable(t *testing.T) {
	run := runScenario(t, `{nodes: 4, duration: 2h}`)
	run.removeTable(t, "chain")

	const expected = "chain.jsonl: no such file or directory; the run's checksums show that a non-empty table was lost"
	_, err := LoadRunPage(run.directory)
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("error = %v, expected it to contain %q", err, expected)
	}
}

func TestLoadRunPageWithoutLabelsIdentifiesAdversaries(t *testing.T) {
	run := runScenario(t, `
nodes: 8
duration: 4d
defense: {controller: static, window: 24}
mining: {difficulty: {kind: epoch, window: 24}}
trace: {arrivals: true}
adversaries:
  wave: {kind: wave, nodes: n7, hashrate: 35%, active: 24 blocks, idle: 24 blocks, identities: fresh}
  hog: {kind: selfish, nodes: n6, hashrate: 15%, from: 3d}
`)
	expectedFlagRows := requireTableRows(t, run.page, "Flags")
	isSyntheticWaveOperator := func(row []string) bool {
		operator, groundTruth := row[2], row[3]
		return strings.HasPrefix(operator, "m") && groundTruth == "wave"
	}
	if !slices.ContainsFunc(expectedFlagRows, isSyntheticWaveOperator) {
		t.Fatalf("flag rows = %q, expected one for a synthetic operator name of the wave", expectedFlagRows)
	}

	run.removeTable(t, trace.TableLabels)
	page := run.loadPage(t)

	if page.Status != "passed" || page.Verdict != run.page.Verdict {
		t.Errorf("status and verdict = %q and %q, expected %q and %q", page.Status, page.Verdict, "passed", run.page.Verdict)
	}
	if !reflect.DeepEqual(page.KeyMetrics, run.page.KeyMetrics) {
		t.Errorf("key metrics = %v, expected %v", page.KeyMetrics, run.page.KeyMetrics)
	}
	if actual, expected := getLastElement(page.Findings), "no labels.jsonl"; !strings.Contains(actual, expected) {
		t.Errorf("last finding = %q, expected it to contain %q", actual, expected)
	}
	for _, name := range []string{"flags", "forks", "propagation", "topology"} {
		if actual, expected := requireChart(t, page, name), requireChart(t, run.page, name); !reflect.DeepEqual(actual, expected) {
			t.Errorf("chart %s = %+v, expected %+v", name, actual, expected)
		}
	}
	if actual := requireTableRows(t, page, "Flags"); !reflect.DeepEqual(actual, expectedFlagRows) {
		t.Errorf("flag rows = %q, expected %q", actual, expectedFlagRows)
	}

	difficultyPlot := requirePlot(t, page, "difficulty")
	if len(difficultyPlot.Panels) != 1 {
		t.Errorf("panel count of the difficulty figure = %d, expected 1", len(difficultyPlot.Panels))
	}
	if actual, expected := difficultyPlot.Highlights[0].Intervals[0], (figure.Interval{From: 3, To: 4}); actual != expected {
		t.Errorf("first highlighted interval = %v, expected %v", actual, expected)
	}
	if page.findFigure("profit") != nil {
		t.Errorf("figures = %q, expected no profit figure", listFigureNames(page))
	}
	if row := requireTableRows(t, page, "Peers")[0]; row[0] != "n7" || row[1] != "wave" || row[4] != "unknown" {
		t.Errorf("first peer row = %q, expected node n7, role wave and an unknown block count", row)
	}

	// A run that is killed early has stored no label yet, and may have stored flags for blocks that it has not stored.
	run.removeSummary(t)
	run.writeTable(t, trace.TableLabels, nil)
	run.writeTable(t, "blocks", nil)
	testenv.RequireNoError(t, trace.WriteJSON(filepath.Join(run.directory, trace.ManifestFile), trace.Manifest{FormatVersion: 1}))
	if actual := requireTableRows(t, run.loadPage(t), "Flags"); !reflect.DeepEqual(actual, expectedFlagRows) {
		t.Errorf("flag rows of the killed run = %q, expected %q", actual, expectedFlagRows)
	}
}

func TestLoadRunPageUsesObserverChainWithoutFinalChain(t *testing.T) {
	run := runScenarioUntil(t, `{nodes: 4, duration: 1d, network: {latency: {kind: constant, delay: 1ms}}}`, 12*units.Hour)
	run.writeTable(t, "chain", nil) // as if the run had lost its nodes

	page := run.loadPage(t)

	if staleCount := slices.Max(getStaleBlockSeries(t, page).Y); staleCount > 0 {
		t.Errorf("stale block count = %v, expected 0", staleCount)
	}
	requireChart(t, page, "difficulty")
}

func TestInvalidOrKilledRunPageHasWarningsAndNoResults(t *testing.T) {
	run := runScenarioUntil(t, hybridScenario, 3*units.Day)

	assertPageHasNoResults(t, run.page, "invalid")
	if actual, expected := run.page.Findings[0], "interrupted at 3d"; !strings.Contains(actual, expected) {
		t.Errorf("first finding = %q, expected it to contain %q", actual, expected)
	}

	// A killed run has no summary and no final chain. Its tables end at different times, possibly in the middle of a line.
	run.removeSummary(t)
	run.writeTable(t, "chain", nil)
	maxStaleCount := slices.Max(getStaleBlockSeries(t, run.page).Y)
	for _, table := range []trace.Table{"tips", "rounds", "labels", "blocks", "blocks"} {
		lines := bytes.SplitAfter(run.readTable(table), []byte("\n"))
		firstHalf := bytes.Join(lines[:len(lines)/2], nil)
		run.writeTable(t, table, append(firstHalf, `{"t_`...))

		page := run.loadPage(t)

		assertPageHasNoResults(t, page, "incomplete")
		if staleCount := slices.Max(getStaleBlockSeries(t, page).Y); staleCount > maxStaleCount {
			t.Errorf("stale block count with half of the table %s = %v, expected at most %v", table, staleCount, maxStaleCount)
		}
	}
}

// assertPageHasNoResults checks that page has expectedStatus, no key metric and no profit figure, and that it still
// has diagnostic figures, each with a warning.
func assertPageHasNoResults(t *testing.T, page *Page, expectedStatus string) {
	t.Helper()
	if page.Status != expectedStatus {
		t.Errorf("status = %q, expected %q", page.Status, expectedStatus)
	}
	if len(page.KeyMetrics) > 0 {
		t.Errorf("key metrics = %v, expected none", page.KeyMetrics)
	}
	if page.findFigure("profit") != nil || page.findFigure("difficulty") == nil {
		t.Errorf("figures = %q, expected a difficulty figure and no profit figure", listFigureNames(page))
	}

	expectedWarning := strings.ToUpper(expectedStatus) + " RUN"
	for _, f := range page.Figures {
		if !bytes.Contains(f.RenderSVG(400), []byte(expectedWarning)) {
			t.Errorf("the SVG of the figure %s lacks the expected warning %q", f.Name, expectedWarning)
		}
	}
}

func TestLoadRunPageDetectsEditedScenario(t *testing.T) {
	run := runScenario(t, `{nodes: 4, consensus: hybrid, duration: 3h}`)
	testenv.RequireNoError(t, os.WriteFile(filepath.Join(run.directory, trace.ScenarioFile), []byte(`{nodes: 4, duration: 3h}`), 0o666))

	page := run.loadPage(t)

	if page.Status != "altered" || !strings.Contains(page.Verdict, "in scenario.yaml,") {
		t.Errorf("status and verdict = %q and %q, expected altered and a verdict that names scenario.yaml", page.Status, page.Verdict)
	}
}

// FuzzEditedRunDirectory appends text to one table of a run. LoadRunPage must either return an error, or return a page
// that has the status "altered" and does not interpret the text as markup.
func FuzzEditedRunDirectory(f *testing.F) {
	run := runScenario(f, `
nodes: 5
consensus: hybrid
duration: 2h
pbft: {validators: 4}
trust: {model: reputation}
defense: {controller: static}
adversaries: {wave: {kind: wave}}
`)
	tables := []trace.Table{
		trace.TableLabels, "blocks", "chain", "tips", "events", "rounds", "votes",
		"trust", "committees", "flags", "params", "governance", "penalties",
	}

	const rowForAnyTable = `{"t_us":5,"node":"n1","height":1,"round":1,"id":"b1","miner":"<script>","operator":"<script>",` +
		`"kind":"flagged","change":"bar","subject":"n1","value":1e308,"theta":-1e308}`
	for tableIndex := range tables {
		f.Add(uint8(tableIndex), rowForAnyTable)
	}
	labelsIndex := uint8(slices.Index(tables, trace.TableLabels))
	f.Add(labelsIndex, `{"t_us":-9007199254740991,"kind":"hashrate","node":"n4","value":-1}`)
	governanceIndex := uint8(slices.Index(tables, "governance"))
	f.Add(governanceIndex, `{"t_us":9007199254740991,"kind":"proposed","proposal":1,"penalised":0,"fpr":1e-320,"delay":1e308}`)

	f.Fuzz(func(t *testing.T, tableIndex uint8, appendedText string) {
		table := tables[int(tableIndex)%len(tables)]
		originalContent := run.readTable(table)
		run.writeTable(t, table, slices.Concat(originalContent, []byte(appendedText)))
		defer run.writeTable(t, table, originalContent)

		page, err := LoadRunPage(run.directory)
		if err != nil {
			return
		}
		if appendedText != "" && page.Status != "altered" {
			t.Errorf("status = %q, expected altered", page.Status)
		}
		if bytes.Contains(mustSucceed(page.RenderHTML()), []byte("<script")) {
			t.Error("the page contains a script element, expected the text to be escaped")
		}
	})
}
