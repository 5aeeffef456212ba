package trust

import (
	"strings"
	"testing"
)

func requireCases(t *testing.T, names ...string) []Case {
	t.Helper()
	cases, err := SelectCases(names...)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestAgentDetectsCollusionThatFormulaMisses(t *testing.T) {
	const minAgentAUC = 0.95
	evaluation := Evaluation{Cases: requireCases(t, "colluders", "tippers", "honest-slow", "honest-cut-off"), FirstSeed: 501, SeedCount: 1}
	report, err := evaluation.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	for _, caseReport := range report.Cases {
		t.Run(caseReport.Name, func(t *testing.T) {
			formula, agent := caseReport.Models[3], caseReport.Models[4]
			if actual := *agent.HonestLowTierCount.Mean; actual != 0 {
				t.Errorf("honest validators in the lowest tier = %v, expected 0", actual)
			}
			if strings.HasPrefix(caseReport.Name, "honest") {
				return
			}

			if *agent.AUC.Mean < minAgentAUC {
				t.Errorf("AUC of ddqn = %s, expected at least %v", agent.AUC, minAgentAUC)
			}
			if *caseReport.AgentGain.Mean <= 0 {
				t.Errorf("AUC of ddqn minus AUC of formula = %s, expected a positive value", caseReport.AgentGain)
			}

			// The last ablation sets gamma, the weight of the agent's penalty, to 0.
			aucWithoutPenalty := caseReport.Ablation[len(caseReport.Ablation)-1].AUC
			if *aucWithoutPenalty.Mean != *formula.AUC.Mean {
				t.Errorf("AUC of ddqn without its penalty = %s, expected the AUC of formula, %s", aucWithoutPenalty, formula.AUC)
			}
		})
	}
}

func TestResolveScenarioAcceptsEveryStandardCase(t *testing.T) {
	for _, trustCase := range requireCases(t) {
		if _, err := trustCase.ResolveScenario(1, nil); err != nil {
			t.Errorf("case %s: %v", trustCase.Name, err)
		}
	}
}

func TestResolveScenarioDrawsByzantineNodesFromSeed(t *testing.T) {
	const seedCount = 5
	liarsCase := requireCases(t, "liars")[0]

	seenSelections := map[string]bool{}
	for seed := range int64(seedCount) {
		caseScenario, err := liarsCase.ResolveScenario(seed, []string{"adversaries.byzantine.nodes=n0-n2"})
		if err != nil {
			t.Fatal(err)
		}
		seenSelections[caseScenario.FaultyValidators().String()] = true
	}

	if len(seenSelections) < seedCount {
		t.Errorf("selections of Byzantine validators = %v, expected %d distinct ones", seenSelections, seedCount)
	}
}
