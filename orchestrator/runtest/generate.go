package runtest

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/keyed"
)

// GenerateScenario returns the YAML of a small random scenario that depends only on seed, which must not be negative.
// The consensus is pow, hybrid or pbft, by seed modulo 3. The scenario has a temporary partition and traces every frame.
// If it has mining, its block time is short enough to cause forks.
func GenerateScenario(seed int64) string {
	random := keyed.New(seed, "random scenario").Stream()
	pickOne := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var yaml strings.Builder
	writeLine := func(format string, args ...any) { fmt.Fprintf(&yaml, format+"\n", args...) }

	nodeCount := 5 + random.IntN(8)
	consensus := []string{"pow", "hybrid", "pbft"}[seed%3]
	writeLine("seed: %d", seed)
	writeLine("nodes: %d", nodeCount)
	writeLine("consensus: %s", consensus)

	partitionStartSeconds := 20 + random.IntN(60)
	partitionDurationSeconds := 30 + random.IntN(120)
	partitionNodeCount := min(1+random.IntN(nodeCount/2), 4)
	writeLine("faults: [{kind: partition, at: %ds, for: %ds, nodes: %d}]",
		partitionStartSeconds, partitionDurationSeconds, partitionNodeCount)

	loss := pickOne("0%", "0%", "10%")
	latency := pickOne("{kind: constant, delay: 2s}", "{kind: lognormal, median: 1s}", "{kind: lognormal, median: 500ms, sigma: 1}")
	writeLine("network:")
	writeLine("  loss: %s", loss)
	writeLine("  latency: %s", latency)

	if consensus == "pbft" {
		duration := pickOne("5m", "30 rounds")
		writeLine("duration: %s", duration)
		writeLine("trace: {messages: true}")
		writeLine("adversaries:")
	} else {
		topology := pickOne("{kind: full}", "{kind: line}", "{kind: regular, degree: 4}")
		difficulty := pickOne("{kind: fixed}", "{kind: epoch, window: 10}")
		duration := pickOne("5m", "45 blocks")
		writeLine("  topology: %s", topology)
		writeLine("mining: {block_time: 6s, difficulty: %s}", difficulty)
		writeLine("duration: %s", duration)
		writeLine("trace: {messages: true, arrivals: true}")
		writeLine("adversaries:")
		writeLine("  wave: {kind: wave, active: 10 blocks, idle: 10 blocks}")
	}

	if consensus != "pow" {
		writeLine("  liar: {kind: flip, rate: 50%%}")
		writeLine("pbft: {validators: n0-n4, error_rate: 5%%}")
	}
	return yaml.String()
}
