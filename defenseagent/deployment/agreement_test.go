package deployment_test

import (
	"context"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/defenseagent/internal/defensetest"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// extractDecisions returns the defense's rows that no reorg reverted.
func extractDecisions(rows []trace.Row) defensetest.Decisions {
	scorer := analysis.NewDefenseScorer(nil, 0, 0)
	for _, row := range rows {
		scorer.Observe(row)
	}
	return defensetest.NewDecisions(rows, scorer.Flags, scorer.Steps)
}

func TestReplicasAgreeAcrossReorgsOnEachEngine(t *testing.T) {
	// With one confirmation and a high latency, reorgs often revert rounds. The partition also reverts an activation.
	s := runtest.Resolve(t, governedScenario,
		"defense.every_node=true", "defense.confirmations=1", "duration=70h", "network.latency={kind: constant, delay: 60s}",
		"trace.observer=n0", shortPeriodsOverride, "faults=[{kind: partition, nodes: n0-n2, at: 19h, for: 35h}]")
	result := runtest.Same(t, tcp.NewLauncher(), s)
	runtest.Same(t, runtest.Cluster(t, 2), s)

	metrics := result.Defense.Deployment
	if result.Status != analysis.StatusPassed || !*metrics.Agreed {
		t.Errorf("status = %s and agreed = %t, expected passed and true; reasons: %q", result.Status, *metrics.Agreed, result.Reasons)
	}
	if *metrics.NodeCount != 10 || *metrics.CheckCount < 500 {
		t.Errorf("%d nodes and %d checks, expected 10 nodes and at least 500 checks", *metrics.NodeCount, *metrics.CheckCount)
	}

	var activationCount int64
	for _, event := range runtest.FilterRows[*trace.GovernanceEvent](result) {
		if event.Kind == trace.GovernanceActivated {
			activationCount++
		}
	}
	if finalCount := *result.Defense.Governance.ActivatedCount; finalCount == 0 || finalCount == activationCount {
		t.Errorf("%d of %d activations are in the final chain, expected some but not all", finalCount, activationCount)
	}

	replayedRows := replayChain(&s.Defense, defensetest.ExtractObserverChain(result.Rows))
	defensetest.RequireEqualRows(t, extractEvents(result.Rows), extractEvents(replayedRows))
	defensetest.RequireEqualDecisions(t, extractDecisions(result.Rows), extractDecisions(replayedRows))
}

func TestReplicaDisagreementFailsRun(t *testing.T) {
	overrides := []string{"defense={controller: dqn, inference: fixed, every_node: true, window: 48}", "duration=1d"}
	s := runtest.Resolve(t, governedScenario, overrides...)

	metrics := runtest.RunOnEngine(t, memory.NewLauncher(), s).Defense.Deployment
	if !*metrics.Agreed || *metrics.StateCount < 20 {
		t.Errorf("with equal configs, agreed = %t in %d states, expected true in at least 20", *metrics.Agreed, *metrics.StateCount)
	}

	// This launcher starts the replicas with a different theta from that of the traced defense.
	replicaScenario := runtest.Resolve(t, governedScenario, append(overrides, "defense.theta=0.7")...)
	launcher := memory.NewLauncher()
	launcher.Start = func(ctx context.Context, _ *scenario.Scenario) (engine.Engine, error) {
		return memory.NewLauncher().Start(ctx, replicaScenario)
	}
	result := runtest.RunOnEngine(t, launcher, s)
	if result.Status != analysis.StatusFailed || *result.Defense.Deployment.Agreed {
		t.Fatalf("status = %s and agreed = %t, expected failed and false", result.Status, *result.Defense.Deployment.Agreed)
	}
	if expected := "at height 4"; !strings.Contains(result.Reasons[0], expected) {
		t.Errorf("reasons = %q, expected the first to contain %q", result.Reasons, expected)
	}
}
