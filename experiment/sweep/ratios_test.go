package sweep

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/scenario"
)

// defendedScenarioYAML has an attack that starts late, and a defense that also penalizes honest miners.
const defendedScenarioYAML = `
nodes: 6
duration: 14d
warmup: 1d
mining: {churn: {outages: {every: 3d, for: 12h}}}
adversaries: {a: {kind: wave, hashrate: 30%, from: 4d}}
defense: {controller: static}
`

// estimateScenario returns the estimates of a sweep of scenarioYAML. Each of axisTexts is the value of a --vary flag.
func estimateScenario(t *testing.T, scenarioYAML string, seedCount int, axisTexts ...string) (estimates *Estimates, resultsCSV string) {
	t.Helper()
	config := newTestConfig(seedCount, axisTexts...)
	config.Source = must(scenario.Parse("test.yaml", []byte(scenarioYAML)))
	return runSweep(t, config, t.TempDir())
}

// A steady miner's true advantage is 0. In these runs the honest miners find about 5 blocks, so the mean of the runs' own
// advantages is about +30%, and about +15% in the longer variant.
func TestSteadyMinerHasNoAdvantageInShortRuns(t *testing.T) {
	const seedCount, maxMarginPercent = 600, 10
	const scenarioYAML = "nodes: 2\nadversaries: {a: {kind: wave, hashrate: 50%, amplitude: 0%}}\n"

	estimates, _ := estimateScenario(t, scenarioYAML, seedCount, "duration=100m,200m")

	for _, metric := range []string{"adversaries.a.advantage_pct", "adversaries.a.profit_in_attack_pct"} {
		mean, difference := estimates.Variants[0].Means[metric], estimates.Variants[1].Differences[metric]
		if mean.Count != seedCount || mean.Excludes(0) || *mean.Margin > maxMarginPercent || difference.Excludes(0) {
			t.Errorf("%s = %v from %d runs, with a difference of %v; expected 0 from %d runs, and no difference",
				metric, mean, mean.Count, difference, seedCount)
		}
	}
	if interval := estimates.Variants[0].Means["chain.mean_interval_s"]; interval.Excludes(600) {
		t.Errorf("mean interval = %v, expected 600", interval)
	}
}

func TestRatioOfOneRunEqualsItsSummaryField(t *testing.T) {
	isChecked := map[string]bool{}
	for _, scenarioYAML := range []string{
		defendedScenarioYAML,
		"nodes: 4\nduration: 200 blocks\nadversaries: {a: {kind: double_spend, hashrate: 40%, confirmations: 1}}\n",
		"consensus: pbft\nnodes: 4\nduration: 40 rounds\nadversaries: {a: {kind: flip, rate: 100%}}\ntrust: {model: formula}\n",
	} {
		estimates, results := estimateScenario(t, scenarioYAML, 1)
		columns := parseCSVColumns(results)
		for _, metric := range estimates.RatioMetrics {
			expected := *Field{Value: NumberLiteral(columns[metric][0])}.ParseMetric()
			if actual := estimates.Variants[0].Means[metric]; actual.Mean == nil || math.Abs(*actual.Mean-expected) > 1e-9 {
				t.Errorf("%s = %v, expected %v", metric, actual, expected)
			}
			_, fieldName := splitAdversaryMetric(metric)
			isChecked[fieldName] = true
		}
	}

	for fieldName := range ratioBuilderByField {
		if !isChecked[fieldName] {
			t.Errorf("no scenario has the totals of %s", fieldName)
		}
	}
}

func TestSuccessRateIsTotalSuccessesPerAttempt(t *testing.T) {
	const scenarioYAML = "nodes: 2\nduration: 30 blocks\nadversaries: {a: {kind: double_spend, hashrate: 30%, confirmations: 1}}\n"
	estimates, _ := estimateScenario(t, scenarioYAML, 20)

	means := estimates.Variants[0].Means
	expected := *means["adversaries.a.successes"].Mean / *means["adversaries.a.attempts"].Mean
	if actual := means["adversaries.a.success_rate"]; math.Abs(*actual.Mean-expected) > 1e-12 {
		t.Errorf("success rate = %v, expected %v", actual, expected)
	}
}

func TestRatioWithoutStoredTotalsIsMeanOfRuns(t *testing.T) {
	const metric = "adversaries.a.advantage_pct"
	sweepPath := t.TempDir()
	_, results := runSweep(t, newTestConfig(1), sweepPath)
	removeChecksums(t, sweepPath)
	journalPath := filepath.Join(sweepPath, JournalFile)
	writeTextFile(t, journalPath, regexp.MustCompile(`"totals\w*":\{[^}]*\},`).ReplaceAllString(readTextFile(t, journalPath), ""))

	directory := must(OpenDirectory(sweepPath))
	defer directory.Close()
	estimates := must(directory.ComputeEstimates(ViewOptions{Metrics: []string{metric}}))

	expected := *Field{Value: NumberLiteral(parseCSVColumns(results)[metric][0])}.ParseMetric()
	if actual := estimates.Variants[0].Means[metric]; *actual.Mean != expected || len(estimates.RatioMetrics) > 0 {
		t.Errorf("%s = %v with the ratios %q, expected %v and no ratio", metric, actual, estimates.RatioMetrics, expected)
	}
	if !slices.ContainsFunc(estimates.Notes, func(note string) bool { return strings.Contains(note, "lack the totals") }) {
		t.Errorf("notes = %q, expected one about the missing totals", estimates.Notes)
	}
}
