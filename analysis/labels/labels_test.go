package labels_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis/labels"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const committeeScenario = `
nodes: 7
consensus: pbft
duration: 1m
network: {latency: {kind: lognormal, median: 50ms}}
pbft: {timeout: 2s}
`

func openRun(t *testing.T, directory string) *labels.Run {
	t.Helper()
	run, err := labels.Open(directory)
	testenv.RequireNoError(t, err)
	return run
}

func readVotes(t *testing.T, directory string) []labels.Vote {
	t.Helper()
	var votes []labels.Vote
	testenv.RequireNoError(t, openRun(t, directory).ForEachVote(func(vote labels.Vote) { votes = append(votes, vote) }))
	if len(votes) == 0 {
		t.Fatal("the run has no votes")
	}
	return votes
}

// replaceInFile replaces each match of pattern in the file at path.
func replaceInFile(t *testing.T, path, pattern, replacement string) {
	t.Helper()
	text, err := os.ReadFile(path)
	testenv.RequireNoError(t, err)
	testenv.RequireNoError(t, os.WriteFile(path, regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement)), 0o666))
}

func TestLiesAreTheInvertedVerdictsWithinTheAttack(t *testing.T) {
	directory := runtest.StoreRun(t, committeeScenario, "adversaries={a: {kind: flip, nodes: n2, rate: 50%, from: 20s, until: 40s}}")
	var attackCount, lieCount int
	for _, vote := range readVotes(t, directory) {
		if vote.Verdict == trace.Absent {
			continue
		}
		expectedAttack := vote.Node == 2 && 20*units.Second <= vote.At && vote.At < 40*units.Second
		expectedLie := vote.Verdict == trace.Reject // all blocks are valid, and no honest validator errs
		if vote.IsAttack != expectedAttack || *vote.IsLie != expectedLie {
			t.Fatalf("%+v has IsAttack %t and IsLie %t, expected %t and %t", vote.Vote, vote.IsAttack, *vote.IsLie, expectedAttack, expectedLie)
		}
		if expectedAttack {
			attackCount++
		}
		if expectedLie {
			lieCount++
		}
	}
	if lieCount == 0 || lieCount >= attackCount {
		t.Errorf("%d of the attack's %d votes are lies, expected some and not all", lieCount, attackCount)
	}
}

func TestHonestErrorsAreNoLies(t *testing.T) {
	directory := runtest.StoreRun(t, committeeScenario, "pbft.error_rate=10%", "adversaries={a: {kind: flip, nodes: n2, rate: 0%, from: 30s}}")
	rejectCount := 0
	for _, vote := range readVotes(t, directory) {
		if *vote.IsLie {
			t.Fatalf("%+v is a lie, expected none at the rate 0", vote.Vote)
		}
		if vote.Verdict == trace.Reject {
			rejectCount++
		}
	}
	if rejectCount == 0 {
		t.Error("no vote is a reject, expected honest errors")
	}
}

// The attack is shorter than the timeout, so the times of most of its absent votes are after its end.
func TestAbsentVotesOfSilentValidatorAreAttacks(t *testing.T) {
	directory := runtest.StoreRun(t, committeeScenario, "adversaries={a: {kind: silent, nodes: n2, as: voter, from: 20s, until: 21s}}")
	absentCount := 0
	for _, vote := range readVotes(t, directory) {
		if vote.At > units.Minute {
			t.Fatalf("%+v is after the end of the run", vote.Vote)
		}
		isWithheld := vote.Verdict == trace.Absent && vote.At < units.Minute
		if vote.IsAttack != isWithheld {
			t.Errorf("%+v has IsAttack %t, expected %t", vote.Vote, vote.IsAttack, isWithheld)
		}
		if isWithheld {
			absentCount++
		}
	}
	if absentCount == 0 {
		t.Error("no vote is absent, expected those of the silent validator")
	}
}

func TestFormat1VotesGetTheTimesAndLabelsOfANewRun(t *testing.T) {
	directory := runtest.StoreRun(t, committeeScenario, "adversaries={a: {kind: silent, nodes: n2, from: 20s, until: 40s}}")
	expectedVotes := readVotes(t, directory)

	replaceInFile(t, trace.TablePath(directory, new(trace.Vote).Table()), `"t_us":\d+,`, "")
	replaceInFile(t, filepath.Join(directory, trace.ManifestFile), `"format_version": \d+`, `"format_version": 1`)
	for i, vote := range readVotes(t, directory) {
		if expected := expectedVotes[i]; *vote.Vote != *expected.Vote || vote.IsAttack != expected.IsAttack || vote.IsLie != nil {
			t.Fatalf("vote = %+v, %+v; expected %+v, %+v without IsLie", vote.Vote, vote, expected.Vote, expected)
		}
	}
}

func TestRunOfFirstReleaseIsLabeled(t *testing.T) {
	directory := filepath.Join(testenv.FindRepositoryRoot(t), "cmd/wavetank/testdata/format-1/run")
	for _, vote := range readVotes(t, directory) {
		if vote.IsAttack != (vote.Node == 3) || vote.At == 0 {
			t.Fatalf("%+v has IsAttack %t, expected a time, and true only for n3", vote.Vote, vote.IsAttack)
		}
	}
	attackCount := 0
	testenv.RequireNoError(t, openRun(t, directory).ForEachBlock(func(block labels.Block) {
		if block.IsAttack != (block.Miner == "n4") {
			t.Errorf("%+v has IsAttack %t, expected true only for n4", block.Block, block.IsAttack)
		}
		if block.IsAttack {
			attackCount++
		}
	}))
	if attackCount == 0 {
		t.Error("no block is an attack's, expected those of n4")
	}
}

func TestAttackBlocksAreThePositivesOfTheSummary(t *testing.T) {
	directory := runtest.StoreRun(t, `
nodes: 8
duration: 6d
defense: {controller: static}
adversaries: {a: {kind: wave, nodes: n3, identities: fresh, intervals: [{from: 1d, until: 2d}, {from: 3d, until: 5d}]}}`)
	bestChain, err := trace.ReadTable[trace.BestChainBlock](directory)
	testenv.RequireNoError(t, err)
	isOnBestChain := map[string]bool{}
	for _, block := range bestChain {
		isOnBestChain[block.ID] = true
	}

	run := openRun(t, directory)
	positiveCount := 0
	testenv.RequireNoError(t, run.ForEachBlock(func(block labels.Block) {
		if hasAlias := block.Miner != block.Node.String(); block.IsAttack != hasAlias {
			t.Errorf("%+v of %s has IsAttack %t, expected true only under an alias", block.Block, block.Node, block.IsAttack)
		}
		if block.IsAttack && isOnBestChain[block.ID] {
			positiveCount++
		}
	}))
	totals := run.Summary.Defense.Totals
	if expected := *totals.TruePositives + *totals.FalseNegatives; positiveCount != expected || expected == 0 {
		t.Errorf("the best chain has %d attack blocks, expected the summary's %d and at least 1", positiveCount, expected)
	}
}

func TestInconsistentRunIsRejected(t *testing.T) {
	testCases := []struct{ file, pattern, replacement, expectedError string }{
		{"manifest.json", `"completed": true`, `"completed": false`, "did not complete"},
		{"trace/votes.jsonl", `"round":2,`, `"round":99999,`, "votes.jsonl: round 99999 has votes"},
		{"trace/rounds.jsonl", `"round":2,`, `"round":3,`, "rounds.jsonl: row 2 is round 3"},
	}
	for _, tc := range testCases {
		directory := runtest.StoreRun(t, committeeScenario, "duration=5s")
		replaceInFile(t, filepath.Join(directory, tc.file), tc.pattern, tc.replacement)
		run, err := labels.Open(directory)
		if err == nil {
			err = run.ForEachVote(func(labels.Vote) {})
		}
		if err == nil || !strings.Contains(err.Error(), tc.expectedError) {
			t.Errorf("error after editing %s = %v, expected %q", tc.file, err, tc.expectedError)
		}
	}
}
