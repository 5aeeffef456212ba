package sweep

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// newSampledConfig returns a sweep of a short wave attack with two variants.
func newSampledConfig(seedCount int, sampleTexts ...string) Config {
	const scenarioYAML = `{nodes: 8, duration: 5h, adversaries: {a: {kind: wave}}, faults: [{kind: crash, at: 1h, nodes: 1}]}`
	config := newTestConfig(seedCount, "mining.difficulty.kind=epoch,asert")
	config.Source = must(scenario.Parse("test.yaml", []byte(scenarioYAML)))
	for _, text := range sampleTexts {
		config.Samples = append(config.Samples, must(ParseSample(text)))
	}
	return config
}

func TestDrawsAreInTheSyntaxOfTheirKey(t *testing.T) {
	for text, expectedPattern := range map[string]string{
		"nodes=4..6":                                `^[456]$`,
		"adversaries.A.nodes=1..3":                  `^[123]$`,
		"adversaries.a.amplitude=0..1":              `^\d\d?(\.\d\d?)?%$`,
		"network.latency.sigma=1..2":                `^1(\.\d{1,4})?$`,
		"faults[0].at=1h..4h":                       `^[123]h(\d+m)?(\d+s)?$`,
		"adversaries.a.idle=10 blocks..12 blocks":   `^1[012] blocks$`,
		"warmup=0..1s":                              `^[\d.]+(ms|us)$`,
		"mining.block_size=2kB..3kB":                `^(2\d\d\d|[23]k)B$`,
		"network.bandwidth=2Mbit..3Mbit":            `^2\d+k?bit$`,
		"adversaries.a.intervals.0.from=10m..10m1s": `^10m0\.\d+s$`,
	} {
		plan, err := newSampledConfig(1, text).BuildPlan(t.Context())
		testenv.RequireNoError(t, err)
		var values []string
		for seed := range int64(30) {
			value := plan.Manifest.Samples[0].drawValue(seed)
			values = append(values, value)
			if _, err := plan.resolveRun(0, seed); err != nil || !regexp.MustCompile(expectedPattern).MatchString(value) {
				t.Errorf("%s gives %q and the error %v, expected a valid match of %s", text, value, err, expectedPattern)
			}
		}
		slices.Sort(values)
		if distinct := slices.Compact(values); len(distinct) < 3 {
			t.Errorf("%s gives only %q, expected at least 3 values", text, distinct)
		}
	}
}

func TestDrawsAreUniformAndIndependent(t *testing.T) {
	const seedCount = 4000
	share := Sample{Key: "a", Min: "20%", Max: "60%", Type: "share"}
	count := Sample{Key: "b", Min: "1", Max: "4", Type: "integer"}
	var jointCounts [4][4]float64
	for seed := range int64(seedCount) {
		shareQuartile := min(int((must(parseScalar[units.Ratio](share.drawValue(seed)))-0.2)*10), 3)
		jointCounts[shareQuartile][must(units.ParseInteger(count.drawValue(seed)))-1]++
	}
	const expected = seedCount / 16
	for _, row := range jointCounts {
		if slices.ContainsFunc(row[:], func(actual float64) bool { return math.Abs(actual-expected) > 4*math.Sqrt(expected) }) {
			t.Fatalf("the joint counts are %v, expected about %d each", jointCounts, expected)
		}
	}
}

func TestRunsUseAndRecordOneDrawForEachSeed(t *testing.T) {
	const key = "adversaries.a.from"
	outputDirectory := t.TempDir()
	_, resultsCSV := runSweep(t, newSampledConfig(3, key+"=1h..4h"), outputDirectory)
	columns := parseCSVColumns(resultsCSV)
	values := columns[key]
	if len(values) != 6 || values[0] != values[1] || values[0] == values[2] {
		t.Fatalf("the column %s is %q, expected one value for both variants of each seed", key, values)
	}

	rowIndex := 0
	testenv.RequireNoError(t, withDirectory(outputDirectory, func(directory *Directory) error {
		return directory.ForEachRun(func(record RunRecord) error {
			value := values[rowIndex]
			expectedSeconds := fmt.Sprint(must(parseScalar[units.Time](value)).Seconds())
			if actual := columns["adversaries.a.from_s"][rowIndex]; actual != expectedSeconds || record.SampledValues[key] != value {
				t.Errorf("run %d started at %s s and records %v, expected %s", rowIndex, actual, record.SampledValues, value)
			}
			if command := directory.FormatRunCommand(record.Variant, record.Seed); !strings.Contains(command, key+"="+value) {
				t.Errorf("the command is %s, expected it to set %s", command, value)
			}
			rowIndex++
			return nil
		})
	}))
}

func TestSampledSweepIsTheSameWhenExtendedOrSharded(t *testing.T) {
	const sampleText = "adversaries.a.hashrate=10%..40%"
	_, expected := runSweep(t, newSampledConfig(3, sampleText), t.TempDir())

	extendedDirectory := t.TempDir()
	runSweep(t, newSampledConfig(1, sampleText), extendedDirectory)
	requireResumeError(t, newSampledConfig(3, "adversaries.a.hashrate=10%..41%"), extendedDirectory, "other --sample flags")
	if _, actual := runSweep(t, newSampledConfig(3, sampleText), extendedDirectory); actual != expected {
		t.Errorf("the extended sweep has the results\n%s\nexpected\n%s", actual, expected)
	}

	shardsDirectory, mergedDirectory := t.TempDir(), t.TempDir()
	for index := range 2 {
		config := newSampledConfig(3, sampleText)
		config.Shard = Shard{Index: index, Count: 2}
		runSweep(t, config, filepath.Join(shardsDirectory, fmt.Sprint(index)))
	}
	testenv.RequireNoError(t, must(MergeShards(t.Context(), []string{shardsDirectory}, mergedDirectory)).Close())
	if actual := readTextFile(t, mergedDirectory, ResultsFile); actual != expected {
		t.Errorf("the merged sweep has the results\n%s\nexpected\n%s", actual, expected)
	}
}

func TestInvalidDrawIsReportedWithItsValues(t *testing.T) {
	estimates, _ := runSweep(t, newSampledConfig(8, "adversaries.a.from=0s..3h", "adversaries.a.until=1m..4h"), t.TempDir())
	if estimates.Runs.Invalid == 0 || estimates.Runs.Passed == 0 {
		t.Fatalf("the runs are %+v, expected some invalid and some passed", estimates.Runs)
	}
	run := estimates.FailedRuns[0]
	for _, expectedText := range append(estimates.listDrawnOverrides(run.Seed), "--sample adversaries.a.until=", "is not after from") {
		if !strings.Contains(run.Reasons, expectedText) {
			t.Errorf("the reason is %q, expected it to contain %q", run.Reasons, expectedText)
		}
	}
}

func TestBadRangesAreRejected(t *testing.T) {
	for _, text := range []string{"nodes", "nodes=4", "nodes=4..", "=4..5", "nodes=4...5", "nodes=4..5..6"} {
		_, err := ParseSample(text)
		requireErrorContains(t, err, "MIN..MAX")
	}

	for text, expectedText := range map[string]string{
		"nodes=8..4":                         "MIN is greater than MAX",
		"nodes=4..8.5":                       "has a fractional part",
		"nodez=4..8":                         "--sample nodez=4",
		"adversaries.a.from=1..2h":           "is not a time",
		"adversaries.a.from=1h..9h":          "is not before the end of the run",
		"adversaries.a.hashrate=10..30%":     "a bare 10 is not a share",
		"adversaries.a.nodes=n1..n3":         "not a decimal integer",
		"adversaries.a.shape=sine..square":   "use --vary",
		"warmup=1h..9 blocks":                "must both be times, blocks or rounds",
		"network.bandwidth=1Mbit..unlimited": "needs finite bounds",
		"seed=1..5":                          "choose the seeds",
		"mining.difficulty.kind=a..b":        "would undo --vary",
		"nodes=4..8;NODES=5..6":              "sampled twice",
	} {
		_, err := newSampledConfig(1, strings.Split(text, ";")...).BuildPlan(t.Context())
		requireErrorContains(t, err, expectedText)
	}
}
