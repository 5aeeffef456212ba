package stress

import (
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
)

func TestSearchChecksTransactionsOfWorkload(t *testing.T) {
	// Without faults no block of these scenarios fails, so only a schedule can make the defect lose a transaction.
	for _, scenarioYAML := range []string{
		"{consensus: pbft, nodes: 4, duration: 20 blocks, workload: {rate: 100}, network: {latency: {kind: constant, delay: 50ms}}}",
		"{consensus: hybrid, nodes: 4, duration: 20 blocks, workload: {rate: 1}, network: {latency: {kind: constant, delay: 50ms}}}",
	} {
		search := Search{Scenario: runtest.Resolve(t, scenarioYAML), FirstSeed: 1, ScheduleCount: 50}
		result, err := search.Run(t.Context())
		testenv.RequireNoError(t, err)
		if result.Failure != nil {
			t.Fatalf("%s: failure %+v, expected none", scenarioYAML, result.Failure)
		}

		search.injectedDefect = defect.LoseProposedTransactions
		result, err = search.Run(t.Context())
		testenv.RequireNoError(t, err)
		if result.Failure == nil || result.Failure.Property != safety.PropertyTransactions {
			t.Errorf("%s: failure with the defect = %+v, expected one of transactions", scenarioYAML, result.Failure)
		}
	}
}
