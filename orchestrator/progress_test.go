package orchestrator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// requireStalledRun runs a scenario in memory, and ends the test unless it failed with a progress violation and no other.
func requireStalledRun(t *testing.T, scenarioYAML string, overrides ...string) *runtest.Result {
	t.Helper()
	result := runtest.RunInMemory(t, scenarioYAML, overrides...)
	if result.Status != analysis.StatusFailed || result.Safety.Progress != safety.ProgressViolated || result.Safety.ViolationCount != 1 {
		t.Fatalf("overrides %q: status = %s and report = %+v, expected a failure with one violation, of progress",
			overrides, result.Status, result.Safety)
	}
	return result
}

// assertProgress checks the outcome of the progress check in report.
func assertProgress(t *testing.T, report *safety.Report, expected string) {
	t.Helper()
	if report.Progress != expected {
		t.Errorf("progress = %s (reason %q), expected %s", report.Progress, report.ProgressUnknownReason, expected)
	}
}

func assertContains(t *testing.T, actual, expectedSubstring string) {
	t.Helper()
	if !strings.Contains(actual, expectedSubstring) {
		t.Errorf("text = %q, expected it to contain %q", actual, expectedSubstring)
	}
}

// The fault ends at 2s, but the frames that it delayed by 100s block their links until about 102s.
func TestLagThatOutlastsItsFaultIsNotStall(t *testing.T) {
	runWithLag := func(t *testing.T, duration string) *runtest.Result {
		t.Helper()
		return requirePassingRun(t, pbftScenario,
			"nodes=4", "duration="+duration, "faults=[{kind: latency, factor: 1000, at: 1s, for: 1s}]")
	}

	t.Run("run ends before the links drain", func(t *testing.T) {
		result := runWithLag(t, "50s")
		assertProgress(t, &result.Safety, safety.ProgressUnknown)
		assertContains(t, result.Safety.ProgressUnknownReason,
			"the latency fault ended at 2s, and frames that it delayed may block their links until 1m42s")

		// Control: if the fault has no effect after its end, the same rows are a violation.
		// So the run is long enough to exceed the progress timeout.
		checker := safety.NewChecker(safety.CheckerConfig{
			Validators: result.Scenario.Validators(),
			Timeout:    result.Scenario.PBFT.Timeout,
			Faults:     []safety.Fault{{From: units.Second, Until: 2 * units.Second}},
		})
		for _, row := range result.Rows {
			checker.Observe(row)
		}
		assertProgress(t, checker.Finish(50*units.Second), safety.ProgressViolated)
	})

	t.Run("run ends after the links drain", func(t *testing.T) {
		result := runWithLag(t, "110s")
		assertProgress(t, &result.Safety, safety.ProgressHeld)
	})
}

func TestProgressHoldsOnlyIfHeightCommitsAfterAttackStarts(t *testing.T) {
	for _, test := range []struct{ attackKeys, duration, expected string }{
		// No height starts after 9900ms.
		{attackKeys: "nodes: n0-n1, from: 9900ms", duration: "10s", expected: safety.ProgressUnknown},
		{attackKeys: "nodes: n0, from: 9900ms", duration: "10s", expected: safety.ProgressUnknown},

		{attackKeys: "nodes: n0-n1, from: 1s", duration: "10s", expected: safety.ProgressUnknown},
		{attackKeys: "nodes: n0-n1, from: 1s, until: 2s", duration: "10s", expected: safety.ProgressHeld},
		{attackKeys: "nodes: n0, from: 1s", duration: "10s", expected: safety.ProgressHeld},

		// An attack that never starts is ignored.
		{attackKeys: "nodes: n0, from: 1h", duration: "5 rounds", expected: safety.ProgressHeld},
	} {
		t.Run(test.attackKeys, func(t *testing.T) {
			result := requirePassingRun(t, pbftScenario,
				"nodes=4", "duration="+test.duration, "adversaries={a: {kind: silent, "+test.attackKeys+"}}")
			assertProgress(t, &result.Safety, test.expected)
		})
	}
}

func TestProgressIsUnknownIfCommitteeNeverReceivesBlocks(t *testing.T) {
	result := requirePassingRun(t, hybridScenario, "network.topology={kind: full}", "duration=12h",
		`faults=[
			{kind: loss, rate: 99.999%, nodes: n0-n3, for: 6h},
			{kind: hashrate, factor: 0, nodes: n0-n3},
			{kind: hashrate, factor: 0, at: 5h}]`)

	if result.Chain.Height < 10 || *result.PBFT.CommittedHeight != 0 {
		t.Errorf("height = %d, committed height = %d; expected at least 10 and 0", result.Chain.Height, *result.PBFT.CommittedHeight)
	}
	assertProgress(t, &result.Safety, safety.ProgressUnknown)
}

func TestStalledCommitteeFailsRunAndReasonStatesQuorum(t *testing.T) {
	for _, test := range []struct {
		name, scenarioYAML string
		overrides          []string
		expectedReason     string
	}{
		{
			name:           "crash",
			overrides:      []string{"cpu=none", "faults=[{kind: crash, nodes: n1-n3, at: 2s}]"},
			expectedReason: "from 1.8s to the end at 10m, beyond the progress timeout of 24.048s; it had no quorum",
		},
		{
			name:           "crash that ends with the run, and a later short fault",
			overrides:      []string{"faults=[{kind: crash, nodes: n1-n3, at: 1m, for: 9m}, {kind: loss, at: 595s, for: 1s}]"},
			expectedReason: "no quorum (4 of 7 available, 5 needed; crashed: n1-n3)",
		},
		{
			name:           "crashes that take turns",
			overrides:      []string{"faults=[{kind: crash, nodes: n0-n2, at: 2s, for: 590s}, {kind: crash, nodes: n4-n6, at: 591s}]"},
			expectedReason: "no quorum (4 of 7 available, 5 needed; crashed: n4-n6)",
		},
		{
			name:           "partitions",
			overrides:      []string{"faults=[{kind: partition, nodes: n0-n1, at: 2s}, {kind: partition, nodes: n6, at: 3s}]"},
			expectedReason: "no quorum (4 of 7 available, 5 needed; unreachable: n0-n1, n6)",
		},
		{
			name:           "links slower than the longest timeout",
			overrides:      []string{"faults=[{kind: latency, nodes: n0-n2, delay: 70s, at: 2s}]"},
			expectedReason: "no quorum (4 of 7 available, 5 needed; unreachable: n0-n2)",
		},
		{
			name:           "round trip slower than the longest timeout",
			overrides:      []string{"faults=[{kind: latency, nodes: n0-n2, delay: 40s, at: 2s}]"},
			expectedReason: "no quorum (4 of 7 available, 5 needed; unreachable: n0-n2)",
		},
		{
			name:           "retransmissions slower than the longest timeout",
			overrides:      []string{"faults=[{kind: loss, nodes: n4-n6, rate: 99.5%, at: 2s}]"},
			expectedReason: "no quorum (4 of 7 available, 5 needed; unreachable: n4-n6)",
		},
		{
			name:           "total loss",
			overrides:      []string{"network.loss=100%"},
			expectedReason: "no quorum (0 of 7 available",
		},
		{
			name: "crash and silent validators, and a later short fault",
			overrides: []string{
				"adversaries={a: {kind: silent, nodes: n5-n6}}",
				"faults=[{kind: crash, nodes: n0, at: 2s}, {kind: loss, at: 595s, for: 1s}]",
			},
			expectedReason: "no quorum of honest validators (4 of 7 available, 5 needed; crashed: n0; faulty: n5-n6)",
		},
		{
			name:           "silent validators under loss and errors",
			overrides:      []string{"adversaries={a: {kind: silent, nodes: 3}}", "network.loss=20%", "pbft.error_rate=10%", "duration=1m"},
			expectedReason: "no quorum of honest validators (4 of 7 available, 5 needed; faulty:",
		},
		{
			name:           "only invalid proposals",
			overrides:      []string{"pbft.invalid_proposals=100%", "duration=1m"},
			expectedReason: "it had a quorum (7 of 7 available, 5 needed)",
		},
		{
			name:           "timeout that never grows to a round",
			overrides:      []string{"pbft.timeout=2ms", "nodes=4", "duration=5s"},
			expectedReason: "it had a quorum (4 of 4 available, 3 needed)",
		},
		{
			name:           "hybrid crash",
			scenarioYAML:   hybridScenario,
			overrides:      []string{"faults=[{kind: crash, nodes: n0-n1, at: 20h}]"},
			expectedReason: "no quorum (2 of 4 available, 3 needed; crashed: n0-n1)",
		},
		{
			name:           "hybrid with every clock far behind",
			scenarioYAML:   hybridScenario,
			overrides:      []string{"faults=[{kind: clock_skew, offset: -9d, at: 20h}]"},
			expectedReason: "no quorum (0 of 4 available, 3 needed; skewed clock: n0-n3)",
		},
		{
			name:           "hybrid with two clocks far behind",
			scenarioYAML:   hybridScenario,
			overrides:      []string{"faults=[{kind: clock_skew, nodes: n2-n3, offset: -9d, at: 10h}]"},
			expectedReason: "skewed clock: n2-n3",
		},
		{
			name:           "hybrid with two clocks and most of the hashrate far ahead",
			scenarioYAML:   hybridScenario,
			overrides:      []string{"faults=[{kind: clock_skew, nodes: n2-n14, offset: 9d, at: 5h}]", "duration=2d"},
			expectedReason: "skewed clock: n2-n3",
		},
		{
			name:         "hybrid silent validators, and a selfish miner",
			scenarioYAML: hybridScenario,
			overrides: []string{
				"adversaries={a: {kind: silent, nodes: n0-n1, from: 10h}, b: {kind: selfish, nodes: n9, hashrate: 30%}}",
			},
			expectedReason: "no quorum of honest validators (2 of 4 available, 3 needed; faulty: n0-n1)",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.scenarioYAML == "" {
				test.scenarioYAML = "{duration: 10m, consensus: pbft, nodes: 7, network: {latency: {kind: constant, delay: 100ms}}}"
			}
			result := requireStalledRun(t, test.scenarioYAML, test.overrides...)
			assertContains(t, result.Reasons[0], test.expectedReason)
		})
	}
}

func TestProgressIsUnknownShortlyAfterQuorumIsLostOrRestored(t *testing.T) {
	for _, interval := range []string{"at: 55s", "at: 1s, for: 58950ms"} {
		result := requirePassingRun(t, pbftScenario, "nodes=4", "duration=1m", "faults=[{kind: crash, nodes: n0-n1, "+interval+"}]")
		assertProgress(t, &result.Safety, safety.ProgressUnknown)
	}
}

func TestProgressHoldsUnderConditionsThatLastToEnd(t *testing.T) {
	for _, override := range []string{
		"faults=[{kind: latency, nodes: n1-n2, delay: 150ms}]",
		"faults=[{kind: latency, factor: 20, at: 5s}]",
		"faults=[{kind: latency, nodes: n3, delay: 50s, at: 5s}]",
		"faults=[{kind: crash, nodes: n0, at: 5s}]",
		"faults=[{kind: partition, nodes: n2, at: 5s}]",
		"faults=[{kind: loss, nodes: n1, rate: 99.9%, at: 5s}]",
		"faults=[{kind: loss, rate: 50%, at: 5s}]",
		"network.loss=50%",
		"network.bandwidth=20kbit",
		"pbft={error_rate: 20%, invalid_proposals: 30%}",
		"pbft.timeout=20ms",
	} {
		t.Run(override, func(t *testing.T) {
			for seed := range 5 {
				result := requirePassingRun(t, pbftScenario, "nodes=4", "duration=2m", fmt.Sprint("seed=", seed), override,
					"network.latency={kind: lognormal, median: 100ms, sigma: 0.3}")
				assertProgress(t, &result.Safety, safety.ProgressHeld)
			}
		})
	}
}

func TestHybridProgressHoldsUnderConditionsThatLastToEnd(t *testing.T) {
	for _, override := range []string{
		"faults=[{kind: hashrate, factor: 0, at: 3h}]",
		"faults=[{kind: crash, nodes: n3-n5, at: 1h}]",
		"faults=[{kind: partition, nodes: n0-n3, at: 1h}]",
		"faults=[{kind: clock_skew, nodes: n1, offset: -3h, at: 1h}]",
		"faults=[{kind: clock_skew, nodes: n1, offset: -9d, at: 1h}]",
		"faults=[{kind: clock_skew, nodes: n1, offset: 9d, at: 1h}]",
		"faults=[{kind: clock_skew, offset: 9d, at: 1h}]",
		"adversaries={a: {kind: selfish, nodes: n9, hashrate: 45%}}",
		"adversaries={a: {kind: eclipse, nodes: n9, victims: n10-n14}}",
		"network.loss=20%",
		"network.bandwidth=200kbit",
	} {
		t.Run(override, func(t *testing.T) {
			for seed := range 5 {
				result := requirePassingRun(t, hybridScenario, "duration=12h", fmt.Sprint("seed=", seed), override)
				assertProgress(t, &result.Safety, safety.ProgressHeld)
			}
		})
	}
}

// The validators defer every block for about four hours, and then commit again.
func TestShortDeferralOfBlocksIsNotStall(t *testing.T) {
	for duration, expected := range map[string]string{"4h": safety.ProgressUnknown, "1d": safety.ProgressHeld} {
		result := requirePassingRun(t, hybridScenario, "duration="+duration, "network.topology={kind: full}",
			"faults=[{kind: clock_skew, nodes: n0-n3, offset: -6h, at: 1h}, {kind: hashrate, factor: 0, nodes: n0-n3}]")
		assertProgress(t, &result.Safety, expected)
	}
}

// No validator accepts the blocks that were mined during the fault, so the other miners' chain is ahead of anything that it could commit.
func TestFutureDatedBlocksAreNotStall(t *testing.T) {
	result := requirePassingRun(t, hybridScenario,
		"network.topology={kind: full}",
		"faults=[{kind: clock_skew, nodes: n4-n15, offset: 1d, at: 1h, for: 30m}, {kind: hashrate, factor: 0, nodes: n0-n3}]",
		"mining={block_time: 1m, future_limit: 1m, difficulty: {kind: fixed}}",
		"duration=3h")
	assertProgress(t, &result.Safety, safety.ProgressUnknown)
	assertContains(t, result.Safety.ProgressUnknownReason, "the clock_skew fault ended at 1h30m")
}

// A correct replica never stalls with a quorum, so the test removes the later commits of a run.
func TestMissingCommitsViolateProgressUnderLastingDelayAndLoss(t *testing.T) {
	const cutoffTime = 10 * units.Second
	result := requirePassingRun(t, pbftScenario, "nodes=4", "duration=5m", "network.loss=1%", "faults=[{kind: latency, delay: 50ms}]")
	config := safety.CheckerConfig{
		Validators: result.Scenario.Validators(),
		Timeout:    result.Scenario.PBFT.Timeout,
		Network:    safety.Network{SlowDelay: 100 * units.Millisecond, LossRate: 0.01},
		Faults:     []safety.Fault{{Delay: 50 * units.Millisecond, Nodes: result.Scenario.PBFT.Validators, Until: units.Never}},
	}

	checker := safety.NewChecker(config)
	for _, row := range result.Rows {
		if commit, ok := row.(*trace.Commit); !ok || commit.Node != 2 || commit.At < cutoffTime {
			checker.Observe(row)
		}
	}
	report := checker.Finish(5 * units.Minute)
	assertProgress(t, report, safety.ProgressViolated)
	assertContains(t, fmt.Sprint(report.FirstViolations), "n2 committed nothing from")
}
