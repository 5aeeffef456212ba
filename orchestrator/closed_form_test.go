package orchestrator_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/stat"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// blockTimeSeconds is the default of mining.block_time.
const blockTimeSeconds = 600

func TestArrivalTimesWithConstantDelayMatchDijkstra(t *testing.T) {
	const linkDelay = 137 * units.Millisecond
	s := runtest.Resolve(t, `
nodes: 40
duration: 30 blocks
network: {topology: {kind: regular, degree: 3}, latency: {kind: constant, delay: 137ms}}
trace: {arrivals: true}`)

	graph := simple.NewWeightedUndirectedGraph(0, math.Inf(1))
	for _, edge := range s.Graph.Edges {
		graph.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(edge.A), T: simple.Node(edge.B), W: float64(linkDelay)})
	}
	shortestPaths := path.DijkstraAllPaths(graph)

	for _, launcher := range []orchestrator.Launcher{memory.NewLauncher(), tcp.NewLauncher()} {
		t.Run(launcher.Name, func(t *testing.T) {
			result := runtest.RunOnEngine(t, launcher, s)
			blocksByID := map[string]*trace.Block{}
			for _, block := range runtest.FilterRows[*trace.Block](result) {
				blocksByID[block.ID] = block
			}

			arrivals := runtest.FilterRows[*trace.Arrival](result)
			if minCount := 29 * 40; len(arrivals) < minCount {
				t.Fatalf("arrivals = %d, expected at least %d", len(arrivals), minCount)
			}
			for _, arrival := range arrivals {
				block := blocksByID[arrival.Block]
				var miner units.Node
				if err := miner.UnmarshalText([]byte(block.Miner)); err != nil {
					t.Fatal(err)
				}

				actual := arrival.At - block.At
				expected := units.Time(shortestPaths.Weight(int64(miner), int64(arrival.Node)))
				if actual != expected {
					t.Fatalf("delay of %s from %s to %s = %s, expected %s", block.ID, miner, arrival.Node, actual, expected)
				}
			}
		})
	}
}

// assertMeanNear checks that the mean of samples is within maxStandardErrors of expected.
// It also checks that the standard error is at most standardErrorLimit, since a large one would let any mean pass.
func assertMeanNear(t *testing.T, metricName string, samples []float64, expected, standardErrorLimit float64) {
	t.Helper()
	mean, standardDeviation := stat.MeanStdDev(samples, nil)
	standardError := stat.StdErr(standardDeviation, float64(len(samples)))
	t.Logf("%s: %.4g ± %.2g, closed form %.4g", metricName, mean, standardError, expected)

	if math.Abs(mean-expected) > maxStandardErrors*standardError {
		t.Errorf("%s = %.4g with a standard error of %.2g, expected %.4g", metricName, mean, standardError, expected)
	}
	if standardError > standardErrorLimit {
		t.Errorf("standard error of %s = %.2g, expected at most %.2g", metricName, standardError, standardErrorLimit)
	}
}

func TestStaleRateAndBlockIntervalMatchClosedForm(t *testing.T) {
	const scenarioYAML = `
nodes: 16
duration: 1500 blocks
network: {topology: {kind: full}, latency: {kind: constant, delay: 30s}}
mining: {hashrate: {kind: equal}, difficulty: {kind: fixed}}`
	const (
		minerCount        = 16.0
		delayPerBlockTime = 30.0 / blockTimeSeconds
	)

	var staleRates, intervalsSeconds []float64
	for seed := range 16 {
		result := runtest.RunInMemory(t, scenarioYAML, fmt.Sprint("seed=", seed))
		staleRates = append(staleRates, *result.Chain.StaleRate)
		intervalsSeconds = append(intervalsSeconds, *result.Chain.MeanIntervalSeconds)
	}

	// This is the mean number of blocks that the other miners find while a block propagates. A miner does not compete with itself.
	const conflictsPerBlock = delayPerBlockTime * (minerCount - 1) / minerCount
	assertMeanNear(t, "stale rate", staleRates, conflictsPerBlock/(1+conflictsPerBlock), 0.003)
	assertMeanNear(t, "mean interval", intervalsSeconds, blockTimeSeconds*(1+conflictsPerBlock), 6)
}

func TestMiningInAlternateEpochsMatchesClosedForm(t *testing.T) {
	const scenarioYAML = `
nodes: 2
duration: 14400 blocks
network: {latency: {kind: constant, delay: 1ms}}
mining: {difficulty: {kind: epoch, window: 144}}
adversaries:
  wave: {kind: wave, hashrate: 30%, active: 144 blocks, idle: 144 blocks}`
	const (
		attackerShare = 0.3
		honestShare   = 1 - attackerShare
		windowBlocks  = 144
	)

	var advantagesPercent, intervalsSeconds []float64
	for seed := range 16 {
		result := runtest.RunInMemory(t, scenarioYAML, fmt.Sprint("seed=", seed))
		advantagesPercent = append(advantagesPercent, *result.Adversaries["wave"].AdvantagePercent)
		intervalsSeconds = append(intervalsSeconds, *result.Chain.MeanIntervalSeconds)
	}

	const expectedAdvantagePercent = 100 * attackerShare / (honestShare * (2 - attackerShare))
	assertMeanNear(t, "advantage", advantagesPercent, expectedAdvantagePercent, 1)

	// A retarget divides by a sum of W exponential intervals, which raises the mean difficulty by W / (W-1), where W is windowBlocks.
	const expectedIntervalSeconds = blockTimeSeconds * (honestShare + 1/honestShare) / 2 * windowBlocks / (windowBlocks - 1)
	assertMeanNear(t, "mean interval", intervalsSeconds, expectedIntervalSeconds, 1)
}
