package scenario

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/units"
)

func TestResolveRejectsScenariosBeyondMemoryLimits(t *testing.T) {
	const (
		fastCommittee = "consensus: pbft, network: {latency: {kind: constant, delay: 1ms}}"
		fastHybrid    = "consensus: hybrid, duration: 100d, network: {latency: {kind: constant, delay: 1ms}}"
		surge         = "{kind: hashrate, factor: 500}"
	)
	testCases := []struct{ keys, expectedMessage string }{
		{fastCommittee + ", nodes: 300, duration: 1h, faults: [{kind: latency, delay: 30m}]", "reduce the delay of the faults"},
		{fastCommittee + ", nodes: 100, duration: 1h, faults: [{kind: latency, nodes: 1, delay: 30m}]", "reduce the delay of the faults"},
		{fastCommittee + ", nodes: 7, duration: 5d, pbft: {timeout: 1m}", "mostly for 144000000 rounds"},
		{fastCommittee + ", nodes: 100, duration: 1h, pbft: {timeout: 1h}", "rounds within one timeout"},
		{fastCommittee + ", nodes: 400, duration: 2 rounds, adversaries: {a: {kind: spam, nodes: 100, burst: 900}}", "a burst of 900"},
		{fastHybrid + ", pbft: {invalid_proposals: 100%}", "rounds; shorten the run"},
		{fastHybrid + ", adversaries: {a: {kind: flip, nodes: 7, rate: 100%}}", "rounds; shorten the run"},
		{"duration: 1d, nodes: 8, mining: {difficulty: {kind: fixed}}, faults: [" + surge + "," + surge + "]", "hashrate by 2.5e+05"},
		{"duration: 100d, nodes: 8, mining: {difficulty: {kind: fixed}, initial_difficulty: 0.1%}", "blocks; shorten the run"},
		{"duration: 60d, nodes: 2000, faults: [{kind: latency, delay: 20d}]", "weaken the faults"},
		{"duration: 1000d, network: {bandwidth: 5kbit}", "a transmission time of"},
		{"duration: 1d, nodes: 50000, network: {topology: {kind: line}}, mining: {block_time: 1s}", "increase mining.block_time"},
		{"duration: 100d, mining: {churn: {outages: {every: 10s, for: 1s}}}", "changes of hashrate; make them rarer"},
		{"duration: 100d, adversaries: {a: {kind: wave, shape: sine, active: 1s, idle: 1s}}", "lengthen the waves"},
		{"duration: 300d, nodes: 1000, defense: {controller: static, every_node: true}", "disable defense.every_node"},
	}
	for _, testCase := range testCases {
		assertRejected(t, testCase.expectedMessage, "{"+testCase.keys+"}")
	}
}

func TestResolveAcceptsDocumentedSizes(t *testing.T) {
	for _, keys := range []string{
		"duration: 10000000 blocks, mining: {block_time: 1m}",
		"duration: 10000000 rounds, consensus: pbft, nodes: 20",
		"duration: 600 rounds, consensus: pbft, nodes: 1024, trust: {model: ddqn}, trace: {messages: true}",
		"duration: 30d, nodes: 20000, trace: {arrivals: true}",
		"duration: 3650d, consensus: hybrid, network: {latency: {kind: constant, delay: 1ms}}, pbft: {error_rate: 10%}",
		"duration: 365d, nodes: 1000, mining: {churn: {daily_cycle: 20%, outages: {every: 1d, for: 1h}}}",
		"duration: 3000d, faults: [{kind: hashrate, factor: 1000}]",
	} {
		mustResolve(t, "{"+keys+"}")
	}
}

func TestFaultLoadMultipliesOnlyFaultsThatShareTimeAndNodes(t *testing.T) {
	var faults []string
	for i := range 4 {
		faults = append(faults, fmt.Sprintf("{kind: hashrate, factor: 10, at: %dh, for: 1h}", i))
		faults = append(faults, fmt.Sprintf("{kind: latency, factor: 5, nodes: n%d}", i))
	}
	faults = append(faults, "{kind: hashrate, factor: 3, at: 3h, for: 2h}", "{kind: latency, factor: 2, delay: 7s, nodes: n0, for: 1m}")
	faultsOverride := "faults=[" + strings.Join(faults, ",") + "]"
	s := mustResolve(t, "{duration: 10h, nodes: 6, network: {latency: {kind: constant, delay: 1s}}}", faultsOverride)
	load := s.computeFaultLoad()

	const expectedPeak, expectedMean = 30, (3*10 + 30 + 3 + 5*1) / 10.0
	if math.Abs(load.peakHashrate-expectedPeak) > 1e-9 || math.Abs(load.meanHashrate-expectedMean) > 1e-9 {
		t.Errorf("peak and mean hashrate = %v and %v, expected %v and %v", load.peakHashrate, load.meanHashrate, expectedPeak, expectedMean)
	}
	for node, expectedSeconds := range []units.Time{17, 5, 5, 5, 1, 1} {
		if actual := load.peakDelayByNode[node]; actual != expectedSeconds*units.Second {
			t.Errorf("peak delay of n%d = %s, expected %ds", node, actual, expectedSeconds)
		}
	}
}

func TestCommitProbabilityMatchesBinomialDistribution(t *testing.T) {
	s := mustResolve(t, "{duration: 1d, consensus: hybrid, nodes: 4, pbft: {error_rate: 20%, invalid_proposals: 50%}}")

	// At least 3 of the 4 validators must accept.
	const expected = 0.5 * (0.8*0.8*0.8*0.8 + 4*0.8*0.8*0.8*0.2)
	if actual := s.estimateCommitProbability(); math.Abs(actual-expected) > 1e-12 {
		t.Errorf("commit probability = %v, expected %v", actual, expected)
	}
}
