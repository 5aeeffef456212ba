package orchestrator_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

func TestCPUBoundCommitteeMatchesClosedForm(t *testing.T) {
	const signature, verification, message = 0.0004, 0.001, 0.0003 // seconds
	const scenarioYAML = `{consensus: pbft, duration: 30 rounds, network: {latency: {kind: constant, delay: 1us}},
  cpu: {signature: 400us, verification: 1ms, message: 300us}}`

	for _, validatorCount := range []int{4, 13, 31} {
		result := runtest.RunInMemory(t, scenarioYAML, fmt.Sprint("nodes=", validatorCount))

		// docs/costs.md derives the formula.
		n, q := float64(validatorCount), float64(pbft.NewCommittee(units.ListFirstNodes(validatorCount)).Quorum)
		expected := (2*n-1)*message + (n+q+1)*verification + 2*signature
		if actual := *result.Commits.IntervalP50Seconds; math.Abs(actual/expected-1) > 0.02 {
			t.Errorf("%d validators take %g s for a height, expected %g", validatorCount, actual, expected)
		}
		if utilization := result.Utilization.CPU.Mean; utilization < 0.9 || utilization > 1 {
			t.Errorf("%d validators have a CPU utilization of %g, expected nearly 1", validatorCount, utilization)
		}
	}
}

func TestUplinkMakesEachFurtherPeerCostTime(t *testing.T) {
	// A block takes one second on an uplink, so the miner's k-th neighbor cannot have it before k seconds.
	const scenarioYAML = `{nodes: 32, duration: 30 blocks, mining: {block_size: 1MB, difficulty: {kind: fixed}},
  network: {latency: {kind: constant, delay: 1ms}, uplink: 8Mbit}}`
	for _, degree := range []int{4, 31} {
		result := runtest.RunInMemory(t, scenarioYAML, fmt.Sprintf("network.topology={kind: regular, degree: %d}", degree))

		// Each node forwards each block to all neighbors but one.
		expected := float64(result.Chain.MinedCount) * float64(degree-1) / result.DurationSeconds
		if actual := result.Utilization.Uplink.Mean; math.Abs(actual/expected-1) > 0.1 {
			t.Errorf("at degree %d the uplink utilization is %g, expected %g", degree, actual, expected)
		}
	}
}

func TestPacketLossLosesNoFrame(t *testing.T) {
	result := runtest.RunInMemory(t, `{nodes: 6, duration: 300 blocks,
  network: {topology: {kind: line}, latency: {kind: constant, delay: 50ms}, packet_loss: 2%}}`)
	if result.Network.Dropped != 0 || *result.Chain.StaleRate > 0.01 {
		t.Errorf("%d frames are dropped and %g of the blocks are stale, expected none and under 1%%",
			result.Network.Dropped, *result.Chain.StaleRate)
	}
}

func TestCostsHaveOneDigestOnEveryEngine(t *testing.T) {
	s := runtest.Resolve(t, `
nodes: 9
duration: 4m
consensus: hybrid
pbft: {validators: n0-n4}
cpu: {verification: 20ms}
mining: {block_time: 6s, block_size: 100kB}
network:
  topology: {kind: regular, degree: 4}
  latency: {kind: lognormal, median: 50ms}
  packet_loss: 3%
  uplink: [{rate: 2Mbit, share: 50%}, {rate: 20Mbit}]
  downlink: [{rate: 1Mbit, nodes: 4}, {rate: unlimited}]
faults: [{kind: crash, nodes: 2, at: 1m, for: 20s}]
trace: {messages: true, arrivals: true}
`)
	onTCP := runtest.Same(t, tcp.NewLauncher(), s)
	onWorkers := runtest.Same(t, runtest.Cluster(t, 3), s)
	if *onTCP.Utilization.Downlink != *onWorkers.Utilization.Downlink || *onTCP.Utilization.CPU != *onWorkers.Utilization.CPU {
		t.Errorf("the utilization is %+v on TCP and %+v on workers", onTCP.Utilization, onWorkers.Utilization)
	}
	if onTCP.Safety.ViolationCount > 0 || *onTCP.Commits.Height < 10 {
		t.Errorf("the committee reached height %d with %+v, expected at least 10 and no violation", *onTCP.Commits.Height, onTCP.Safety)
	}
}

func TestRetransmissionsDoNotOverloadProposerUplink(t *testing.T) {
	// A full batch takes 1.2 s to reach all validators, which is over three resend intervals.
	result := runtest.RunInMemory(t, `{consensus: pbft, nodes: 7, duration: 1m, pbft: {timeout: 1s}, workload: {rate: 400},
  network: {latency: {kind: constant, delay: 50ms}, uplink: 10Mbit}, adversaries: {mute: {kind: silent, nodes: n2}}}`)
	if throughput := *result.Workload.Throughput; throughput < 380 {
		t.Errorf("throughput = %g, expected about the offered 400", throughput)
	}
}

func TestValidatorWithSlowDownlinkCatchesUpUnderShortTimeout(t *testing.T) {
	// The load takes 30% of n6's downlink, and a reply with five blocks takes several resend intervals.
	result := runtest.RunInMemory(t, `{consensus: pbft, nodes: 7, duration: 70s, pbft: {timeout: 300ms}, workload: {rate: 1500},
  network: {latency: {kind: constant, delay: 20ms}, downlink: [{rate: 10Mbit, nodes: n6}, {rate: 1Gbit}]},
  faults: [{kind: crash, nodes: n6, at: 5s, for: 20s}]}`)
	if !*result.Chain.Converged {
		t.Errorf("n6 had not caught up 45s after its restart, with its downlink at %.2f", result.Utilization.Downlink.Max)
	}
}

func TestDefaultTimeoutCountsOneBatchPerDownlink(t *testing.T) {
	// A full batch takes 200ms at 10Mbit, and the timeout allows three times its delivery to the six other validators.
	const committee = `{consensus: pbft, nodes: 7, duration: 1m, network: {latency: {kind: constant, delay: 20ms}}}`
	for limit, expectedSeconds := range map[string]float64{"network.downlink=10Mbit": 3 * 0.2, "network.uplink=10Mbit": 3 * 6 * 0.2} {
		idleTimeout := runtest.Resolve(t, committee, limit).PBFT.Timeout
		addedTime := runtest.Resolve(t, committee, limit, "workload.rate=100").PBFT.Timeout - idleTimeout
		assertRelativelyNear(t, "the timeout's allowance with "+limit, addedTime.Seconds(), expectedSeconds, 0.02)
	}
}

func TestProposerUplinkCountsOnlyProposedTransactions(t *testing.T) {
	// n0 has the slow uplink and never proposes. The others send 2Mbit/s of transactions to three validators each.
	result := runtest.RunInMemory(t, `{consensus: pbft, nodes: 4, duration: 30s, pbft: {timeout: 300ms}, workload: {rate: 1000},
  network: {latency: {kind: constant, delay: 20ms}, uplink: [{rate: 1Mbit, nodes: n0}, {rate: 100Mbit}]},
  faults: [{kind: crash, nodes: n0}]}`)
	assertRelativelyNear(t, "utilization.proposer_uplink", *result.Utilization.ProposerUplink, 0.06, 0.03)
}
