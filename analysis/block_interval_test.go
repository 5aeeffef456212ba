package analysis_test

import (
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/units"
)

func TestBlockIntervalsCoverTimeFromStartToEnd(t *testing.T) {
	blockTimes := []units.Time{5 * units.Second, 12 * units.Second, 16 * units.Second}

	var metrics analysis.ChainMetrics
	metrics.SetBlockIntervals(blockTimes, 10*units.Second, 30*units.Second)

	// The intervals are 2 s, 4 s and, still open at the end, 14 s.
	testenv.AssertNear(t, "mean interval", *metrics.MeanIntervalSeconds, 10, 1e-9)
	testenv.AssertNear(t, "mean wait", *metrics.MeanWaitSeconds, (4+16+196)/40.0, 1e-9)
	testenv.AssertNear(t, "maximum interval", *metrics.MaxIntervalSeconds, 14, 1e-9)
}

// A Poisson process is memoryless.
func TestMeanWaitOfSteadyMiningEqualsBlockTime(t *testing.T) {
	result := runtest.RunInMemory(t, "{nodes: 1, duration: 5000 blocks, mining: {difficulty: {kind: fixed}}}")

	testenv.AssertNear(t, "mean wait", *result.Chain.MeanWaitSeconds, 600, 50)
}

func TestBlockIntervalsExcludeWarmup(t *testing.T) {
	const scenarioYAML = "{nodes: 4, duration: 400s, warmup: 300s, faults: [{kind: crash, for: 200s}]}"
	for _, overrides := range [][]string{{"mining.block_time=2s"}, {"consensus=pbft"}} {
		metrics := runtest.RunInMemory(t, scenarioYAML, append(overrides, "network.latency={kind: constant, delay: 200ms}")...).Chain

		if actual := *metrics.MaxIntervalSeconds; actual > 50 {
			t.Errorf("%q: maximum interval = %v s, expected at most 50 s", overrides, actual)
		}
	}
}

func TestBlockIntervalsIncludeFinalStallUnderEveryConsensus(t *testing.T) {
	const scenarioYAML = `
nodes: 4
duration: 400s
network: {latency: {kind: constant, delay: 200ms}}
faults: [{kind: crash, at: 100s}]
`
	for _, overrides := range [][]string{
		{"consensus=pow", "mining.block_time=2s"},
		{"consensus=hybrid", "mining.block_time=2s"},
		{"consensus=pbft"},
	} {
		metrics := runtest.RunInMemory(t, scenarioYAML, overrides...).Chain

		testenv.AssertNear(t, overrides[0]+": mean interval", *metrics.MeanIntervalSeconds, 400/float64(metrics.Height), 1e-9)
		testenv.AssertNear(t, overrides[0]+": maximum interval", *metrics.MaxIntervalSeconds, 305, 5)
		testenv.AssertNear(t, overrides[0]+": mean wait", *metrics.MeanWaitSeconds, 305*305/800.0, 5)
	}
}
