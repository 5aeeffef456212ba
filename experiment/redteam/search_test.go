package redteam

import (
	"context"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
)

const testMinDuty = 0.25

func newTestSearch(t *testing.T, scenarioYAML string) Search {
	t.Helper()
	source, err := scenario.Parse("s.yaml", []byte(scenarioYAML))
	if err != nil {
		t.Fatal(err)
	}
	return Search{Source: source, MinDuty: testMinDuty, RoundCount: 1, SeedCount: 150}
}

func TestSearchReportsProfitOnlyAgainstExploitableRule(t *testing.T) {
	const minProfitPercent = 20
	testCases := []struct {
		name               string
		difficultyYAML     string
		expectedProfitable bool
	}{
		{name: "epoch", difficultyYAML: "{kind: epoch, window: 72}", expectedProfitable: true},
		// Under a fixed difficulty, no attack is profitable, however many are tried.
		{name: "fixed", difficultyYAML: "{kind: fixed}", expectedProfitable: false},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			search := newTestSearch(t, "{nodes: 2, duration: 10d, mining: {difficulty: "+testCase.difficultyYAML+"}}")
			result, err := search.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}

			if result.IsProfitable != testCase.expectedProfitable {
				t.Errorf("IsProfitable = %t, expected %t; %s has a profit of %s%%",
					result.IsProfitable, testCase.expectedProfitable, result.Attack, result.ProfitPercent)
			}
			if testCase.expectedProfitable && *result.ProfitPercent.Mean < minProfitPercent {
				t.Errorf("profit of %s = %s%%, expected at least %d%%", result.Attack, result.ProfitPercent, minProfitPercent)
			}
			if *result.Duty.High < testMinDuty {
				t.Errorf("duty of %s = %s, expected the interval to reach %v", result.Attack, result.Duty, testMinDuty)
			}

			if result.Scenario.Seed != result.FirstSeed {
				t.Errorf("seed of the scenario = %d, expected %d", result.Scenario.Seed, result.FirstSeed)
			}
			attackerKind := result.Scenario.Adversaries["attacker"].Kind
			if !strings.Contains(result.Attack, attackerKind) {
				t.Errorf("kind of the scenario's attacker = %q, expected that of %s", attackerKind, result.Attack)
			}
		})
	}
}

func TestValidateRejectsUnsupportedScenarios(t *testing.T) {
	testCases := []struct {
		name          string
		scenarioYAML  string
		expectedError string
	}{
		{
			name:          "no mining",
			scenarioYAML:  "{duration: 1d, consensus: pbft, nodes: 4}",
			expectedError: "no node mines",
		},
		{
			name:          "ambiguous attacker",
			scenarioYAML:  "{duration: 1d, adversaries: {a: {kind: wave}, b: {kind: hopper}}}",
			expectedError: "--attacker",
		},
		{
			name:          "invalid scenario",
			scenarioYAML:  "{duration: 1d, adversaries: {a: {kind: wave}}, mining: {block_time: slow}}",
			expectedError: "not a time",
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			err := newTestSearch(t, testCase.scenarioYAML).Validate()
			if err == nil || !strings.Contains(err.Error(), testCase.expectedError) {
				t.Errorf("error = %v, expected it to contain %q", err, testCase.expectedError)
			}
		})
	}
}

func TestRunAndSaveLeavesDirectoryEmptyWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	outputDirectory := t.TempDir()

	_, err := newTestSearch(t, "{nodes: 2, duration: 1d}").RunAndSave(ctx, outputDirectory)
	if err == nil {
		t.Error("error = nil, expected the cancellation")
	}

	entries, err := os.ReadDir(outputDirectory)
	if err != nil {
		t.Fatal(err)
	}
	if len(entries) > 0 {
		t.Errorf("directory entries = %v, expected none", entries)
	}
}

func TestDutyIsRelativeToHashesAvailableUnderFaults(t *testing.T) {
	// The wave is active for half of its attack interval.
	const (
		scenarioYAML = "{duration: 8h, nodes: 4, adversaries: {a: {kind: wave, nodes: n2-n3, active: 1h, idle: 1h, from: 2h}}}"
		expectedDuty = 0.5
	)
	for _, faults := range []string{
		"null",
		"[{kind: hashrate, factor: 3}]",
		"[{kind: hashrate, factor: 50%, at: 4h}, {kind: crash, nodes: n3, at: 2h, for: 4h}]",
	} {
		runScenario := runtest.Resolve(t, scenarioYAML, "faults="+faults)
		outcome, err := measureAttack(t.Context(), runScenario, "a")
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(*outcome.duty-expectedDuty) > 1e-9 {
			t.Errorf("faults=%s: duty = %v, expected %v", faults, *outcome.duty, expectedDuty)
		}
	}
}

func TestAddedAttackerKeepsVotingAdversaryWithDefaultName(t *testing.T) {
	searcher, err := newTestSearch(t,
		"{nodes: 8, duration: 1d, consensus: hybrid, pbft: {validators: 4}, adversaries: {attacker: {kind: silent}}}").newSearcher()
	if err != nil {
		t.Fatal(err)
	}
	runScenario, err := searcher.resolveScenario(searcher.space.listStandardAttacks()[0], 1)
	if err != nil {
		t.Fatal(err)
	}

	for name, expectedKind := range map[string]string{"attacker": "silent", "attacker2": "wave"} {
		if actual := runScenario.Adversaries[name].Kind; actual != expectedKind {
			t.Errorf("kind of %s = %q, expected %q", name, actual, expectedKind)
		}
	}
}

func TestSearchMeasuresOnlyAttackInterval(t *testing.T) {
	// The wave gains about 25% in the last quarter of the run, and under 10% over all of it.
	const minProfitPercent = 15
	search := newTestSearch(t,
		"{nodes: 2, duration: 24d, mining: {difficulty: {kind: epoch, window: 48}}, adversaries: {late: {kind: wave, from: 18d}}}")
	search.SeedCount = 30
	searcher, err := search.newSearcher()
	if err != nil {
		t.Fatal(err)
	}
	candidates := []*candidate{{attack: searcher.space.listStandardAttacks()[0]}}
	if err := searcher.rankCandidates(t.Context(), candidates, 1, 4); err != nil {
		t.Fatal(err)
	}
	result, err := searcher.confirmWinner(t.Context(), candidates)
	if err != nil {
		t.Fatal(err)
	}

	score := *result.TopCandidates[0].ScorePercent
	if score < minProfitPercent || *result.ProfitPercent.Mean < minProfitPercent {
		t.Errorf("score and profit = %.1f%% and %s%%, expected at least %d%%", score, result.ProfitPercent, minProfitPercent)
	}
	if *result.RevenueRatePercent.High > 0 {
		t.Errorf("revenue rate = %s%%, expected a loss from idle hardware", result.RevenueRatePercent)
	}
}
