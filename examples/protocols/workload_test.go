package main

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

// loadedScenario crashes each node in turn, so a leader fails with proposals in flight and a restarted node catches up.
const loadedScenario = `
nodes: 4
duration: 100s
network: {uplink: 20Mbit, latency: {kind: lognormal, median: 60ms}}
workload: {rate: 200}
faults:
  - {kind: crash, nodes: n0, at: 10s, for: 8s}
  - {kind: crash, nodes: n1, at: 25s, for: 8s}
  - {kind: crash, nodes: n2, at: 40s, for: 8s}
  - {kind: crash, nodes: n3, at: 55s, for: 8s}
`

func TestWorkloadIsCommittedOnceAtOfferedRate(t *testing.T) {
	for protocolName, consensus := range consensusByProtocol {
		s := runtest.Resolve(t, loadedScenario, "consensus="+consensus)
		result := runtest.Same(t, runtest.Cluster(t, 2), s)
		if result.Status != analysis.StatusPassed || math.Abs(*result.Workload.Throughput-200) > 4 {
			t.Errorf("%s commits %.1f tx/s with the reasons %q, expected 200 and none",
				protocolName, *result.Workload.Throughput, result.Reasons)
		}
	}
}

func TestProposalsAreAsLargeAsTheirTransactions(t *testing.T) {
	for protocolName, kind := range map[string]string{"raft": "append", "dbft": "prepare_request"} {
		result := runtest.RunInMemory(t, loadedScenario, "consensus="+protocolName, "faults=null", "duration=10 blocks",
			"workload.rate=50000", "trace.messages=true")
		var maxSize int64
		for _, message := range runtest.FilterRows[*trace.Message](result) {
			if message.Kind == kind {
				maxSize = max(maxSize, message.Bytes)
			}
		}
		if maxSize < 250_000 || maxSize > 251_000 {
			t.Errorf("the largest message of kind %s has %d bytes, expected a little over those of 1000 transactions", kind, maxSize)
		}
	}
}
