package node_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// lineScenario connects three nodes in a line, n0-n1-n2, of which only n0 mines.
const lineScenario = `
duration: 1d
nodes: 3
network: {topology: {kind: line}, latency: {kind: constant, delay: 100ms}}
mining: {hashrate: {kind: list, shares: [100%]}, difficulty: {kind: fixed}}
trace: {arrivals: true, messages: true}
`

// linkDelay is the latency of each link of lineScenario.
const linkDelay = 100 * units.Millisecond

// The values of trace.Message.Kind for FetchRequest and FetchResponse.
const (
	fetchRequestKind  = "fetch"
	fetchResponseKind = "blocks"
)

// computeAcceptDelays returns, for each block in mining order, the time from its mining until receiver accepted it. The
// delay is units.Never if receiver never accepted the block.
func computeAcceptDelays(result *runtest.Result, receiver units.Node) []units.Time {
	acceptTimeByBlock := map[string]units.Time{}
	for _, arrival := range runtest.FilterRows[*trace.Arrival](result) {
		if arrival.Node == receiver {
			acceptTimeByBlock[arrival.Block] = arrival.At
		}
	}

	var delays []units.Time
	for _, block := range runtest.FilterRows[*trace.Block](result) {
		delay := units.Never
		if acceptTime, ok := acceptTimeByBlock[block.ID]; ok {
			delay = acceptTime - block.At
		}
		delays = append(delays, delay)
	}
	return delays
}

// countFrames returns the number of frames sent whose message has the given kind.
func countFrames(result *runtest.Result, kind string) int {
	frameCount := 0
	for _, frame := range runtest.FilterRows[*trace.Message](result) {
		if frame.Kind == kind {
			frameCount++
		}
	}
	return frameCount
}

// countFetchedBlocks returns the number of blocks in the responses that were sent to receiver.
func countFetchedBlocks(result *runtest.Result, receiver units.Node) int64 {
	var blockCount int64
	for _, frame := range runtest.FilterRows[*trace.Message](result) {
		if frame.Kind == fetchResponseKind && frame.To == receiver {
			blockCount += frame.Bytes / int64(result.Scenario.Mining.BlockSize)
		}
	}
	return blockCount
}

// assertAllBlocksAccepted fails the test unless receiver accepted every mined block.
func assertAllBlocksAccepted(t *testing.T, result *runtest.Result, receiver units.Node) {
	t.Helper()
	delays := computeAcceptDelays(result, receiver)
	if index := slices.Index(delays, units.Never); index >= 0 {
		t.Errorf("%s never accepted the block at index %d, expected it to accept all %d blocks", receiver, index, len(delays))
	}
}

func TestBlockDelayPerHopIsLatencyPlusTransmissionTime(t *testing.T) {
	// A block of 1 MB takes 100 ms to transmit at 80 Mbit/s.
	for bandwidth, hopDelay := range map[string]units.Time{"unlimited": linkDelay, "80Mbit": linkDelay + 100*units.Millisecond} {
		result := runtest.RunInMemory(t, lineScenario, "network.bandwidth="+bandwidth)
		for receiver := range units.Node(3) {
			actual := slices.Compact(computeAcceptDelays(result, receiver))
			expected := units.Time(receiver) * hopDelay
			if len(actual) != 1 || actual[0] != expected {
				t.Errorf("bandwidth %s: delays to %s = %v, expected only %s", bandwidth, receiver, actual, expected)
			}
		}
	}
}

func TestFutureDatedBlockIsAcceptedAndRelayedAtFutureLimit(t *testing.T) {
	const (
		clockSkewSeconds = 3 * 3600
		futureLimit      = 2 * units.Hour
	)
	result := runtest.RunInMemory(t, lineScenario, "faults=[{kind: clock_skew, nodes: n0, offset: 3h}]")
	firstHopDelays := computeAcceptDelays(result, 1)
	secondHopDelays := computeAcceptDelays(result, 2)

	for i, block := range runtest.FilterRows[*trace.Block](result)[:100] {
		if expected := int64(block.At/units.Second) + clockSkewSeconds; block.TimestampSeconds != expected {
			t.Fatalf("block %d: timestamp = %d, expected %d", i, block.TimestampSeconds, expected)
		}
		expectedAcceptTime := units.Time(block.TimestampSeconds)*units.Second - futureLimit
		if actual := block.At + firstHopDelays[i]; actual != expectedAcceptTime {
			t.Fatalf("block %d: accept time at n1 = %s, expected %s", i, actual, expectedAcceptTime)
		}
		if expected := firstHopDelays[i] + linkDelay; secondHopDelays[i] != expected {
			t.Fatalf("block %d: delay to n2 = %s, expected %s", i, secondHopDelays[i], expected)
		}
	}
}

// The clock of n1 is behind by more blocks than its limit on orphans.
func TestFutureDatedBlocksAreNeverFetchedAgain(t *testing.T) {
	result := runtest.RunInMemory(t, lineScenario, "duration=8d", "faults=[{kind: clock_skew, nodes: n1, offset: -4d}]")
	if actual, limit := slices.Max(computeAcceptDelays(result, 2)[:500]), 4*units.Day; actual > limit {
		t.Errorf("maximum delay to n2 = %s, expected at most %s", actual, limit)
	}
	if actual := countFrames(result, fetchRequestKind); actual != 0 {
		t.Errorf("fetch request count = %d, expected 0", actual)
	}
}

// While its clock is behind, n1 loses messages, and misses more blocks in a crash than fit in one response.
func TestNodeAcceptsAllFutureDatedBlocksWhenClockSkewEnds(t *testing.T) {
	result := runtest.RunInMemory(t, lineScenario, "duration=9d3s", `faults=[
		{kind: clock_skew, nodes: n1, offset: -20d, for: 9d},
		{kind: crash, nodes: n1, at: 2d, for: 2d},
		{kind: loss, nodes: n1, at: 5d, for: 2d, rate: 10%}]`)
	assertAllBlocksAccepted(t, result, 2)

	if actual, limit := countFetchedBlocks(result, 1), result.Chain.MinedCount/2; actual > limit {
		t.Errorf("blocks fetched by n1 = %d, expected at most %d", actual, limit)
	}
}

// Loss causes forks, so the best future-dated block of n1 is often unknown to the peer that it fetches from.
func TestNodeWithFutureDatedForksFetchesOnlyRecentBlocks(t *testing.T) {
	result := runtest.RunInMemory(t, lineScenario, "duration=10d", "network.loss=50%", "network.topology={kind: full}",
		"mining.hashrate={kind: list, shares: [50%, 0%, 50%]}", "faults=[{kind: clock_skew, nodes: n1, offset: -20d}]")
	if actual, limit := countFetchedBlocks(result, 1), 3*result.Chain.MinedCount; actual > limit {
		t.Errorf("blocks fetched by n1 = %d, expected at most %d", actual, limit)
	}
}

// Each run ends one second after the last fault, which is too soon for a new block to connect the two sides.
func TestPeersExchangeTipsWhenReconnected(t *testing.T) {
	const eclipse = "adversaries={e: {kind: eclipse, nodes: n1, victims: n2, hashrate: 10%, from: 1h, until: 9h}}"
	for name, override := range map[string]string{
		"partition of the miner":    "faults=[{kind: partition, nodes: n0, at: 1h, for: 8h}]",
		"partition of the others":   "faults=[{kind: partition, nodes: n1-n2, at: 1h, for: 8h}]",
		"overlapping partitions":    "faults=[{kind: partition, nodes: n0, at: 1h, for: 8h}, {kind: partition, nodes: n1, for: 5h}]",
		"total loss":                "faults=[{kind: loss, rate: 100%, at: 1h, for: 8h}]",
		"outbound partition":        "faults=[{kind: partition, nodes: n0, direction: outbound, at: 1h, for: 8h}]",
		"inbound partition":         "faults=[{kind: partition, nodes: n2, direction: inbound, at: 1h, for: 8h}]",
		"partition of one link":     "faults=[{kind: partition, nodes: n1, peers: n0, at: 1h, for: 8h}]",
		"loss of announcements":     "faults=[{kind: loss, rate: 100%, message_kinds: [block], at: 1h, for: 8h}]",
		"miner down while it heals": "faults=[{kind: partition, nodes: n0, for: 8h}, {kind: crash, nodes: n0, at: 7h, for: 2h}]",
		"eclipse":                   eclipse,
	} {
		t.Run(name, func(t *testing.T) {
			result := runtest.RunInMemory(t, lineScenario, "duration=9h1s", override)
			finalStates := runtest.FilterRows[*trace.NodeFinalState](result)
			if len(finalStates) != 3 {
				t.Fatalf("final state count = %d, expected 3", len(finalStates))
			}
			for _, state := range finalStates {
				if expected := finalStates[0].Tip; state.Tip != expected {
					t.Errorf("tip of %s = %s, expected %s", state.Node, state.Tip, expected)
				}
			}
		})
	}
}

func TestTipExchangeSkipsLinksThatCarriedBlocks(t *testing.T) {
	for fault, expectedReceivers := range map[string][]units.Node{
		"partition, peers: n2":                      {2},
		"loss, rate: 100%, message_kinds: [block]":  {0, 2},
		"loss, rate: 100%, message_kinds: [commit]": nil,
	} {
		result := runtest.RunInMemory(t, lineScenario, "consensus=hybrid", "duration=2h", "faults=[{nodes: n1, for: 1h, kind: "+fault+"}]")

		var receivers []units.Node
		for _, frame := range runtest.FilterRows[*trace.Message](result) {
			if frame.Kind == "fetch" && frame.At == units.Hour {
				receivers = append(receivers, frame.To)
			}
		}
		if !slices.Equal(receivers, expectedReceivers) {
			t.Errorf("%s: receivers of a tip request = %v, expected %v", fault, receivers, expectedReceivers)
		}
	}
}

// After the partition, n1 relays several blocks at once, and n2 and n3 forward them one at a time.
func TestBlocksRelayedTogetherAreForwardedTogether(t *testing.T) {
	blocks := runtest.FilterRows[*trace.Block](runtest.RunInMemory(t, lineScenario, "nodes=5"))
	const burstSize = 6
	partition := fmt.Sprintf("faults=[{kind: partition, nodes: n0, for: %s}]", blocks[burstSize-1].At+units.Millisecond)
	s := runtest.Resolve(t, lineScenario, "nodes=5", "network.latency={kind: lognormal, median: 10ms, sigma: 1}", partition)
	result := runtest.Same(t, runtest.Cluster(t, 2), s)

	var arrivalTimes []units.Time
	for _, arrival := range runtest.FilterRows[*trace.Arrival](result) {
		if arrival.Node == 4 {
			arrivalTimes = append(arrivalTimes, arrival.At)
		}
	}
	if actual := slices.Compact(arrivalTimes[:burstSize]); len(actual) != 1 {
		t.Errorf("arrival times at n4 = %v, expected one time", actual)
	}
}

// n1 restarts three seconds before the end of the run, and has missed more blocks than fit in one response.
func TestRestartedNodeCatchesUpImmediatelyWithPartialResponses(t *testing.T) {
	result := runtest.RunInMemory(t, lineScenario, "duration=5d3s", "faults=[{kind: crash, nodes: n1, at: 1h, for: 4d23h}]")
	assertAllBlocksAccepted(t, result, 2)
	if actual := countFrames(result, fetchResponseKind); actual < 6 {
		t.Errorf("fetch response count = %d, expected at least 6", actual)
	}
	if actual := result.Faults[0].FrameCount; actual < 600 {
		t.Errorf("frames dropped by the crash = %d, expected at least 600", actual)
	}
}

func TestNodeRequestsMissingAncestorAgainAfterAbandoningRequest(t *testing.T) {
	// n2 misses five blocks and receives the sixth. A second loss fault starts before the response to its request arrives.
	// The loss rates are below 100%, so no exchange of tips follows.
	blocks := runtest.FilterRows[*trace.Block](runtest.RunInMemory(t, lineScenario))
	firstFaultEnd := blocks[5].At
	secondFaultStart := blocks[5].At + 2*linkDelay + units.Millisecond
	faults := fmt.Sprintf(`faults=[
		{kind: loss, rate: 99.999%%, nodes: n2, for: %s},
		{kind: loss, rate: 99.999%%, nodes: n2, at: %s, for: 1d}]`, firstFaultEnd, secondFaultStart)

	result := runtest.RunInMemory(t, lineScenario, "duration=2d", faults)
	if actual := countFrames(result, fetchRequestKind); actual < 16 {
		t.Errorf("fetch request count = %d, expected at least 16, the maximum number of attempts", actual)
	}
	assertAllBlocksAccepted(t, result, 2)
}

func TestHonestNodesConvergeAfterLossCrashesAndPartition(t *testing.T) {
	const scenario = `
duration: 2d6h
nodes: 16
network: {loss: 20%}
mining: {hashrate: {kind: equal}}
faults:
  - {kind: partition, at: 1d, for: 1d, nodes: 7}
  - {kind: crash, at: 6h, for: 1d, nodes: 4}
  - {kind: crash, at: 1d23h, for: 2h, nodes: 4}
`
	topologies := []string{"regular", "ring", "star", "scale-free", "small-world", "random"}
	for seed := range 12 {
		topology := topologies[seed%len(topologies)]
		result := runtest.RunInMemory(t, scenario, fmt.Sprint("seed=", seed), "network.topology.kind="+topology)
		if !*result.Chain.Converged {
			t.Errorf("seed %d, %s topology: converged = false, expected true", seed, topology)
		}
		if actual := result.Chain.MaxReorgDepth; actual < 10 {
			t.Errorf("seed %d, %s topology: maximum reorg depth = %d, expected at least 10", seed, topology, actual)
		}
	}
}

func TestHashrateFaultScalesBlockRate(t *testing.T) {
	result := runtest.RunInMemory(t, lineScenario, "duration=3d",
		"faults=[{kind: hashrate, for: 1d, factor: 0}, {kind: hashrate, at: 1d, for: 1d, factor: 10}]")
	var blockCountByDay [3]float64
	for _, block := range runtest.FilterRows[*trace.Block](result) {
		blockCountByDay[block.At/units.Day]++
	}

	for day, expected := range []struct{ blockCount, tolerance float64 }{
		{blockCount: 0, tolerance: 0},
		{blockCount: 1440, tolerance: 130},
		{blockCount: 144, tolerance: 40},
	} {
		if actual := blockCountByDay[day]; math.Abs(actual-expected.blockCount) > expected.tolerance {
			t.Errorf("day %d: block count = %v, expected %v ± %v", day, actual, expected.blockCount, expected.tolerance)
		}
	}
}

func TestBlockSyncIsEqualOnAllEngines(t *testing.T) {
	s := runtest.Resolve(t, `
duration: 8h
nodes: 6
network: {topology: {kind: ring}, loss: 30%}
mining: {hashrate: {kind: equal}}
trace: {arrivals: true, messages: true}
faults:
  - {kind: clock_skew, nodes: n1, offset: -5h, for: 6h}
  - {kind: clock_skew, nodes: n3, offset: 3h, at: 1h, for: 1h}
  - {kind: partition, nodes: n4-n5, at: 2h, for: 2h}
`)
	runtest.Same(t, runtest.Cluster(t, 3), s)
}
