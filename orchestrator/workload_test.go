package orchestrator_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// loadedCommitteeScenario has rounds of 300ms, so its batches can carry 3333 transactions per second.
const loadedCommitteeScenario = `
duration: 60s
warmup: 3s
consensus: pbft
nodes: 4
cpu: none
network: {latency: {kind: constant, delay: 100ms}}
workload: {rate: 500}
`

// loadedMiningScenario has a stale rate of about 10%. Its blocks can carry 40 transactions per second.
const loadedMiningScenario = `
duration: 400 blocks
nodes: 8
network: {topology: {kind: ring}, latency: {kind: constant, delay: 500ms}}
mining: {block_time: 10s, block_size: 100080B, hashrate: {kind: equal}, difficulty: {kind: fixed}}
workload: {rate: 10}
`

// loadedScenarios contains the scenario and the overrides of a run below saturation, for each kind of protocol.
var loadedScenarios = map[string][]string{
	"pbft":   {loadedCommitteeScenario, "pbft.invalid_proposals=10%"},
	"slots":  {loadedCommitteeScenario, "consensus=slots"},
	"pow":    {loadedMiningScenario},
	"hybrid": {loadedMiningScenario, "consensus=hybrid", "pbft.validators=n0-n3"},
}

func assertRelativelyNear(t *testing.T, description string, actual, expected, tolerance float64) {
	t.Helper()
	if math.Abs(actual/expected-1) > tolerance {
		t.Errorf("%s = %.6g, expected %.6g within %g%%", description, actual, expected, 100*tolerance)
	}
}

func TestThroughputEqualsOfferedRateBelowSaturation(t *testing.T) {
	for name, arguments := range loadedScenarios {
		result := requirePassingRun(t, arguments[0], arguments[1:]...)
		assertRelativelyNear(t, name+" throughput", *result.Workload.Throughput, *result.Workload.OfferedRate, 0.02)
		if name == "pow" && *result.Chain.StaleRate < 0.03 {
			t.Errorf("stale rate = %.3f, expected reorgs that return transactions to the pool", *result.Chain.StaleRate)
		}
	}
}

func TestLatencyMatchesClosedForm(t *testing.T) {
	// A transaction takes 100ms on average to reach the proposer, waits half a round for the next proposal, and then a whole round.
	result := requirePassingRun(t, loadedCommitteeScenario)
	assertRelativelyNear(t, "median latency", *result.Workload.LatencyP50Seconds, 0.1+0.15+0.3, 0.01)

	// With large blocks, the wait for a mined block is exponential, with a median of ln 2 block times.
	result = requirePassingRun(t, loadedMiningScenario, "nodes=1", "duration=5000 blocks", "mining.block_size=10MB", "workload.rate=1")
	assertRelativelyNear(t, "median latency under pow", *result.Workload.LatencyP50Seconds, 10*math.Ln2, 0.08)
}

func TestWorkloadMetricsMatchEnumerationOfTransactions(t *testing.T) {
	const warmup = 20 * units.Second
	s := runtest.Resolve(t, loadedCommitteeScenario, "warmup=20s", "faults=[{kind: crash, nodes: n1, at: 10s, for: 30s}]")
	result := runtest.RunOnEngine(t, memory.NewLauncher(), s)
	source := workload.NewSource(s.Workload, s.Seed)

	transactionsByBlock := map[string]units.IndexSet{}
	for _, body := range runtest.FilterRows[*trace.BlockBody](result) {
		transactionsByBlock[body.Block], _ = units.ParseIndexSet(body.Transactions)
	}
	var latencies []units.Time
	var confirmedCount int64
	for _, row := range runtest.FilterRows[*trace.Load](result) {
		var blockLatencies []units.Time
		for start, end := range transactionsByBlock[row.Block].Ranges {
			for index := start; index < end; index++ {
				blockLatencies = append(blockLatencies, row.At-source.ComputeSubmissionTime(index))
			}
		}
		if row.Count > 0 && (*row.MinLatency != slices.Min(blockLatencies) || *row.MaxLatency != slices.Max(blockLatencies)) {
			t.Fatalf("height %d has latencies from %s to %s, which are not those of its transactions",
				row.Height, row.MinLatency, row.MaxLatency)
		}
		confirmedCount += row.Count
		if row.At > warmup {
			latencies = append(latencies, blockLatencies...)
		}
	}

	slices.Sort(latencies)
	metrics := result.Workload
	expected := []float64{
		float64(len(latencies)) / 40, latencies[(len(latencies)-1)/2].Seconds(), latencies[(99*len(latencies)-1)/100].Seconds(),
		float64(500*60 - confirmedCount),
	}
	actual := []float64{*metrics.Throughput, *metrics.LatencyP50Seconds, *metrics.LatencyP99Seconds, float64(*metrics.Backlog)}
	if !slices.Equal(actual, expected) {
		t.Errorf("throughput, latencies and backlog = %v, expected %v", actual, expected)
	}
}

func TestOverloadedRunReportsItsBacklog(t *testing.T) {
	result := requirePassingRun(t, loadedCommitteeScenario, "workload.rate=1000000")
	assertRelativelyNear(t, "throughput", *result.Workload.Throughput, 1000/0.3, 0.01)
	assertRelativelyNear(t, "backlog", float64(*result.Workload.Backlog), 60*(1e6-1000/0.3), 0.001)
	if !hasNote(result, "still pending") {
		t.Errorf("notes = %q, expected one about the backlog", result.Notes)
	}

	result = requirePassingRun(t, loadedMiningScenario, "workload.rate=1000")
	if actual := runtest.FilterRows[*trace.Load](result)[100].Count; actual != 400 {
		t.Errorf("a mined block has %d transactions, expected the 400 that fit in mining.block_size", actual)
	}
}

func TestSaturatedThroughputIsWithinUplinkBounds(t *testing.T) {
	// A proposer sends each transaction to the n-1 others. The committee can go on once q-1 of them have it.
	const transactionsPerUplinkSecond = 100e6 / (8 * 250)
	for _, validatorCount := range []int{4, 7, 20, 64} {
		result := requirePassingRun(t, loadedCommitteeScenario, fmt.Sprint("nodes=", validatorCount), "network.uplink=100Mbit",
			"network.latency.delay=100us", "workload={rate: 100000, batch_size: 2000}", "duration=25 blocks", "warmup=3 blocks")

		quorum := pbft.NewCommittee(units.ListFirstNodes(validatorCount)).Quorum
		lowerBound, upperBound := transactionsPerUplinkSecond/float64(validatorCount-1), transactionsPerUplinkSecond/float64(quorum-1)
		if actual := *result.Workload.Throughput; actual < 0.97*lowerBound || actual > upperBound {
			t.Errorf("%d validators commit %.0f tx/s, expected from %.0f to %.0f", validatorCount, actual, lowerBound, upperBound)
		}
		if actual := *result.PBFT.TimedOutCount; actual > 0 {
			t.Errorf("%d rounds of %d validators timed out under the default timeout, expected none", actual, validatorCount)
		}
	}
}

func TestBlockSizeOnLinksIncludesTransactions(t *testing.T) {
	// One byte takes 1us, so each block is delayed by its size.
	result := requirePassingRun(t, loadedMiningScenario, "nodes=2", "network.bandwidth=8Mbit", "trace.arrivals=true", "duration=20 blocks")
	bodyByBlock := map[string]*trace.BlockBody{}
	for _, body := range runtest.FilterRows[*trace.BlockBody](result) {
		bodyByBlock[body.Block] = body
	}
	matchCount := 0
	for _, arrival := range runtest.FilterRows[*trace.Arrival](result) {
		body := bodyByBlock[arrival.Block]
		if arrival.At-body.At == 500*units.Millisecond+units.Time(80+250*body.Count) {
			matchCount++
		}
	}
	if matchCount < 18 {
		t.Errorf("%d blocks took the time of their header and transactions, expected nearly all 20", matchCount)
	}
}

func TestRestartedValidatorCatchesUpUnderLoad(t *testing.T) {
	result := requirePassingRun(t, loadedCommitteeScenario, "network.uplink=20Mbit", "duration=5m",
		"faults=[{kind: crash, nodes: n1, at: 10s, for: 2m}]")
	if !*result.Chain.Converged {
		t.Error("the validators have not converged, expected n1 to download the blocks that it missed")
	}
	assertRelativelyNear(t, "throughput", *result.Workload.Throughput, 500, 0.02)
}

func TestWorkloadGivesOneTraceOnEveryEngine(t *testing.T) {
	for name, arguments := range loadedScenarios {
		t.Run(name, func(t *testing.T) {
			// A restarted node gets its blocks by catching up.
			fault := "faults=[{kind: crash, nodes: n1, at: 1s, for: 4s}]"
			if arguments[0] == loadedMiningScenario {
				fault = "faults=[{kind: crash, nodes: n1, at: 20s, for: 60s}]"
			}
			overrides := append([]string{fault, "duration=20 blocks", "network.bandwidth=10Mbit"}, arguments[1:]...)
			runtest.RequireDeterministic(t, runtest.Resolve(t, arguments[0], overrides...))
		})
	}
}

func TestCheckerDetectsLostAndRepeatedTransactions(t *testing.T) {
	// A transaction is lost only if its block fails: by a rejection, a reorg or, in the crash of slots, a missing quorum.
	extraOverrides := map[string][]string{"slots": {"faults=[{kind: loss, rate: 100%, message_kinds: [prepare], at: 5s, for: 2s}]"}}
	for name, arguments := range loadedScenarios {
		for _, injected := range []defect.Defect{defect.LoseProposedTransactions, defect.RepeatReorderedTransactions} {
			s := runtest.Resolve(t, arguments[0], slices.Concat(arguments[1:], extraOverrides[name])...)
			s.Workload.Defect = injected
			result := runtest.RunOnEngine(t, memory.NewLauncher(), s)
			if !result.Safety.HasViolation(safety.PropertyTransactions) {
				t.Errorf("%s with defect %d has the violations %v, expected one of transactions",
					name, injected, result.Safety.FirstViolations)
			}
		}
	}
}

func TestBlockPeriodSeparatesHeights(t *testing.T) {
	// The period is far longer than the timeout, and the run ends within a pause.
	result := requirePassingRun(t, loadedCommitteeScenario, "pbft.block_period=1m", "duration=630s", "workload.rate=10")
	if height, interval := *result.Commits.Height, *result.Commits.IntervalP50Seconds; height != 11 || interval != 60.3 {
		t.Errorf("%d heights with a median interval of %gs, expected 11 and 60.3s", height, interval)
	}
	if *result.PBFT.TimedOutCount > 0 || result.Safety.Progress != safety.ProgressHeld {
		t.Errorf("%d rounds timed out and progress is %s, expected none and held", *result.PBFT.TimedOutCount, result.Safety.Progress)
	}

	result = runtest.RunInMemory(t, loadedCommitteeScenario, "pbft.block_period=1m", "duration=30m",
		"faults=[{kind: crash, nodes: n0-n1, at: 5m}]")
	if !result.Safety.HasViolation(safety.PropertyProgress) {
		t.Errorf("progress without a quorum is %s, expected a violation", result.Safety.Progress)
	}
}

func TestVotingAdversariesNeitherLoseNorRepeatTransactions(t *testing.T) {
	for consensus, kinds := range map[string][]string{"pbft": votingKinds, "slots": {"twins", "delay", "replay"}} {
		overrides := []string{"consensus=" + consensus, "duration=30 blocks", "warmup=null", "workload.rate=100"}
		honest := requirePassingRun(t, loadedCommitteeScenario, overrides...)
		for _, kind := range kinds {
			requirePassingRun(t, loadedCommitteeScenario, append(overrides, "adversaries.a={nodes: n1, kind: "+kind+"}")...)

			dormantAttack := "adversaries.a={nodes: n1, from: 1d, kind: " + kind + "}"
			dormant := requirePassingRun(t, loadedCommitteeScenario, append(overrides, dormantAttack)...)
			if dormant.Digest != honest.Digest {
				t.Errorf("%s: a %s attack that never begins changes the digest", consensus, kind)
			}
		}
	}
}
