package adversary_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const scheduleScenario = `
{nodes: 7, duration: 140s, network: {latency: {kind: constant, delay: 200ms}}, trace: {messages: true}}`

const fastMining = "mining={block_time: 1s, difficulty: {kind: lwma, blocks: 10}}"

// threeIntervals fit in scheduleScenario, with honest time before, between and after them.
var threeIntervals = units.Intervals{
	{From: 10 * units.Second, Until: 35 * units.Second},
	{From: 55 * units.Second, Until: 80 * units.Second},
	{From: 100 * units.Second, Until: 125 * units.Second},
}

// formatIntervals returns the key intervals with the given value.
func formatIntervals(intervals units.Intervals) string {
	var items []string
	for _, interval := range intervals {
		items = append(items, fmt.Sprintf("{from: %s, until: %s}", interval.From, interval.Until))
	}
	return "intervals: [" + strings.Join(items, ", ") + "]"
}

// forEachKind calls test for every registered kind under each consensus that it supports, with a function that runs it with a schedule.
func forEachKind(t *testing.T, test func(t *testing.T, run func(scheduleKeys string) *runtest.Result)) {
	// With their defaults, these would rarely deviate in a short run, or would leave a mode untested.
	variantsByKind := map[string][]string{
		"wave":          {"active: 3s, idle: 3s"},
		"hopper":        {"threshold: 10%"},
		"recorded_wave": {"actions: testdata/low_hashrate.jsonl"},
		"timestamp":     {"mode: future, offset: 3s", "mode: warp"},
		"eclipse":       {"mode: starve", "mode: feed"},
		"flip":          {"rate: 90%", "idle: 5s, active: 5s"},
	}
	for _, kind := range new(config.Choice[adversary.Config]).Kinds() {
		settings := [][]string{{"consensus=pbft", "network.latency.delay=900ms"}}
		switch kind.New().(type) {
		case adversary.Miner:
			settings = [][]string{{"consensus=pow", fastMining}}
		case adversary.NodeWrapper:
			settings = append(settings, []string{"consensus=slots", "network.latency.delay=600ms"})
		}
		variants := variantsByKind[kind.Name]
		if variants == nil {
			variants = []string{"nodes: 2"}
		}

		for _, overrides := range settings {
			for _, keys := range variants {
				t.Run(kind.Name+"/"+overrides[0]+"/"+keys, func(t *testing.T) {
					test(t, func(scheduleKeys string) *runtest.Result {
						attack := fmt.Sprintf("adversaries.a={kind: %s, %s, %s}", kind.Name, keys, scheduleKeys)
						return runtest.RunInMemory(t, scheduleScenario, append(slices.Clone(overrides), attack)...)
					})
				})
			}
		}
	}
}

// findFirstDifference returns the time of the first frame that only one of two runs sent, or units.Never.
func findFirstDifference(a, b *runtest.Result) units.Time {
	framesA, framesB := runtest.FilterRows[*trace.Message](a), runtest.FilterRows[*trace.Message](b)
	for i := range min(len(framesA), len(framesB)) {
		if *framesA[i] != *framesB[i] {
			return min(framesA[i].At, framesB[i].At)
		}
	}
	return units.Never
}

func TestOneIntervalEqualsFromAndUntil(t *testing.T) {
	forEachKind(t, func(t *testing.T, run func(string) *runtest.Result) {
		expected, actual := run("from: 10s, until: 35s"), run(formatIntervals(threeIntervals[:1]))
		if !reflect.DeepEqual(actual.Summary, expected.Summary) {
			t.Errorf("summary = %+v, expected %+v", actual.Summary, expected.Summary)
		}
	})
}

// A run is compared with one whose attack has ended for good, so equal frames show that the adversary is honest between intervals.
func TestEachFurtherIntervalFirstChangesTheRunWithinIt(t *testing.T) {
	forEachKind(t, func(t *testing.T, run func(string) *runtest.Result) {
		previous := run("from: 139999ms")
		for i, interval := range threeIntervals {
			result := run(formatIntervals(threeIntervals[:i+1]))
			if at := findFirstDifference(result, previous); at < interval.From || at >= interval.Until {
				t.Errorf("interval %d first changes a frame at %s, expected a time in %v", i, at, interval)
			}
			if result.Safety.ViolationCount > 0 {
				t.Errorf("with %d intervals the safety checks report %+v, expected no violation", i+1, result.Safety)
			}
			previous = result
		}
	})
}

func TestEachIntervalStartsFromTheCurrentTip(t *testing.T) {
	for _, keys := range []string{"eclipse, mode: feed", "eclipse", "timestamp, mode: warp", "selfish", "double_spend"} {
		attack := "adversaries.a={nodes: n0, kind: " + keys + ", " + formatIntervals(threeIntervals) + "}"
		blocks := runtest.FilterRows[*trace.Block](runtest.RunInMemory(t, scheduleScenario, fastMining, attack))
		for _, interval := range threeIntervals {
			var publicHeight int64 // that every node had before the interval
			for _, block := range blocks {
				if block.At < interval.From-2*units.Second {
					publicHeight = max(publicHeight, block.Height)
				}
				if block.At >= interval.From && block.At < interval.Until && block.Miner == "n0" && block.Height <= publicHeight {
					t.Errorf("%s mined at height %d at %s, expected a height above %d", keys, block.Height, block.At, publicHeight)
				}
			}
		}
	}
}

func TestPoolSelectsLeaderForEachInterval(t *testing.T) {
	// n1 could lead the longest from the start, but only n0 can lead throughout the second interval.
	result := runtest.RunInMemory(t, scheduleScenario, fastMining,
		"adversaries.a={kind: selfish, nodes: n0-n1, "+formatIntervals(threeIntervals[:2])+"}",
		"faults=[{kind: crash, nodes: n0, at: 40s, for: 5s}, {kind: crash, nodes: n1, at: 70s, for: 5s}]")
	for _, label := range runtest.FilterRows[*trace.Label](result) {
		if label.Kind == trace.LabelHashrate && label.Node == 1 && label.Value > 0 && threeIntervals[:2].Contains(label.At) {
			t.Errorf("n1 leads the pool at %s, expected n0 in both intervals", label.At)
		}
	}
}

func TestAttackMetricsCoverAllIntervalsAndNoGap(t *testing.T) {
	result := runtest.RunInMemory(t, scheduleScenario, "mining={block_time: 1s, difficulty: {kind: fixed}}", "network.latency.delay=1ms",
		"adversaries.a={kind: wave, nodes: n0, hashrate: 40%, active: 1s, idle: 4s, "+formatIntervals(threeIntervals)+"}")
	var expectedReward float64
	for _, block := range runtest.FilterRows[*trace.Block](result) {
		if block.Miner == "n0" && threeIntervals.Contains(block.At) {
			expectedReward++
		}
	}

	metrics := result.Adversaries["a"]
	if actual := metrics.ListAttackIntervals(); !slices.Equal(actual, threeIntervals) {
		t.Errorf("the summary has the intervals %v, expected %v", actual, threeIntervals)
	}
	totals := metrics.TotalsInAttack
	const attackSeconds = 75
	for _, metric := range []struct {
		name                        string
		actual, expected, tolerance float64
	}{
		{"reward", *totals.Reward, expectedReward, 0},
		{"hashes", *totals.Hashes, 0.4 * attackSeconds / 5, 1e-9},
		{"honest_hashes", *totals.HonestHashes, 0.6 * attackSeconds, 1e-9},
		{"steady_reward", *totals.SteadyReward, 0.4 * attackSeconds, 0.5},
		{"steady_reward of the whole run", *metrics.Totals.SteadyReward, 0.4 * 140, 0.5},
	} {
		if math.Abs(metric.actual-metric.expected) > metric.tolerance {
			t.Errorf("%s = %v, expected %v", metric.name, metric.actual, metric.expected)
		}
	}
}

// Three silent validators of seven leave no quorum.
func TestCommitteeResumesBetweenIntervalsThatStallIt(t *testing.T) {
	result := runtest.RunInMemory(t, scheduleScenario, "consensus=pbft",
		"adversaries.a={kind: silent, nodes: 3, "+formatIntervals(threeIntervals)+"}")
	if result.Safety.ViolationCount > 0 {
		t.Errorf("the safety checks report %+v, expected no violation", result.Safety)
	}
	isInGap := func(commit *trace.Commit) bool {
		return commit.At > threeIntervals[1].Until && commit.At < threeIntervals[2].From
	}
	if !slices.ContainsFunc(runtest.FilterRows[*trace.Commit](result), isInGap) {
		t.Error("no block was committed between the last two intervals")
	}
}

func TestIntervalsGiveOneDigestOnEveryEngine(t *testing.T) {
	intervals := "intervals: [{from: 2s, until: 8s}, {from: 12s, until: 18s}, {from: 24s}]"
	s := runtest.Resolve(t, scheduleScenario, "consensus=hybrid", "duration=30s", fastMining,
		"adversaries.a={kind: selfish, nodes: 2, "+intervals+"}", "adversaries.b={kind: flip, "+intervals+"}",
		"adversaries.c={kind: replay, "+intervals+"}")
	runtest.Same(t, tcp.NewLauncher(), s)
	runtest.Same(t, runtest.Cluster(t, 2), s)
}

func TestAdjacentIntervalsAreJoined(t *testing.T) {
	s := runtest.Resolve(t, scheduleScenario, "adversaries.a={kind: selfish, intervals: [{until: 5s}, {from: 5s, until: 7s}, {from: 9s}]}")
	base := s.Adversaries["a"].Value.Common()
	if actual, expected := base.FormatSchedule()[0], "intervals: [{until: 7s}, {from: 9s}]"; actual != expected {
		t.Errorf("the schedule is %s, expected %s", actual, expected)
	}
}

func TestInvalidIntervalsAreRejected(t *testing.T) {
	source, err := scenario.Parse("test.yaml", []byte(scheduleScenario))
	if err != nil {
		t.Fatal(err)
	}
	testCases := []struct{ keys, expectedText string }{
		{"intervals: []", "intervals: has 0 items"},
		{"intervals: [" + strings.Repeat("{}, ", 1001) + "]", "intervals: has 1001 items, expected 1 to 1000"},
		{"intervals: [{from: 5s, until: 5s}]", "intervals.0.until: 5s is not after from"},
		{"intervals: [{from: 1s, until: 5s}, {from: 4s}]", "intervals.1.from: 4s is before the end of the previous"},
		{"intervals: [{from: 8s, until: 9s}, {until: 2s}]", "intervals.1.from: 0s is before the end of the previous"},
		{"intervals: [{from: 1s}, {from: 4s}]", "intervals.0.until: is required"},
		{"intervals: [{until: 1s}, {from: 140s}]", "intervals.1.from: 2m20s is not before the end of the run"},
		{"from: 0s, intervals: [{from: 1s}]", "intervals: cannot be combined with from or until"},
		{"until: 9s, intervals: [{from: 1s}]", "intervals: cannot be combined with from or until"},
	}
	for _, tc := range testCases {
		_, err := source.Resolve("adversaries.a={kind: selfish, " + tc.keys + "}")
		if err == nil || !strings.Contains(err.Error(), "adversaries.a."+tc.expectedText) {
			t.Errorf("%.60s: error = %v, expected %q", tc.keys, err, tc.expectedText)
		}
	}
}

func TestOverridesCanReplaceFromWithIntervals(t *testing.T) {
	source, err := scenario.Parse("test.yaml", []byte(scheduleScenario))
	if err != nil {
		t.Fatal(err)
	}
	s, err := source.Resolve("adversaries.a={kind: selfish, from: 1s}", "adversaries.a.from=null", "adversaries.a.intervals=[{from: 2s}]")
	if err != nil {
		t.Fatal(err)
	}
	if startTime := s.Adversaries["a"].Value.Common().StartTime(); startTime != 2*units.Second {
		t.Errorf("the attack starts at %s, expected 2s", startTime)
	}
}
