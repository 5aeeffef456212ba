package defenseagent_test

import (
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/controller"
	"github.com/wavetank/wavetank/defenseagent/internal/defensetest"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// waveScenario has a wave attacker, honest miners with outages, and the static defense.
const waveScenario = `
duration: 20d
nodes: 48
network: {topology: {kind: regular, degree: 4}}
mining: {churn: {outages: {every: 10d, for: 12h}}}
adversaries:
  wave: {kind: wave, amplitude: 90%}
defense: {controller: static}
`

// extractDecisions returns the defense's rows that no reorg reverted.
func extractDecisions(rows []trace.Row) defensetest.Decisions {
	scorer := analysis.NewDefenseScorer(nil, 0, 0)
	for _, row := range rows {
		scorer.Observe(row)
	}
	return defensetest.NewDecisions(rows, scorer.Flags, scorer.Steps)
}

// recordConfirmations returns a recorder that contains the observer's final chain, with a confirmation time of 0 for each block.
func recordConfirmations(result *runtest.Result) *defenseagent.ConfirmationRecorder {
	recorder := defenseagent.NewConfirmationRecorder(&result.Scenario.Defense)
	for _, row := range result.Rows {
		recorder.Observe(row)
	}
	recorder.Finish(0)
	return recorder
}

func TestAgentMakesWaveAttacksUnprofitable(t *testing.T) {
	tests := []struct {
		name          string
		overrides     []string
		minF1, maxFPR float64
	}{
		{name: "one name", minF1: 0.97, maxFPR: 0.019},
		{name: "split jitter", overrides: []string{"adversaries.wave.nodes=8", "adversaries.wave.shape=jitter"}, minF1: 0.9, maxFPR: 0.03},
		{name: "fresh names", overrides: []string{"adversaries.wave.identities=fresh"}, minF1: 0.9, maxFPR: 0.03},
		{name: "hopper", overrides: []string{"adversaries.wave.kind=hopper", "mining.difficulty.kind=cw144"}, minF1: 0.97, maxFPR: 0.019},
		{name: "variance baseline", overrides: []string{"defense.controller=variance"}, minF1: 0.6, maxFPR: 0.2},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			result := runtest.RunInMemory(t, waveScenario, test.overrides...)
			defense := result.Defense
			attacker := result.Adversaries["wave"]
			if *defense.F1 < test.minF1 {
				t.Errorf("F1 = %.3f, expected at least %g", *defense.F1, test.minF1)
			}
			if *defense.FPR > test.maxFPR {
				t.Errorf("FPR = %.3f, expected at most %g", *defense.FPR, test.maxFPR)
			}
			if *attacker.ProfitPercent > -30 {
				t.Errorf("profit = %.0f%%, expected at most -30%%", *attacker.ProfitPercent)
			}
			if *defense.DetectionDelayBlocks > 1000 {
				t.Errorf("detection delay = %d blocks, expected at most 1000", *defense.DetectionDelayBlocks)
			}

			// The default penalty is half of each detected block's reward.
			attackerRetainedShare := 1 - *defense.Recall/2
			honestRetainedShare := 1 - *defense.HonestLossPercent/100
			expectedProfit := (100+*attacker.AdvantagePercent)*attackerRetainedShare/honestRetainedShare - 100
			if math.Abs(*attacker.ProfitPercent-expectedProfit) > 1e-6 {
				t.Errorf("profit = %g%%, expected %g%% from the advantage and the penalties", *attacker.ProfitPercent, expectedProfit)
			}
		})
	}
}

func TestAgentKeepsFPRLowUnderOtherAttacks(t *testing.T) {
	for _, adversary := range []string{"{kind: timestamp, mode: future}", "{kind: timestamp, mode: backdate}", "{kind: selfish}"} {
		result := runtest.RunInMemory(t, waveScenario, "adversaries.wave="+adversary, "mining.difficulty.kind=cw144")
		if *result.Defense.FPR > 0.02 {
			t.Errorf("%s: FPR = %.3f, expected at most 0.02", adversary, *result.Defense.FPR)
		}
	}
}

func TestAgentDecisionsDependOnlyOnFinalChain(t *testing.T) {
	// The observer's side of the partition loses. The reorg reverts about one round, many rounds, and more rounds than have a snapshot.
	for _, partitionDuration := range []string{"12h", "3d", "14d"} {
		t.Run(partitionDuration, func(t *testing.T) {
			result := runtest.RunInMemory(t, waveScenario,
				"trace.observer=n0", "adversaries.wave.nodes=n1-n2", "adversaries.wave.hashrate=15%", "mining.hashrate.kind=equal",
				"duration=24d", "network.topology.kind=full", "nodes=12", "defense.confirmations=1",
				"faults=[{kind: partition, at: 8d, for: "+partitionDuration+", nodes: n0-n3}]")
			isRewind := func(flag *trace.Flag) bool { return flag.Kind == trace.FlagRewound }
			if !slices.ContainsFunc(runtest.FilterRows[*trace.Flag](result), isRewind) {
				t.Fatal("no rewound row, expected the partition to revert a round")
			}
			if len(runtest.FilterRows[*trace.Penalty](result)) == 0 {
				t.Error("no penalty row, expected at least one")
			}

			c := &result.Scenario.Defense
			replayedRows := defensetest.ReplayChain(c, controller.New(c), defensetest.ExtractObserverChain(result.Rows))
			defensetest.RequireEqualDecisions(t, extractDecisions(result.Rows), extractDecisions(replayedRows))
		})
	}
}

func TestAgentAfterReorgMatchesRecordingForEachController(t *testing.T) {
	for _, controllerName := range []string{"variance", "pid", "ewma", "thompson", "bandit", "supervised", "dqn"} {
		t.Run(controllerName, func(t *testing.T) {
			result := runtest.RunInMemory(t, waveScenario,
				"defense.controller="+controllerName, "duration=12d", "trace.observer=n0", "adversaries.wave.nodes=n20-n27",
				"network.topology.degree=12", "faults=[{kind: partition, at: 6d, for: 2d, nodes: n0-n15}]")
			if result.Chain.MaxReorgDepth < 24 {
				t.Errorf("deepest reorg = %d blocks, expected at least 24", result.Chain.MaxReorgDepth)
			}
			if *result.Defense.ViolationCount != 0 {
				t.Errorf("%d bound violations, expected 0", *result.Defense.ViolationCount)
			}

			c := &result.Scenario.Defense
			var replayed defensetest.RowCollector
			recording := defenseagent.NewRecording(c, recordConfirmations(result))
			err := recording.Replay(c, controller.New(c), replayed.Emit)
			if err != nil {
				t.Fatal(err)
			}
			defensetest.RequireEqualDecisions(t, extractDecisions(result.Rows), extractDecisions(replayed.Rows))
		})
	}
}

func TestPenaltyRowsSumToLedgerTotals(t *testing.T) {
	result := runtest.RunInMemory(t, waveScenario, "adversaries.wave.nodes=12")
	var forfeitedSum, frozenSum float64
	for _, penalty := range runtest.FilterRows[*trace.Penalty](result) {
		forfeitedSum += penalty.Forfeited
		frozenSum += penalty.Frozen
	}

	ledger := result.Defense.Ledger
	if forfeitedSum == 0 {
		t.Error("the rows forfeit 0 block rewards, expected more")
	}
	if forfeitedSum != *ledger.Forfeited || frozenSum != *ledger.Frozen {
		t.Errorf("the rows sum to %g forfeited and %g frozen, expected the ledger's %g and %g",
			forfeitedSum, frozenSum, *ledger.Forfeited, *ledger.Frozen)
	}
	if total := *ledger.Paid + *ledger.Held + *ledger.Forfeited; total != *ledger.Mined {
		t.Errorf("paid + held + forfeited = %g, expected the %g mined", total, *ledger.Mined)
	}
	if chainLength := len(defensetest.ExtractObserverChain(result.Rows)); int(*ledger.Mined) != chainLength {
		t.Errorf("mined = %g, expected the length of the observer's chain, %d", *ledger.Mined, chainLength)
	}
}

func TestRecallAndFPRDoNotDependOnPenaltyShare(t *testing.T) {
	// The run ends while some flags are unconfirmed.
	overrides := []string{"adversaries.wave.nodes=20", "duration=116h"}
	expected := runtest.RunInMemory(t, waveScenario, overrides...).Defense
	if *expected.Ledger.Frozen == 0 {
		t.Error("frozen = 0 under the default penalty, expected more")
	}

	actual := runtest.RunInMemory(t, waveScenario, append(overrides, "defense.penalty=0")...).Defense
	if *actual.Recall != *expected.Recall || *actual.FPR != *expected.FPR {
		t.Errorf("with a penalty of 0, recall = %g and FPR = %g, expected %g and %g",
			*actual.Recall, *actual.FPR, *expected.Recall, *expected.FPR)
	}
}

// listIdleFractions returns the successive fractions of its full hashrate at which node mined in its idle phases, to four decimals.
func listIdleFractions(result *runtest.Result, node units.Node) []float64 {
	var fractions []float64
	for _, label := range runtest.FilterRows[*trace.Label](result) {
		if label.Kind != trace.LabelHashrate || label.Node != node {
			continue
		}
		fraction := math.Round(1e4*label.Value/result.Scenario.HashrateShares[node]) / 1e4
		if fraction < 1 {
			fractions = append(fractions, fraction)
		}
	}
	return slices.Compact(fractions)
}

func TestAdaptiveWaveReactsToPenalizedBlocks(t *testing.T) {
	overrides := []string{"adversaries.wave.adaptive=true", "adversaries.wave.nodes=n1-n2", "nodes=8", "duration=18d"}

	t.Run("with a defense", func(t *testing.T) {
		result := runtest.Same(t, runtest.Cluster(t, 2), runtest.Resolve(t, waveScenario, overrides...))
		expected := []float64{0.1, 0.19, 0.271, 0.3439}
		for _, node := range []units.Node{1, 2} {
			if actual := listIdleFractions(result, node); !slices.Equal(actual, expected) {
				t.Errorf("idle fractions of %s = %v, expected %v", node, actual, expected)
			}
		}
	})

	t.Run("without a defense", func(t *testing.T) {
		result := runtest.RunInMemory(t, waveScenario, append(overrides, "defense=null", "adversaries.wave.amplitude=80%")...)
		expected := []float64{0.2, 0.16, 0.118, 0.0739}
		if actual := listIdleFractions(result, 1); !slices.Equal(actual, expected) {
			t.Errorf("idle fractions = %v, expected %v", actual, expected)
		}
		if result.Defense.F1 != nil {
			t.Errorf("F1 = %g, expected nil", *result.Defense.F1)
		}
		if attacker := result.Adversaries["wave"]; *attacker.ProfitPercent != *attacker.AdvantagePercent {
			t.Errorf("profit = %g%%, expected the advantage, %g%%", *attacker.ProfitPercent, *attacker.AdvantagePercent)
		}
	})
}
