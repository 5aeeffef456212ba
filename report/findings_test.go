package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Each scenario has a condition without which its key metrics would be misleading.
func TestFindingsQualifyKeyMetrics(t *testing.T) {
	testCases := []struct {
		name, scenario string
		expectedTexts  []string
	}{
		{
			name: "voting attack starts after the last round",
			scenario: `{nodes: 7, consensus: pbft, duration: 30 rounds, trust: {model: beta},
adversaries: {liar: {kind: flip, nodes: n1, rate: 100%}, late: {kind: silent, nodes: n2, from: 10d}}}`,
			expectedTexts: []string{
				"100% of the Byzantine validators that attacked below",
				"The attack of n2 had not begun by the last round.",
			},
		},
		{
			name:          "mining stops early",
			scenario:      `{nodes: 4, duration: 2d, faults: [{kind: hashrate, at: 5h, factor: 0}]}`,
			expectedTexts: []string{"longest interval: 43."},
		},
		{
			name:          "permanent partition",
			scenario:      `{nodes: 4, duration: 1d, mining: {hashrate: {kind: equal}}, faults: [{kind: partition, at: 1h, nodes: 2}]}`,
			expectedTexts: []string{"did not converge", "other branches count as stale"},
		},
		{
			name:          "permanent crash",
			scenario:      `{nodes: 4, duration: 1d, faults: [{kind: crash, at: 1h, nodes: n3}]}`,
			expectedTexts: []string{"The live honest nodes ended on one chain"},
		},
		{
			name: "silent proposers",
			scenario: `{nodes: 7, consensus: pbft, duration: 1m, network: {latency: {kind: constant, delay: 100ms}}, pbft: {timeout: 2s},
cpu: none, adversaries: {mute: {kind: silent, nodes: n2}}}`,
			expectedTexts: []string{
				"Under the silent attack", "(n2), the committee", "median of 300\u00a0ms, a 99th percentile of 2.4\u00a0s",
			},
		},
		{
			name:          "committee stalls at the start",
			scenario:      `{nodes: 7, consensus: pbft, duration: 1h, faults: [{kind: crash, at: 0s, nodes: 3}]}`,
			expectedTexts: []string{"committed nothing in the last 60", "it had no quorum", "with no safety violation"},
		},
		{
			name:          "committee stalls later",
			scenario:      `{nodes: 7, consensus: pbft, duration: 2d, faults: [{kind: crash, at: 5m, nodes: 3}]}`,
			expectedTexts: []string{"committed nothing in the last 47.9"},
		},
		{
			name:          "mining attack starts after the run",
			scenario:      `{nodes: 4, duration: 9 blocks, adversaries: {wave: {kind: wave, from: 2d}}}`,
			expectedTexts: []string{"wave attacker mined honestly", "it was due at 2d"},
		},
		{
			name:          "mining attack ends early",
			scenario:      `{nodes: 4, duration: 2d, adversaries: {selfish: {kind: selfish, hashrate: 45%, until: 1d}}}`,
			expectedTexts: []string{"While it attacked"},
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			page := runScenario(t, testCase.scenario).page

			html := string(mustSucceed(page.RenderHTML()))
			for _, expected := range testCase.expectedTexts {
				if !strings.Contains(html, expected) {
					t.Errorf("verdict and findings = %q and %q, expected the page to contain %q", page.Verdict, page.Findings, expected)
				}
			}
		})
	}
}

func TestSummaryHasNoNotesWhenChainGrowsUntilEnd(t *testing.T) {
	run := runScenario(t, `{nodes: 4, duration: 1d}`)

	if len(run.summary.Notes) > 0 {
		t.Errorf("notes = %q, expected none", run.summary.Notes)
	}
}

// The first flag is released, so the detection delay is the time of the second one, which is confirmed.
func TestDetectionDelayFindingRefersToFirstConfirmedFlag(t *testing.T) {
	run := runScenario(t, `{nodes: 4, duration: 1d, defense: {controller: static},
adversaries: {wave: {kind: wave, nodes: n3, hashrate: 40%}}}`)
	flags := []*trace.Flag{
		{At: 4 * units.Hour, Height: 24, Kind: trace.FlagRaised, Operator: "n3"},
		{At: 8 * units.Hour, Height: 48, Kind: trace.FlagReleased, Operator: "n3"},
		{At: 12 * units.Hour, Height: 72, Kind: trace.FlagRaised, Operator: "n3"},
		{At: 16 * units.Hour, Height: 96, Kind: trace.FlagConfirmed, Operator: "n3"},
	}
	for _, flag := range flags {
		run.collector.Observe(flag)
	}
	run.collector.defense.Score(run.summary, units.Day)

	builder := run.collector.newPageBuilder(units.Day, run.collector.chain.BestChain)
	builder.fillValidRunPage(run.summary)

	const expected = "that it confirmed, the first was raised 12\u00a0h after"
	if actual := strings.Join(builder.page.Findings, " "); !strings.Contains(actual, expected) {
		t.Errorf("findings = %q, expected them to contain %q", actual, expected)
	}
}

func TestKeyMetricsAreUndefinedWithoutBlocks(t *testing.T) {
	page := runScenario(t, `{nodes: 4, duration: 1ms, adversaries: {a: {kind: wave}}}`).page

	// The wait is defined, because the whole run is one open interval.
	metrics := slices.DeleteFunc(page.KeyMetrics, func(metric NamedValue) bool { return metric.Name == "Wait for a block" })
	isDefined := func(metric NamedValue) bool { return metric.Value != UndefinedText }
	if len(metrics) != 4 || slices.ContainsFunc(metrics, isDefined) {
		t.Errorf("key metrics = %v, expected 4, each with the value %q", metrics, UndefinedText)
	}
}

func TestPageShowsNodesWhoseAttackNeverBeganAsHonest(t *testing.T) {
	run := runScenario(t, `{nodes: 4, consensus: hybrid, duration: 20 blocks,
adversaries: {voter: {kind: flip, nodes: n1-n2, from: 90d}, miner: {kind: selfish, nodes: n3, from: 90d}}}`)

	builder := run.collector.newEndedRunPageBuilder(run.summary, true)
	for _, node := range units.ListFirstNodes(4) {
		if actual := builder.describePeerRole(node); actual != "honest" {
			t.Errorf("role of %s = %q, expected honest", node, actual)
		}
	}
	if expected := "mined honestly"; !strings.Contains(run.page.Verdict, expected) {
		t.Errorf("verdict = %q, expected it to contain %q", run.page.Verdict, expected)
	}
}
