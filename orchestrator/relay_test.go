package orchestrator_test

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/engine/wallclock"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// relaySettings contains overrides that select each way in which a block can reach a neighbor, other than the default.
var relaySettings = map[string][]string{
	"push with validation":    {"mining.validation_time=200ms"},
	"announce":                {"mining.relay=announce"},
	"compact with validation": {"mining.relay=compact", "mining.missing_transactions=0.02%", "mining.validation_time=200ms"},
}

func TestRelayModesHaveOneDigestOnEveryEngine(t *testing.T) {
	const scenarioYAML = `
nodes: 10
duration: 4m
consensus: hybrid
pbft: {validators: n0-n3}
mining: {block_time: 4s, block_size: 100kB}
workload: {rate: 20, delay: 1s}
network: {topology: {kind: regular, degree: 4}, latency: {kind: lognormal, median: 50ms}, loss: 5%, uplink: 8Mbit}
adversaries: {a: {kind: selfish, nodes: n8}, b: {kind: eclipse, nodes: n9, hashrate: 5%, victims: n7, from: 1m, until: 2m}}
faults: [{kind: crash, nodes: n4, at: 1m, for: 20s}, {kind: partition, nodes: n5-n6, at: 2m, for: 30s}]
trace: {messages: true, arrivals: true}
`
	for name, settings := range relaySettings {
		t.Run(name, func(t *testing.T) {
			s := runtest.Resolve(t, scenarioYAML, settings...)
			runtest.Same(t, runtest.Cluster(t, 3), s)
			result := runtest.Same(t, tcp.NewLauncher(), s)
			if result.Safety.ViolationCount > 0 || *result.Commits.Height < 15 {
				t.Errorf("the committee reached height %d with %+v, expected at least 15 and no violation", *result.Commits.Height, result.Safety)
			}
		})
	}
}

func TestCompactBlocksPropagateOnWallClock(t *testing.T) {
	s := runtest.Resolve(t, `{nodes: 3, duration: 5 blocks, network: {topology: {kind: line}, latency: {kind: constant, delay: 20s}},
  mining: {block_time: 3m, relay: compact, missing_transactions: 1%, validation_time: 1s}, trace: {arrivals: true}}`)
	result := runtest.RunOnEngine(t, wallclock.NewLauncher(400, func(string) {}), s)

	firstBlock := runtest.FilterRows[*trace.Block](result)[0].ID
	var receiverCount int
	for _, arrival := range runtest.FilterRows[*trace.Arrival](result) {
		if arrival.Block == firstBlock {
			receiverCount++
		}
	}
	if receiverCount != s.Nodes {
		t.Errorf("%d nodes accepted the first block, expected %d", receiverCount, s.Nodes)
	}
}

func TestRelayModesConvergeAfterFaults(t *testing.T) {
	const scenarioYAML = `
nodes: 24
duration: 2d
mining: {difficulty: {kind: fixed}}
faults:
  - {kind: loss, rate: 40%, at: 1h, for: 30h}
  - {kind: crash, nodes: 8, at: 5h, for: 6h}
  - {kind: partition, nodes: 10, at: 8h, for: 1d}
  - {kind: clock_skew, nodes: 3, offset: 3h, at: 2h, for: 10h}
expect: [chain.converged]
`
	for name, settings := range relaySettings {
		if result := runtest.RunInMemory(t, scenarioYAML, settings...); !*result.Chain.Converged {
			t.Errorf("%s: the nodes did not converge", name)
		}
	}
}

// With delays that are negligible against the block time, the relay mode must not change the outcome of an attack.
func TestRelayModesPreserveOutcomeOfMiningAttacks(t *testing.T) {
	const scenarioYAML = `{nodes: 6, duration: 5d, mining: {difficulty: {kind: fixed}},
  network: {topology: {kind: regular, degree: 5}, latency: {kind: constant, delay: 10ms}}}`
	for _, attack := range []string{
		"{kind: selfish, nodes: n0, hashrate: 35%}",
		"{kind: double_spend, nodes: n0, hashrate: 30%, confirmations: 2}",
		"{kind: eclipse, nodes: n0, victims: n1, mode: feed, from: 1d, until: 3d}",
		"{kind: timestamp, nodes: n0, mode: future}",
	} {
		attackSetting := "adversaries.a=" + attack
		expected := *runtest.RunInMemory(t, scenarioYAML, attackSetting).Chain.StaleRate
		for name, settings := range relaySettings {
			actual := *runtest.RunInMemory(t, scenarioYAML, append([]string{attackSetting}, settings...)...).Chain.StaleRate
			if math.Abs(actual-expected) > 0.01 {
				t.Errorf("%s, %s: the stale rate is %g, expected %g as under push", attack, name, actual, expected)
			}
		}
	}
}

func TestHybridTimeoutsAllowForRelayAndValidation(t *testing.T) {
	const scenarioYAML = `{nodes: 12, consensus: hybrid, duration: 100 blocks, pbft: {validators: [n0, n4, n7, n11]},
  mining: {relay: compact, missing_transactions: 1%, validation_time: 2s, difficulty: {kind: fixed}},
  network: {topology: {kind: line}, latency: {kind: constant, delay: 100ms}}}`
	result := runtest.RunInMemory(t, scenarioYAML)

	const propagationTime = 11 * (5*100*units.Millisecond + 2*units.Second)
	if actual := result.Scenario.PBFT.Timeout; actual < propagationTime {
		t.Errorf("pbft.timeout = %s, expected at least %s", actual, propagationTime)
	}
	viewChangeCount := len(runtest.FilterRows[*trace.ViewChange](result))
	if result.Safety.ViolationCount > 0 || viewChangeCount > 12 {
		t.Errorf("the run has %d view changes and %+v, expected at most 12 and no violation", viewChangeCount, result.Safety)
	}
}
