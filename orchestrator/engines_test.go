package orchestrator_test

import (
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

func TestTCPEngineMatchesMemoryEngine(t *testing.T) {
	var staleBlockCount, droppedFrameCount int64
	for seed := range int64(36) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := runtest.Resolve(t, runtest.GenerateScenario(seed))
			result := runtest.Same(t, tcp.NewLauncher(), s)
			if s.HasMining() {
				staleBlockCount += result.Chain.MinedCount - result.Chain.Height
			}
			droppedFrameCount += result.Faults[0].FrameCount
		})
	}

	// The comparison is meaningful only if the scenarios exercise forks and partitions.
	if staleBlockCount < 100 {
		t.Errorf("stale blocks over all seeds = %d, expected at least 100", staleBlockCount)
	}
	if droppedFrameCount < 1000 {
		t.Errorf("frames dropped by partitions over all seeds = %d, expected at least 1000", droppedFrameCount)
	}
}

// Workers exchange frames over TCP and share no memory, so this also detects an adversary whose nodes depend on shared memory.
func TestClusterMatchesMemoryEngineUnderAttacksAndFaults(t *testing.T) {
	// The block time is so short that forks and orphan blocks are common.
	const scenarioYAML = `
duration: 6m
nodes: 7
network:
  topology: {kind: regular, degree: 4}
  latency: {kind: lognormal, median: 400ms}
  loss: 5%
mining: {block_time: 6s, difficulty: {kind: lwma}}
trace: {messages: true, arrivals: true}
`
	withAttack := func(kindAndKeys string) []string {
		return []string{"adversaries.a={kind: " + kindAndKeys + "}"}
	}
	withFault := func(kindAndKeys string) []string {
		return []string{"faults=[{at: 1m, for: 2m, nodes: 2, kind: " + kindAndKeys + "}]"}
	}

	// The index of each case is its seed.
	for seed, overrides := range [][]string{
		withAttack("wave, shape: jitter, active: 5 blocks, idle: 5 blocks, nodes: 2, identities: fresh"),
		withAttack("wave, shape: sine, active: 1m, idle: 1m"),
		withAttack("wave, shape: rotating, active: 1m, idle: 1m, burst_every: 1m, burst_for: 12s"),
		withAttack("wave, shape: poisoning, burst_every: 1m, burst_for: 30s"),
		withAttack("hopper, memory: 20, nodes: 2"),
		withAttack("selfish, hashrate: 45%, nodes: 2, until: 5m"),
		withAttack("double_spend, hashrate: 45%, confirmations: 2, give_up: 3"),
		withAttack("timestamp, mode: backdate"),
		withAttack("timestamp, mode: future, offset: 90s"),
		withAttack("timestamp, mode: warp, hashrate: 60%"),
		withAttack("eclipse, mode: starve, victims: 2, from: 1m, until: 4m"),
		withAttack("eclipse, mode: feed, nodes: 2, victims: 2, from: 1m, until: 4m"),
		withFault("partition"),
		withFault("crash"),
		withFault("latency, factor: 10%"),
		withFault("latency, delay: 20s"),
		withFault("loss, rate: 60%"),
		withFault("clock_skew, offset: 2m"),
		withFault("clock_skew, offset: -2m"),
		withFault("hashrate, factor: 5"),
		{"mining.churn={outages: {every: 1m, for: 20s}, growth: 100%, daily_cycle: 50%}", "mining.difficulty.kind=etc"},
		{"network.topology.kind=star", "network.latency={kind: links, map: world, jitter: 0.2}", "network.bandwidth=4Mbit"},
		{
			"consensus=hybrid", "pbft.validators=n0-n3",
			"adversaries={a: {kind: selfish}, b: {kind: eclipse, nodes: n4, victims: n5, until: 3m}}",
		},
		{"consensus=hybrid", "pbft.validators=n0-n6", "adversaries.a={kind: equivocate, nodes: [n0, n6]}"},
		{"consensus=hybrid", "pbft.validators=n0-n6", "adversaries.a={kind: twins, nodes: [n0, n6]}"},
		{
			"adversaries.a={kind: selfish, hashrate: 90%, nodes: [n1, n6]}",
			"faults=[{kind: crash, nodes: n1, for: 1m}, {kind: crash, nodes: n6, at: 2m}]",
		},
	} {
		t.Run(fmt.Sprint(overrides), func(t *testing.T) {
			seedOverride := fmt.Sprint("seed=", seed)
			s := runtest.Resolve(t, scenarioYAML, append(overrides, seedOverride)...)

			result := runtest.Same(t, runtest.Cluster(t, 3), s)
			if result.Network.TCPBytes == 0 {
				t.Error("TCP bytes = 0, expected more")
			}
			baseline := runtest.RunInMemory(t, scenarioYAML, seedOverride)
			if result.Digest == baseline.Digest {
				t.Errorf("digest = %s with and without the overrides, expected them to change the trace", result.Digest)
			}
		})
	}
}

func TestTCPEngineReadsEveryDeliveredFrameFromSocket(t *testing.T) {
	// On a full mesh nearly all frames are duplicates, and with a constant delay a relayed frame never arrives first.
	s := runtest.Resolve(t, `
nodes: 6
duration: 100 blocks
network: {topology: {kind: full}, latency: {kind: constant}}
trace: {messages: true}`)
	const (
		// The miner sends a block to its 5 neighbors, and each of them relays it to the other 4.
		framesPerBlock  = 5 + 5*4
		headerSizeBytes = 93
	)

	result := runtest.RunOnEngine(t, tcp.NewLauncher(), s)

	frameCount := int64(len(runtest.FilterRows[*trace.Message](result)))
	if expected := result.Chain.MinedCount * framesPerBlock; frameCount != expected || result.Network.Sent != expected {
		t.Fatalf("%d frames in the trace and %d in the summary, expected %d", frameCount, result.Network.Sent, expected)
	}
	if actual := result.Network.TCPBytes; actual%frameCount != 0 || actual/frameCount < headerSizeBytes {
		t.Errorf("TCP bytes = %d, expected %d frames of equal size and at least %d bytes each", actual, frameCount, headerSizeBytes)
	}
}

func TestTraceOptionsAndCommitteeDoNotChangeMiningDraws(t *testing.T) {
	const scenarioYAML = "{nodes: 12, duration: 40 blocks, mining: {difficulty: {kind: fixed}}}"
	baselineBlocks := runtest.FilterRows[*trace.Block](runtest.RunInMemory(t, scenarioYAML))

	for _, overrides := range [][]string{
		{"trace.messages=true", "trace.arrivals=true"},
		{"consensus=hybrid", "pbft.confirmations=6", "adversaries.liar={kind: flip}"},
	} {
		result := runtest.RunInMemory(t, scenarioYAML, overrides...)
		for i, actual := range runtest.FilterRows[*trace.Block](result) {
			if expected := baselineBlocks[i]; actual.At != expected.At || actual.Miner != expected.Miner {
				t.Fatalf("overrides %q: block %d = %+v, expected the time and miner of %+v", overrides, i, actual, expected)
			}
		}
	}
}

// BenchmarkTCP is for profiling the TCP engine. The published measurements come from scripts/tcpbench.
func BenchmarkTCP(b *testing.B) {
	for _, benchmark := range []struct{ name, scenarioYAML string }{
		{name: "pow", scenarioYAML: "duration: 600 blocks"},
		{name: "pbft", scenarioYAML: "{duration: 600 rounds, consensus: pbft, nodes: 20}"},
		{name: "hybrid", scenarioYAML: "{duration: 300 blocks, consensus: hybrid}"},
	} {
		b.Run(benchmark.name, func(b *testing.B) {
			s := runtest.Resolve(b, benchmark.scenarioYAML)
			for b.Loop() {
				runtest.RunOnEngine(b, tcp.NewLauncher(), s)
			}
		})
	}
}
