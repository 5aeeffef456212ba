package defense

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
)

func requireReport(t *testing.T, evaluation Evaluation) *Report {
	t.Helper()
	report, err := evaluation.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestEvaluationMetricsMatchLiveRun(t *testing.T) {
	const minProfitReductionPoints = 20
	report := requireReport(t, Evaluation{
		CaseNames:       []string{"adaptive", "split-8"},
		ControllerNames: []string{"none", "dqn"},
		SeedCount:       1,
		FirstSeed:       7,
		Overrides:       smallTestbedOverrides,
	})

	for _, caseReport := range report.Cases {
		t.Run(caseReport.Name, func(t *testing.T) {
			undefended, bestStatic, agent := caseReport.Results[0], caseReport.Results[1], caseReport.Results[2]
			agentOverrides := []string{"seed=7", "defense={controller: dqn, theta: 0.7, alpha: 10%}"}
			liveRun := runtest.RunInMemory(t, testbedYAML, slices.Concat(caseReport.Overrides, smallTestbedOverrides, agentOverrides)...)

			actualProfit := *agent.ProfitPercent.Mean
			expectedProfit := *liveRun.Adversaries["wave"].ProfitPercent
			if actualProfit != expectedProfit {
				t.Errorf("profit = %v%%, expected %v%% as in the live run", actualProfit, expectedProfit)
			}
			if *agent.F1.Mean != *liveRun.Defense.F1 {
				t.Errorf("F1 = %v, expected %v as in the live run", *agent.F1.Mean, *liveRun.Defense.F1)
			}

			undefendedProfit := *undefended.ProfitPercent.Mean
			if actualProfit > undefendedProfit-minProfitReductionPoints {
				t.Errorf("profit = %v%%, expected at least %d points below the undefended %v%%",
					actualProfit, minProfitReductionPoints, undefendedProfit)
			}

			actualDifference := *agent.ProfitDifference.Mean
			expectedDifference := actualProfit - *bestStatic.ProfitPercent.Mean
			if math.Abs(actualDifference-expectedDifference) > 1e-9 {
				t.Errorf("profit difference = %g, expected %g", actualDifference, expectedDifference)
			}
		})
	}
}

func TestEvaluationSuppressionDelayMatchesLiveRun(t *testing.T) {
	testCases := []struct {
		name   string
		faults string
	}{
		{name: "no fault", faults: "null"},
		// The observer is on the losing side of the partition when the attacker is first flagged.
		{name: "partitioned observer", faults: "[{kind: partition, at: 6h, for: 2d, nodes: n0-n1}]"},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			overrides := []string{
				"nodes=8", "duration=4d", "mining.hashrate.kind=equal", "trace.observer=n0", "defense.window=48", "defense.confirmations=4",
				"faults=" + testCase.faults,
				"adversaries.wave={kind: wave, nodes: n7, active: 48 blocks, idle: 48 blocks}",
			}
			report := requireReport(t, Evaluation{
				CaseNames:       []string{"square"},
				ControllerNames: []string{"static"},
				SeedCount:       1,
				FirstSeed:       7,
				Overrides:       overrides,
			})
			liveRun := runtest.RunInMemory(t, testbedYAML, append(overrides, "seed=7")...)

			actualSeconds := *report.Cases[0].Results[0].SuppressionHours.Mean * 3600
			expectedSeconds := *liveRun.Defense.SuppressionDelaySeconds
			if math.Abs(actualSeconds-expectedSeconds) > 1e-6 {
				t.Errorf("suppression delay = %vs, expected %vs as in the live run", actualSeconds, expectedSeconds)
			}
		})
	}
}

func TestEvaluationRejectsTooShortDuration(t *testing.T) {
	testCases := []struct {
		override      string
		expectedError string
	}{
		{override: "defense.window=2016", expectedError: "scores no operator before height 6048"},
		{override: "duration=2000 blocks", expectedError: "the attack of wave starts at 15d"},
	}
	for _, testCase := range testCases {
		evaluation := Evaluation{CaseNames: []string{"sine"}, SeedCount: 1, Overrides: []string{testCase.override}}
		_, err := evaluation.Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), testCase.expectedError) {
			t.Errorf("%s: error = %v, expected it to contain %q", testCase.override, err, testCase.expectedError)
		}
	}
}

func TestEvaluationNotesReportPartitionedObserver(t *testing.T) {
	testCases := []struct {
		name              string
		faults            string
		expectedNoteCount int
	}{
		{name: "no fault", faults: "null", expectedNoteCount: 0},
		{name: "partitioned observer", faults: "[{kind: partition, at: 1d, nodes: n0}]", expectedNoteCount: 1},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			report := requireReport(t, Evaluation{
				CaseNames:       []string{"square", "adaptive"}, // square is evaluated by replay, and adaptive by live runs
				ControllerNames: []string{"none"},
				SeedCount:       2,
				FirstSeed:       7,
				Overrides: []string{
					"nodes=8", "duration=2d", "mining.hashrate.kind=equal", "trace.observer=n0", "defense.window=48",
					"faults=" + testCase.faults,
				},
			})

			expectedCount := testCase.expectedNoteCount
			for _, caseReport := range report.Cases {
				if len(caseReport.Notes) != expectedCount {
					t.Errorf("case %s: notes = %q, expected %d notes", caseReport.Name, caseReport.Notes, expectedCount)
				}

				notesText := strings.Join(caseReport.Notes, "\n")
				for _, substring := range []string{"on 2 of 2 seeds, such as 7: ", "a partition separated that node"} {
					actualCount := strings.Count(notesText, substring)
					if actualCount != expectedCount {
						t.Errorf("case %s: %q occurs %d times in %q, expected %d",
							caseReport.Name, substring, actualCount, notesText, expectedCount)
					}
				}
			}
		})
	}
}

func TestEvaluationMeasuresProfitDuringAttack(t *testing.T) {
	overrides := append(slices.Clone(smallTestbedOverrides), "adversaries.wave.from=4d", "warmup=1d")
	caseReport := requireReport(t, Evaluation{
		CaseNames:       []string{"square"},
		ControllerNames: []string{"none"},
		SeedCount:       1,
		FirstSeed:       7,
		Overrides:       overrides,
	}).Cases[0]
	liveRun := runtest.RunInMemory(t, testbedYAML, slices.Concat(caseReport.Overrides, overrides, []string{"seed=7", "defense=null"})...)

	actual, expected := *caseReport.Results[0].ProfitPercent.Mean, *liveRun.Adversaries["wave"].ProfitInAttackPercent
	if actual != expected {
		t.Errorf("profit = %v%%, expected %v%% as during the attack of the live run", actual, expected)
	}
}
