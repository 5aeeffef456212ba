package sweep

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/orchestrator/runtest"
)

func TestResultsAndEstimatesMatchStandaloneRuns(t *testing.T) {
	const firstSeed, seedCount, variantCount = 7, 4, 4
	outputDirectory := t.TempDir()
	config := newTestConfig(seedCount, "adversaries.a.hashrate=10%,40%", "adversaries.a.kind=wave,hopper")
	config.Overrides = []string{"seed=" + strconv.Itoa(firstSeed)}

	byHashrate, results := runSweep(t, config, outputDirectory)

	const expectedPrefix = "seed,adversaries.a.hashrate,adversaries.a.kind,"
	if !strings.HasPrefix(results, expectedPrefix) {
		t.Fatalf("results:\n%s\nexpected the prefix %q", results, expectedPrefix)
	}
	columns := parseCSVColumns(results)
	if actual := len(columns["summary.adversaries.a.kind"]); actual != seedCount*variantCount {
		t.Fatalf("the column summary.adversaries.a.kind has %d cells, expected %d", actual, seedCount*variantCount)
	}

	sharesByVariant := map[string][]*stats.Ratio{}
	for rowIndex, seed := range columns["seed"] {
		if expected := strconv.Itoa(firstSeed + rowIndex/variantCount); seed != expected {
			t.Fatalf("row %d has seed %s, expected %s", rowIndex, seed, expected)
		}
		hashrate := columns["adversaries.a.hashrate"][rowIndex]
		kind := columns["adversaries.a.kind"][rowIndex]
		standalone := runtest.RunInMemory(t, testScenarioYAML, "seed="+seed, "adversaries.a.hashrate="+hashrate, "adversaries.a.kind="+kind)
		if actual := columns["digest"][rowIndex]; actual != standalone.Digest {
			t.Fatalf("row %d has digest %s, expected %s", rowIndex, actual, standalone.Digest)
		}

		variantName := hashrate + " " + kind
		share := stats.NewRatio(float64(*standalone.Adversaries["a"].BlockCount), float64(standalone.Chain.Height))
		sharesByVariant[variantName] = append(sharesByVariant[variantName], share)
	}

	directory := must(OpenDirectory(outputDirectory))
	defer directory.Close()
	view := ViewOptions{BaselineSetting: "adversaries.a.kind=hopper", Metrics: []string{"*.revenue_share"}}
	byKind := must(directory.ComputeEstimates(view))

	const metric = "adversaries.a.revenue_share"
	testCases := []struct {
		name             string
		actual, expected stats.Estimate
	}{
		{
			name:     "mean",
			actual:   byHashrate.Variants[1].Means[metric],
			expected: stats.EstimateRatio(sharesByVariant["10% hopper"]),
		},
		{
			name:     "difference from the default baseline",
			actual:   byHashrate.Variants[3].Differences[metric],
			expected: stats.EstimateRatioDifference(sharesByVariant["40% hopper"], sharesByVariant["10% hopper"]),
		},
		{
			name:     "difference from a selected baseline",
			actual:   byKind.Variants[2].Differences[metric],
			expected: stats.EstimateRatioDifference(sharesByVariant["40% wave"], sharesByVariant["40% hopper"]),
		},
	}
	for _, testCase := range testCases {
		actual, expected := testCase.actual, testCase.expected
		boundsError := math.Abs(*actual.Low-*expected.Low) + math.Abs(*actual.High-*expected.High)
		if actual.Count != seedCount || boundsError > 1e-12 {
			t.Errorf("%s = %v from %d values, expected %v from %d", testCase.name, actual, actual.Count, expected, seedCount)
		}
	}
}

func TestEstimatesIncludeRunNotes(t *testing.T) {
	const expected = "of 8 runs, such as adversaries.a.from=9d, nodes=4, seed 1: the attack of a never began"
	const unexpected = "from=0s"

	estimates, _ := runSweep(t, newTestConfig(2, "adversaries.a.from=0s,9d", "nodes=4,6"), t.TempDir())

	actual := strings.Join(estimates.Notes, "\n")
	if !strings.Contains(actual, expected) || strings.Contains(actual, unexpected) {
		t.Errorf("notes = %q, expected them to contain %q and not %q", estimates.Notes, expected, unexpected)
	}
}

func TestMetricWildcardMatchesSlash(t *testing.T) {
	const pattern, name = "adversaries.*.profit_pct", "adversaries.on/off.profit_pct"
	if !matchFieldName(pattern, name) {
		t.Errorf("matchFieldName(%q, %q) = false, expected true", pattern, name)
	}
}

func TestHeadlineMetricsFollowScenario(t *testing.T) {
	testCases := []struct {
		name, scenarioYAML   string
		expected, unexpected []string
	}{
		{
			name:         "late attack and a defense",
			scenarioYAML: defendedScenarioYAML,
			expected: []string{
				"adversaries.a.advantage_in_attack_pct", "adversaries.a.profit_in_attack_pct", "adversaries.a.revenue_rate_in_attack_pct",
				"defense.honest_loss_pct", "chain.mean_wait_s",
			},
			unexpected: []string{"adversaries.a.advantage_pct", "adversaries.a.profit_pct", "commits.interval_p50_s"},
		},
		{
			name:         "attack throughout",
			scenarioYAML: testScenarioYAML,
			expected:     []string{"adversaries.a.advantage_pct", "adversaries.a.revenue_rate_pct"},
			unexpected:   []string{"adversaries.a.advantage_in_attack_pct", "adversaries.a.profit_pct", "defense.honest_loss_pct"},
		},
		{
			name:         "committee",
			scenarioYAML: "consensus: pbft\nnodes: 4\nduration: 5 rounds\n",
			expected:     []string{"commits.interval_p50_s", "commits.max_interval_s"},
		},
	}
	for _, testCase := range testCases {
		estimates, _ := estimateScenario(t, testCase.scenarioYAML, 1)
		actual := estimates.HeadlineMetrics()
		isShown := func(metric string) bool { return slices.Contains(actual, metric) }
		isHidden := func(metric string) bool { return !isShown(metric) }
		if slices.ContainsFunc(testCase.expected, isHidden) || slices.ContainsFunc(testCase.unexpected, isShown) {
			t.Errorf("%s: headline metrics = %q, expected %q and not %q", testCase.name, actual, testCase.expected, testCase.unexpected)
		}
	}
}
