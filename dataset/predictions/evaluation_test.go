package predictions

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/dataset"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

const (
	committeeScenario = `
consensus: pbft
nodes: 7
duration: 40 rounds
pbft: {error_rate: 10%, invalid_proposals: 10%}
adversaries: {liar: {kind: flip, nodes: 1, rate: 15%}, double: {kind: equivocate, nodes: 1}}
`
	miningScenario = `
nodes: 8
duration: 600 blocks
mining: {difficulty: {kind: epoch, window: 24}}
defense: {window: 24}
adversaries: {wave: {kind: wave, hashrate: 40%, active: 24 blocks, idle: 24 blocks}}
`
	hybridScenario = `
consensus: hybrid
nodes: 8
duration: 30 blocks
pbft: {validators: n0-n3}
adversaries: {liar: {kind: flip, nodes: 1}, wave: {kind: wave, hashrate: 40%, active: 10 blocks, idle: 10 blocks}}
`
)

// testDataset is a data set with the directories and the summaries of its runs.
type testDataset struct {
	*dataset.Dataset
	runs              []*dataset.Run
	summaryByDigest   map[string]*analysis.Summary
	directoryByDigest map[string]string
}

// exportRuns runs a scenario once with each list of overrides, and exports the runs with the given --split.
func exportRuns(t *testing.T, scenarioYAML, split string, overridesByRun ...[]string) *testDataset {
	t.Helper()
	d := &testDataset{summaryByDigest: map[string]*analysis.Summary{}, directoryByDigest: map[string]string{}}
	for _, overrides := range overridesByRun {
		options := orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: t.TempDir()}
		summary, err := orchestrator.Run(t.Context(), runtest.Resolve(t, scenarioYAML, overrides...), options)
		testenv.RequireNoError(t, err)
		d.summaryByDigest[summary.Digest] = summary
		d.directoryByDigest[summary.Digest] = options.OutputDirectory
	}

	options := dataset.Options{OutputDirectory: filepath.Join(t.TempDir(), "data"), Format: dataset.FormatCSV}
	testenv.RequireNoError(t, options.SplitShares.Set(split))
	_, err := dataset.Export(t.Context(), slices.Collect(maps.Values(d.directoryByDigest)), options)
	testenv.RequireNoError(t, err)
	d.Dataset, err = dataset.Open(options.OutputDirectory)
	testenv.RequireNoError(t, err)
	d.runs, err = d.ListRuns(t.Context())
	testenv.RequireNoError(t, err)
	return d
}

// listSeedOverrides returns a list of overrides for each of the seeds 1 to seedCount.
func listSeedOverrides(seedCount int, overrides ...string) (overridesByRun [][]string) {
	for seed := range seedCount {
		overridesByRun = append(overridesByRun, append([]string{fmt.Sprint("seed=", seed+1)}, overrides...))
	}
	return overridesByRun
}

// formatRows returns the header and a CSV row for each node of d for which getScore returns a score.
func (d *testDataset) formatRows(getScore func(*dataset.Run, dataset.Node) any) []string {
	lines := []string{"run_id,node,score"}
	for _, run := range d.runs {
		for _, node := range run.Nodes {
			if score := getScore(run, node); score != nil {
				lines = append(lines, fmt.Sprintf("%s,%s,%v", run.ID, node.Name, score))
			}
		}
	}
	return lines
}

func (d *testDataset) evaluateRows(t *testing.T, evaluation Evaluation, lines []string) (*Report, error) {
	t.Helper()
	return evaluation.Run(t.Context(), d.Directory, testenv.WriteTempFile(t, "scores.csv", strings.Join(lines, "\n")))
}

func (d *testDataset) requireReport(t *testing.T, getScore func(*dataset.Run, dataset.Node) any) *Report {
	t.Helper()
	report, err := d.evaluateRows(t, Evaluation{Split: dataset.SplitTest}, d.formatRows(getScore))
	testenv.RequireNoError(t, err)
	return report
}

func getLabelAsScore(_ *dataset.Run, node dataset.Node) any {
	if node.IsAdversary {
		return 1
	}
	return 0
}

func TestTrustBaselinesMatchSummariesOfRuns(t *testing.T) {
	for _, model := range []string{"reputation", "beta", "eigentrust", "formula"} {
		d := exportRuns(t, committeeScenario, "0%,0%,100%", listSeedOverrides(3, "trust.model="+model)...)
		report := d.requireReport(t, func(run *dataset.Run, node dataset.Node) any {
			return -d.summaryByDigest[run.Digest].Trust.Scores[node.SourceNode]
		})

		var expectedAUC float64
		for _, summary := range d.summaryByDigest {
			expectedAUC += *summary.Trust.AUC / float64(len(d.runs))
		}
		baselines := report.Roles[0].Baselines
		baseline := baselines[slices.IndexFunc(baselines, func(b BaselineReport) bool { return b.Name == model })]
		testenv.AssertNear(t, model+": per-run AUC", *baseline.PerRun.Mean, expectedAUC, 1e-12)
		testenv.AssertNear(t, model+": pooled AUC", report.Baselines[model], report.AUC, 0)
		testenv.AssertNear(t, model+": margin of the paired difference", *baseline.Difference.Pooled.Margin, 0, 0)
	}
}

func TestDetectorBaselineReachesScoreOfEachFlag(t *testing.T) {
	d := exportRuns(t, miningScenario, "0%,0%,100%", listSeedOverrides(1)...)
	flags, err := trace.ReadTable[trace.Flag](d.directoryByDigest[d.runs[0].Digest])
	testenv.RequireNoError(t, err)
	if len(flags) == 0 {
		t.Fatal("the defense raised no flag")
	}

	baselinesByRole, err := listBaselines(Evaluation{}.TrustOptions)
	testenv.RequireNoError(t, err)
	baselines := baselinesByRole[dataset.RoleMiner]
	detector := baselines[slices.IndexFunc(baselines, func(b baseline) bool { return b.name == "detector" })]
	testenv.RequireNoError(t, d.ForEachRun(t.Context(), "", func(run *dataset.Run) error {
		features, err := extractFeatures(run)
		testenv.RequireNoError(t, err)
		for _, flag := range flags {
			if flag.Kind != trace.FlagRaised {
				continue
			}
			// The score crosses theta in the round of the flag, so it is the peak up to that height.
			prefix := *features
			prefix.chain = features.chain[:flag.Height]
			scoreByName, err := detector.computeScores(t.Context(), &prefix)
			testenv.RequireNoError(t, err)
			node := run.Nodes[slices.IndexFunc(run.Nodes, func(node dataset.Node) bool { return node.SourceName == flag.Operator })]
			testenv.AssertNear(t, "peak score at the first flag", scoreByName[node.Name], *flag.Score, 1e-4)
			return nil
		}
		return fmt.Errorf("none of %d flags was raised", len(flags))
	}))
}

func TestAUCOfKnownPredictions(t *testing.T) {
	// Each of the three seeds has two variants.
	overrides := slices.Concat(listSeedOverrides(3), listSeedOverrides(3, "duration=30 rounds"))
	d := exportRuns(t, committeeScenario, "0%,0%,100%", overrides...)
	testCases := map[string]struct {
		getScore                       func(*dataset.Run, dataset.Node) any
		expectedPooled, expectedPerRun float64
	}{
		"labels":   {getLabelAsScore, 1, 1},
		"inverted": {func(run *dataset.Run, node dataset.Node) any { return -getLabelAsScore(run, node).(int) }, 0, 0},
		"constant": {func(*dataset.Run, dataset.Node) any { return 0.5 }, 0.5, 0.5},
		// An adversary outranks the honest nodes of its own seed and of lower ones: 6 of 9 pairs of seeds.
		"offset by seed": {func(run *dataset.Run, node dataset.Node) any {
			return 2*int(run.Seed) + getLabelAsScore(run, node).(int)
		}, 6.0 / 9, 1},
	}
	for name, testCase := range testCases {
		report := d.requireReport(t, testCase.getScore)
		role := report.Roles[0]
		testenv.AssertNear(t, name+": pooled AUC", report.AUC, testCase.expectedPooled, 1e-12)
		testenv.AssertNear(t, name+": per-run AUC", *role.Predictions.PerRun.Mean, testCase.expectedPerRun, 1e-12)
		expectedCounts := NodeCounts{RunCount: 6, SeedCount: 3, NodeCount: 42, AdversaryCount: 12}
		if role.NodeCounts != expectedCounts || role.Predictions.Pooled.Count != 3 {
			t.Errorf("%s: counts = %+v with %d clusters, expected %+v with 3",
				name, role.NodeCounts, role.Predictions.Pooled.Count, expectedCounts)
		}
	}
}

func TestRolesAreEvaluatedSeparately(t *testing.T) {
	d := exportRuns(t, hybridScenario, "0%,0%,100%", listSeedOverrides(2)...)
	report := d.requireReport(t, func(run *dataset.Run, node dataset.Node) any {
		if node.Role == dataset.RoleMiner {
			return 5
		}
		return getLabelAsScore(run, node)
	})
	if len(report.Roles) != 2 || report.AUC != 0.75 || !strings.Contains(report.Notes[0], "shorter than three defense windows") {
		t.Errorf("report = %+v, expected two roles with the AUCs 1 and 0.5, and a note on the short chains", report)
	}

	validatorRows := d.formatRows(func(run *dataset.Run, node dataset.Node) any {
		if node.Role != dataset.RoleValidator {
			return nil
		}
		return getLabelAsScore(run, node)
	})
	_, err := d.evaluateRows(t, Evaluation{Split: dataset.SplitTest}, validatorRows)
	if err == nil || !strings.Contains(err.Error(), "miners of the test split, and each one in features/nodes needs a row, unless --role") {
		t.Errorf("error = %v, expected one for the missing miners", err)
	}
	report, err = d.evaluateRows(t, Evaluation{Split: dataset.SplitTest, Role: dataset.RoleValidator}, validatorRows)
	testenv.RequireNoError(t, err)
	testenv.AssertNear(t, "AUC of the validators", report.AUC, 1, 0)
}

func TestRowsOfOtherSplitsAreValidatedAndIgnored(t *testing.T) {
	d := exportRuns(t, committeeScenario, "50%,0%,50%", listSeedOverrides(4)...)
	trainRowCount := 0
	rows := d.formatRows(func(run *dataset.Run, node dataset.Node) any {
		if run.Split == dataset.SplitTrain {
			trainRowCount++
			return 9
		}
		return getLabelAsScore(run, node)
	})
	report, err := d.evaluateRows(t, Evaluation{Split: dataset.SplitTest}, rows)
	testenv.RequireNoError(t, err)
	if report.AUC != 1 || trainRowCount == 0 || report.IgnoredRowCount != trainRowCount {
		t.Errorf("AUC = %g with %d ignored rows, expected 1 with %d", report.AUC, report.IgnoredRowCount, trainRowCount)
	}

	run := d.runs[slices.IndexFunc(d.runs, func(run *dataset.Run) bool { return run.Split == dataset.SplitTest })]
	rowPrefix := run.ID + "," + run.Nodes[0].Name + ","
	otherRows := slices.DeleteFunc(rows, func(row string) bool { return strings.HasPrefix(row, rowPrefix) })
	expectedByLastRow := map[string]string{
		"":                fmt.Sprintf("has no score for the node %s of the run %s; it lacks 1 of", run.Nodes[0].Name, run.ID),
		rowPrefix + "NaN": `:29: the score "NaN" is not a number`,
		rowPrefix:         `:29: the score "" is not a number`,
		otherRows[1]:      "already has a score on line 2",
		run.ID + ",n0,1":  fmt.Sprintf(`:29: the run %s has no node "n0"`, run.ID),
		"other,n0,1":      `:29: the data set has no run_id "other"`,
	}
	for lastRow, expected := range expectedByLastRow {
		_, err := d.evaluateRows(t, Evaluation{Split: dataset.SplitTest}, slices.Concat(otherRows, []string{lastRow}))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: error = %v, expected %q", lastRow, err, expected)
		}
	}
}
