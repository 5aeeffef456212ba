package trust

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
)

// writeVoteTable writes the first columnCount columns of a run's votes as CSV, in random order and with gaps between the rounds.
func writeVoteTable(t *testing.T, runDirectory string, columnCount int) string {
	t.Helper()
	rounds, err := trace.ReadTable[trace.Round](runDirectory)
	testenv.RequireNoError(t, err)
	votes, err := trace.ReadTable[trace.Vote](runDirectory)
	testenv.RequireNoError(t, err)
	keyed.Shuffle(keyed.New(1, "rows").Stream(), votes)

	lines := []string{"round,validator,verdict,proposer,reproposal,decision,latency_us,cpu_us,memory_bytes"}
	for _, vote := range votes {
		round := rounds[vote.Round-1]
		lines = append(lines, fmt.Sprintf("%d,%s,%s,%s,%t,%s,%d,%d,%d", 5000+7*vote.Round, vote.Node, vote.Verdict,
			round.Proposer, round.IsReproposal, round.Decision, int64(vote.Latency), int64(vote.CPUTime), vote.MemoryBytes))
	}
	for i, line := range lines {
		lines[i] = strings.Join(strings.Split(line, ",")[:columnCount], ",")
	}
	return testenv.WriteTempFile(t, "votes.csv", strings.Join(lines, "\n"))
}

// scoreVerdicts scores a table that has a string for each round, with a character for each of the validators a, b, c and so on:
// a for accept, r for reject, - for absent, and a space for no row.
func scoreVerdicts(t *testing.T, scoring Scoring, rounds ...string) (*ScoringResult, error) {
	t.Helper()
	verdictByCharacter := map[rune]string{'a': trace.Accept, 'r': trace.Reject, '-': trace.Absent}
	content := "round,validator,verdict\n"
	for roundIndex, round := range rounds {
		for validatorIndex, character := range round {
			if character != ' ' {
				content += fmt.Sprintf("%d,%c,%s\n", roundIndex, 'a'+validatorIndex, verdictByCharacter[character])
			}
		}
	}
	return scoring.ScoreTable(t.Context(), testenv.WriteTempFile(t, "votes.csv", content))
}

func TestScoringReproducesScoresOfRun(t *testing.T) {
	const allColumnCount, requiredColumnCount = 9, 3
	columnCountByOverride := map[string]int{
		"trust.model=reputation":   requiredColumnCount,
		"trust.model=eigentrust":   requiredColumnCount,
		"trust.model=beta":         allColumnCount,
		"trust.model=formula":      allColumnCount,
		"trust.model=ddqn":         allColumnCount,
		"trust.reference=decision": allColumnCount,
	}
	for override, columnCount := range columnCountByOverride {
		runDirectory := t.TempDir()
		_, summary := requirePassingRun(t, runDirectory, "seed=5", "duration=80 rounds", "trust.model=formula", override,
			"adversaries.colluders={kind: flip, nodes: 3, rate: 30%, collude: true}", "adversaries.mute={kind: silent, nodes: 1}")

		runResult, err := Scoring{}.ScoreRun(t.Context(), runDirectory)
		testenv.RequireNoError(t, err)
		if !maps.Equal(runResult.Scores, summary.Trust.Scores) {
			t.Errorf("%s: scores of the directory = %v, expected %v", override, runResult.Scores, summary.Trust.Scores)
		}

		scoring := Scoring{Overrides: []string{"trust.model=formula", override}, Seed: new(int64(5))}
		tableResult, err := scoring.ScoreTable(t.Context(), writeVoteTable(t, runDirectory, columnCount))
		testenv.RequireNoError(t, err)
		if !maps.Equal(tableResult.Scores, summary.Trust.Scores) || len(tableResult.MissingColumns) > 0 {
			t.Errorf("%s: result of the table = %+v, expected the scores %v", override, tableResult, summary.Trust.Scores)
		}
	}
}

func TestTableWithoutProposersKeepsScaleOfFormula(t *testing.T) {
	runDirectory := t.TempDir()
	_, summary := requirePassingRun(t, runDirectory, "duration=300 rounds", "pbft.invalid_proposals=20%", "trust.model=formula")

	result, err := Scoring{ModelName: trustagent.ModelFormula}.ScoreTable(t.Context(), writeVoteTable(t, runDirectory, 3))
	testenv.RequireNoError(t, err)
	if !slices.Equal(result.MissingColumns, []string{"proposer"}) || result.Validators[0].ProposerScore != nil {
		t.Errorf("result = %+v, expected a missing proposer column and no proposer term", result)
	}
	// A proposer term of 1, as if no proposal had been rejected, would add 7.4 to each score.
	var meanDifference float64
	for name, score := range result.Scores {
		meanDifference += (score - summary.Trust.Scores[name]) / float64(len(result.Scores))
	}
	testenv.AssertNear(t, "mean difference from the run's scores", meanDifference, 0, 2)
}

func TestMissingRowIsNonmemberUnlessAbsent(t *testing.T) {
	// In the last round, two verdicts are a majority of f+1 in a committee of three, but not in one of seven.
	rounds := []string{"aaaaaar", "aaaaaaa", "aar    "}
	for isMissingAbsent, expectedScore := range map[bool]float64{false: 66.6667, true: 100} {
		result, err := scoreVerdicts(t, Scoring{ModelName: trustagent.ModelReputation, IsMissingAbsent: isMissingAbsent}, rounds...)
		testenv.RequireNoError(t, err)
		if result.Scores["c"] != expectedScore || result.Scores["g"] != 50 {
			t.Errorf("isMissingAbsent=%t: scores = %v, expected %g for c and 50 for g", isMissingAbsent, result.Scores, expectedScore)
		}
		hasNote := slices.ContainsFunc(result.Notes, func(note string) bool { return strings.HasPrefix(note, "4 rows are missing") })
		if hasNote == isMissingAbsent {
			t.Errorf("isMissingAbsent=%t: notes = %q", isMissingAbsent, result.Notes)
		}
	}
}

func TestScoringNotesUninformativeEvidence(t *testing.T) {
	result, err := scoreVerdicts(t, Scoring{Overrides: []string{"trust.half_life=10"}}, slices.Repeat([]string{"aaa-"}, 41)...)
	testenv.RequireNoError(t, err)
	for _, expected := range []string{"evidence halves every 10 rounds", "no verdict opposes", "no penalty in its first 512 verdicts"} {
		if !strings.Contains(strings.Join(result.Notes, "\n"), expected) {
			t.Errorf("notes = %q, expected %q", result.Notes, expected)
		}
	}
}

func TestScoringRejectsUndefinedScores(t *testing.T) {
	testCases := []struct {
		scoring  Scoring
		round    string
		expected string
	}{
		{Scoring{}, "aarr", "has no conclusive round"},
		{Scoring{Overrides: []string{"trust.reference=decision"}}, "aaar", "has no decision column"},
		{Scoring{ModelName: trustagent.ModelEigenTrust}, "aaa ", "eigentrust would rank validators by their time"},
		{Scoring{ModelName: trustagent.ModelNone}, "aaar", `there is no model "none"`},
		{Scoring{ModelName: trustagent.ModelRecorded}, "aaar", `there is no model "recorded"`},
		{Scoring{Overrides: []string{"trust.govern=true"}}, "aaar", "would do nothing"},
		{Scoring{PolicyPath: "missing.json"}, "aaar", "--policy: "},
	}
	for _, testCase := range testCases {
		_, err := scoreVerdicts(t, testCase.scoring, "a---", testCase.round)
		if err == nil || !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("%+v: error = %v, expected %q", testCase.scoring, err, testCase.expected)
		}
	}
}
