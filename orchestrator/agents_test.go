package orchestrator_test

import (
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

func TestNotesReportDefenseThatCouldNotScoreChain(t *testing.T) {
	const scenarioYAML = `
duration: 2d
nodes: 6
mining: {hashrate: {kind: list, shares: [5%]}}
trace: {observer: n0}
defense: {controller: static, window: 24}
`
	if notes := runtest.RunInMemory(t, scenarioYAML, "seed=1").Notes; len(notes) > 0 {
		t.Errorf("notes = %q, expected none for a defense that scored the whole chain", notes)
	}

	for _, test := range []struct{ override, expectedNote string }{
		{override: "defense.window=144", expectedNote: "scored no operator"},
		{override: "faults=[{kind: crash, at: 20h, nodes: n0}]", expectedNote: "that node was down"},
		{override: "faults=[{kind: partition, at: 20h, nodes: n0}]", expectedNote: "a partition separated that node"},
		{override: "faults=[{kind: clock_skew, at: 20h, nodes: n0, offset: -1d}]", expectedNote: "a clock_skew fault affected"},
		{override: "adversaries.e={kind: eclipse, victims: n0}", expectedNote: "was eclipsed by e"},
		{override: "adversaries.s={kind: selfish, nodes: n5, hashrate: 70%}", expectedNote: "published as the run stopped"},
		{override: "network.bandwidth=1kbit", expectedNote: "the network cannot keep up"},
	} {
		result := runtest.RunInMemory(t, scenarioYAML, test.override)
		if !hasNote(result, test.expectedNote) {
			t.Errorf("%s: notes = %q, expected one that contains %q", test.override, result.Notes, test.expectedNote)
		}
	}
}

func TestDetectionDelayIsMeasuredFromStartOfFlaggedAttack(t *testing.T) {
	result := runtest.RunInMemory(t, `
duration: 20d
nodes: 8
defense: {controller: static, window: 48}
adversaries:
  steady: {kind: wave, amplitude: 0, hashrate: 5%}
  late: {kind: wave, active: 48 blocks, idle: 48 blocks, from: 12d}
`)

	// The adversary "late" attacks for the last 8 days, and the block time is 600 s.
	const (
		attackSeconds = 8 * 86400
		attackBlocks  = attackSeconds / 600
	)
	if actual := *result.Defense.DetectionDelaySeconds; actual > attackSeconds {
		t.Errorf("detection delay = %.0f s, expected at most %d s", actual, attackSeconds)
	}
	if actual := *result.Defense.SuppressionDelaySeconds; actual > attackSeconds {
		t.Errorf("suppression delay = %.0f s, expected at most %d s", actual, attackSeconds)
	}
	if actual := *result.Defense.DetectionDelayBlocks; actual > attackBlocks {
		t.Errorf("detection delay = %d blocks, expected at most %d", actual, attackBlocks)
	}
}

const governedScenario = `
duration: 200 rounds
consensus: pbft
nodes: 7
network: {latency: {kind: lognormal, median: 20ms, sigma: 0.3}}
adversaries: {liar: {kind: flip, nodes: n2}}
pbft: {invalid_proposals: 10%}
trust: {model: formula, govern: true}
`

func TestLongTimeoutDoesNotDelayTrustGovernance(t *testing.T) {
	findFirstChangeHeight := func(result *runtest.Result) int64 {
		changes := runtest.FilterRows[*trace.CommitteeChange](result)
		if len(changes) == 0 || len(result.Notes) > 0 {
			t.Fatalf("%d committee changes and the notes %q, expected a change and no note", len(changes), result.Notes)
		}
		return changes[0].Height
	}

	expected := findFirstChangeHeight(requirePassingRun(t, governedScenario))
	for _, duration := range []string{"duration=200 rounds", "duration=20s"} {
		result := runtest.Same(t, runtest.Cluster(t, 2), runtest.Resolve(t, governedScenario, "pbft.timeout=10m", duration))
		if actual := findFirstChangeHeight(result); actual != expected {
			t.Errorf("%s: first committee change at height %d, expected %d as under the default timeout", duration, actual, expected)
		}
	}
}

func TestNotesReportAbsentVerdictsThatDelayTrustGovernance(t *testing.T) {
	for timeout, expected := range map[string]bool{"null": false, "10m": true} {
		result := requirePassingRun(t, governedScenario, "adversaries.liar={kind: silent, nodes: n2, as: voter}", "pbft.timeout="+timeout)
		if actual := hasNote(result, "trust.govern lagged"); actual != expected {
			t.Errorf("pbft.timeout=%s: lag noted = %v, expected %v; notes: %q", timeout, actual, expected, result.Notes)
		}
	}
}
