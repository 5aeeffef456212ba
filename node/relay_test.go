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

var announcedRelayModes = []string{"announce", "compact"}

// assertHopDelay fails the test unless each hop of lineScenario took expected, for all blocks that no earlier one was ahead of.
func assertHopDelay(t *testing.T, result *runtest.Result, expected units.Time) {
	t.Helper()
	blocks := runtest.FilterRows[*trace.Block](result)
	for receiver := range units.Node(3) {
		for i, actual := range computeAcceptDelays(result, receiver) {
			isQueued := i > 0 && blocks[i].At-blocks[i-1].At < 2*expected
			isLast := i == len(blocks)-1
			if !isQueued && !isLast && actual != units.Time(receiver)*expected {
				t.Fatalf("block %d reached %s after %s, expected %s for each hop", i, receiver, actual, expected)
			}
		}
	}
}

func TestRelayDelayPerHopMatchesClosedForm(t *testing.T) {
	// At 8 Mbit/s a byte takes 1 us. The block has 400 transactions of 250 bytes.
	const (
		blockSize        = 80 + 400*250
		headerAndRequest = 80 + 32
		compactBlockSize = 80 + 8 + 400*6
		validationTime   = 700 * units.Millisecond
	)
	cases := []struct {
		relay, missingShare string
		expected            units.Time
	}{
		{"push", "0%", linkDelay + blockSize},
		{"announce", "0%", 3*linkDelay + headerAndRequest + blockSize},
		{"compact", "0%", 3*linkDelay + headerAndRequest + compactBlockSize},
		{"compact", "25%", 5*linkDelay + headerAndRequest + compactBlockSize + (32 + 100) + (32 + 100*250)},
	}
	for _, c := range cases {
		for _, validation := range []units.Time{0, validationTime} {
			t.Run(fmt.Sprint(c.relay, ",", c.missingShare, ",", validation), func(t *testing.T) {
				result := runtest.RunInMemory(t, lineScenario, "network.bandwidth=8Mbit", fmt.Sprintf("mining.block_size=%dB", blockSize),
					"mining.relay="+c.relay, "mining.missing_transactions="+c.missingShare, "mining.validation_time="+validation.String())
				assertHopDelay(t, result, c.expected+validation)
			})
		}
	}
}

func TestEachNodeDownloadsEachBlockOnce(t *testing.T) {
	// Blocks take longer to spread than to mine, so downloads overlap and children overtake their parents.
	const scenarioYAML = `{nodes: 24, duration: 100 blocks, trace: {messages: true},
  mining: {block_time: 2s, block_size: 100kB, validation_time: 100ms, difficulty: {kind: fixed}},
  network: {latency: {kind: lognormal, median: 100ms}, uplink: [{rate: 4Mbit, share: 30%}, {rate: 40Mbit}]}}`
	for relay, bodyKind := range map[string]string{"announce": "block", "compact": "compact_block"} {
		result := runtest.RunInMemory(t, scenarioYAML, "mining.relay="+relay)
		countByDownload := map[string]int{}
		for _, frame := range runtest.FilterRows[*trace.Message](result) {
			if frame.Kind == bodyKind {
				countByDownload[frame.Block+frame.To.String()]++
			}
		}

		frameCount, fetchCount := countFrames(result, bodyKind), countFrames(result, fetchResponseKind)
		if frameCount != len(countByDownload) || fetchCount > 0 || frameCount < 23*95 {
			t.Errorf("%s: %d frames and %d fetch responses for %d downloads, expected one frame for each of about %d",
				relay, frameCount, fetchCount, len(countByDownload), 23*100)
		}
	}
}

func TestValidatedBlockIsNotPushedBackToItsSender(t *testing.T) {
	result := runtest.RunInMemory(t, lineScenario, "mining.validation_time=1s")
	for _, frame := range runtest.FilterRows[*trace.Message](result) {
		if frame.To < frame.From {
			t.Fatalf("%s sent a %s message back to %s", frame.From, frame.Kind, frame.To)
		}
	}
}

func TestDownloadMovesToAnotherAnnouncerAfterTimeout(t *testing.T) {
	// n0 mines and announces first, but its responses to n3 are lost. Of the other neighbors of n3, only n2 can respond.
	for relay, expectedRoundTrips := range map[string]units.Time{"announce": 2 + 2, "compact": 3 + 2} {
		result := runtest.RunInMemory(t, lineScenario, "nodes=4", "network.topology={kind: regular, degree: 3}", "mining.relay="+relay, `faults=[
  {kind: loss, rate: 100%, nodes: n3, peers: n0, message_kinds: [get_block]}, {kind: loss, rate: 100%, nodes: n3, peers: n1}]`)

		// The header is followed by the timeout, a round trip for the other announcers, and one for the block.
		expected := linkDelay + expectedRoundTrips*2*linkDelay
		if actual := slices.Max(computeAcceptDelays(result, 3)); actual != expected {
			t.Errorf("%s: blocks reached n3 after up to %s, expected %s", relay, actual, expected)
		}
	}
}

func TestDownloadReturnsToOnlyAnnouncer(t *testing.T) {
	for _, relay := range announcedRelayModes {
		result := runtest.RunInMemory(t, lineScenario, "mining.relay="+relay, "faults=[{kind: loss, rate: 100%, message_kinds: [get_block]}]")
		if actual := slices.Max(computeAcceptDelays(result, 2)); actual > 3*units.Second {
			t.Errorf("%s: blocks reached n2 after up to %s, expected a timeout and a fetch on each hop", relay, actual)
		}
	}
}

func TestCompactBlockRequestsTransactionsThatHaveNotArrived(t *testing.T) {
	// A transaction takes 10 to 30 s to reach a node, independently for each. At any time, rate * 20 s / 6 of them have reached one given
	// node and not another: the mean positive difference of two uniform delays is a sixth of their range.
	const rate, transactionSize = 30, 200
	result := runtest.RunInMemory(t, lineScenario, "mining.relay=compact", "mining.block_size=100MB",
		"network.latency.delay=1ms", fmt.Sprintf("workload={rate: %d, tx_size: %dB, delay: 20s}", rate, transactionSize))

	var missingCount int64
	for _, frame := range runtest.FilterRows[*trace.Message](result) {
		if frame.Kind == "transactions" && frame.To == 1 {
			missingCount += (frame.Bytes - 32) / transactionSize
		}
	}
	actual, expected := float64(missingCount)/float64(result.Chain.MinedCount), rate*20.0/6
	if math.Abs(actual/expected-1) > 0.05 {
		t.Errorf("n1 requested %g transactions per block, expected %g", actual, expected)
	}
}

func TestBlocksAreValidatedOneAtATime(t *testing.T) {
	const validationTime = 3 * units.Second
	result := runtest.RunInMemory(t, lineScenario, "mining.validation_time=3s", "faults=[{kind: partition, nodes: n0, at: 1h, for: 5h}]")

	var backlogCount int
	for _, arrival := range runtest.FilterRows[*trace.Arrival](result) {
		if arrival.Node != 1 || arrival.At < 6*units.Hour || arrival.At > 6*units.Hour+20*validationTime+units.Second {
			continue
		}
		backlogCount++
		if expected := 6*units.Hour + 3*linkDelay + units.Time(backlogCount)*validationTime; arrival.At != expected {
			t.Fatalf("n1 accepted block %d of the backlog at %s, expected %s", backlogCount, arrival.At, expected)
		}
	}
	if backlogCount != 20 {
		t.Errorf("n1 accepted %d blocks in 20 validation times, expected 20", backlogCount)
	}
	assertAllBlocksAccepted(t, result, 2)
}

func TestStaleRateIncludesRelayDelayAndValidationTime(t *testing.T) {
	// Each case takes 5% of the block time from the miner to every other node.
	const scenarioYAML = `{nodes: 8, duration: 12000 blocks, network: {topology: {kind: regular, degree: 7}, latency: {kind: constant}},
  mining: {block_time: 60s, hashrate: {kind: equal}, difficulty: {kind: fixed}}}`
	const overlap = 0.05 * 7 / 8
	for _, settings := range [][]string{
		{"network.latency.delay=1s", "mining.relay=announce"},
		{"network.latency.delay=1ms", "mining.validation_time=2999ms"},
		{"network.latency.delay=400ms", "mining.relay=compact", "mining.missing_transactions=1%", "mining.validation_time=1s"},
	} {
		result := runtest.RunInMemory(t, scenarioYAML, settings...)
		expected := overlap / (1 + overlap)
		standardError := math.Sqrt(expected / 12000)
		if actual := *result.Chain.StaleRate; math.Abs(actual-expected) > 3.5*standardError {
			t.Errorf("%v: the stale rate is %g, expected %g", settings, actual, expected)
		}
	}
}
