package engine_test

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

func TestSpamBurstDoesNotSlowUnlimitedLinks(t *testing.T) {
	const scenario = `
duration: 100 rounds
consensus: pbft
nodes: 4
network: {latency: {kind: lognormal, median: 20ms, sigma: 0.8}}
pbft: {timeout: 5s}
adversaries: {flood: {kind: spam, nodes: n0}}
trace: {messages: true}
`
	measureCommitDelay := func(burstSize string) float64 {
		result := runtest.RunInMemory(t, scenario, "adversaries.flood.burst="+burstSize)
		var totalSeconds, frameCount float64
		for _, frame := range runtest.FilterRows[*trace.Message](result) {
			if frame.From == 0 && frame.Kind == "commit" {
				totalSeconds += (frame.DueTime - frame.At).Seconds()
				frameCount++
			}
		}
		return totalSeconds / frameCount
	}

	expected, actual := measureCommitDelay("1"), measureCommitDelay("300")
	if !(math.Abs(actual/expected-1) < 0.2) {
		t.Errorf("mean delay of the spammer's commit votes = %.4f s with burst 300, expected %.4f s within 20%%", actual, expected)
	}
}
