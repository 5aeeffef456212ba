package scenario

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/units"
)

const workloadScenario = "{duration: 1m, nodes: 4, consensus: pbft, network: {latency: {kind: constant, delay: 100ms}}}"

func TestWorkloadDefaultsSurviveStoring(t *testing.T) {
	for consensus, expectedCapacity := range map[string]int64{"pbft": 1000, "pow": 3999, "hybrid": 3999} {
		s := mustResolve(t, workloadScenario, "workload.rate=2.5", "consensus="+consensus)
		if s.Workload.Capacity != expectedCapacity || s.Workload.Delay != 100*units.Millisecond {
			t.Errorf("%s: workload = %+v, expected the capacity %d and the delay of one link", consensus, s.Workload, expectedCapacity)
		}
		if actual := mustResolve(t, encodeScenario(t, s)).Workload; actual != s.Workload {
			t.Errorf("%s: workload after storing = %+v, expected %+v", consensus, actual, s.Workload)
		}
	}

	// A sweep may include the rate 0.
	if stored := resolveAndEncode(t, workloadScenario, "workload={rate: 0, tx_size: 1kB}"); strings.Contains(stored, "workload") {
		t.Errorf("a scenario without transactions is stored with a workload section:\n%s", stored)
	}
}

func TestInvalidWorkloadIsRejected(t *testing.T) {
	for expectedMessage, overrides := range map[string][]string{
		"workload.rate: is required":          {"workload.tx_size=1kB"},
		"workload.rate":                       {"workload.rate=-1"},
		"transactions are in transit":         {"workload={rate: 100000, delay: 1m}"},
		"exceed the limit of 100MB":           {"workload={rate: 1, tx_size: 1MB}"},
		"mining.block_size limits a block":    {"consensus=pow", "workload={rate: 1, batch_size: 10}"},
		"does not fit in a mining.block_size": {"consensus=pow", "workload={rate: 1, tx_size: 1MB}"},
		"transactions in the run":             {"consensus=pow", "duration=1000d", "workload.rate=1000000"},
		"pbft.block_period":                   {"consensus=hybrid", "pbft.block_period=1s"},
	} {
		assertRejected(t, expectedMessage, workloadScenario, overrides...)
	}
}

func TestDefaultTimeoutCoversFullBatch(t *testing.T) {
	// A batch of 250kB takes 1s on each link.
	withoutLoad := mustResolve(t, workloadScenario, "network.bandwidth=2Mbit").PBFT.Timeout
	withLoad := mustResolve(t, workloadScenario, "network.bandwidth=2Mbit", "workload.rate=1").PBFT.Timeout
	if withLoad-withoutLoad != 3*units.Second {
		t.Errorf("the timeout is %s with a workload and %s without, expected a difference of 3s", withLoad, withoutLoad)
	}
}
