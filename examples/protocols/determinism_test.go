package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

var consensusByProtocol = map[string]string{"raft": "{kind: raft, heartbeat: 300ms}", "dbft": "{kind: dbft, block_time: 300ms}"}

// generateScenario returns a scenario of protocolName with heavy reordering, loss, two partitions and two crashes.
func generateScenario(protocolName string, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var yaml strings.Builder
	fmt.Fprintf(&yaml, "seed: %d\nnodes: %d\nduration: 40s\ntrace: {messages: true}\n", seed, 4+seed%4)
	fmt.Fprintln(&yaml, "consensus:", consensusByProtocol[protocolName])
	fmt.Fprintln(&yaml, "network: {loss: 2%, latency: {kind: lognormal, median: 60ms, sigma: 1}}\nfaults:")
	for _, kind := range []string{"partition", "crash", "partition, direction: inbound", "crash"} {
		fmt.Fprintf(&yaml, "  - {kind: %s, nodes: %d, at: %ds, for: %ds}\n", kind, 1+random.IntN(2), 5+random.IntN(20), 1+random.IntN(8))
	}
	return yaml.String()
}

func TestRunsWithOneSeedAreEqual(t *testing.T) {
	for protocolName := range consensusByProtocol {
		t.Run(protocolName, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(*seedCount) {
				runtest.RequireDeterministic(t, runtest.Resolve(t, generateScenario(protocolName, seed)))
			}
		})
	}
}

func TestEnginesGiveOneDigest(t *testing.T) {
	for protocolName := range consensusByProtocol {
		t.Run(protocolName, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(*seedCount / 4) {
				s := runtest.Resolve(t, generateScenario(protocolName, seed))
				runtest.Same(t, tcp.NewLauncher(), s)
				result := runtest.Same(t, runtest.Cluster(t, 3), s)
				if len(runtest.FilterRows[*trace.Commit](result)) == 0 {
					t.Errorf("seed %d has no commit", seed)
				}
			}
		})
	}
}

func TestWorkerProcessesGiveDigestOfMemory(t *testing.T) {
	for protocolName := range consensusByProtocol {
		t.Run(protocolName, func(t *testing.T) {
			t.Parallel()
			shell := clitest.NewShell(t)
			shell.WriteFile("s.yaml", readFile(t, protocolName+".yaml"))
			expected := shell.RequireSummary("wavetank run s.yaml --json --engine memory")
			actual := shell.RequireSummary("wavetank run s.yaml --json --workers 2")
			if actual.Digest != expected.Digest {
				t.Errorf("the digest on workers is %s, expected %s", actual.Digest, expected.Digest)
			}
		})
	}
}
