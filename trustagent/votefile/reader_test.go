package votefile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// formatRounds returns a line for each round of the table in content.
func formatRounds(t *testing.T, content string, isMissingAbsent bool) []string {
	t.Helper()
	table, err := Read(testenv.WriteTempFile(t, "votes", content))
	testenv.RequireNoError(t, err)

	var lines []string
	for round, votes := range table.IterateRounds(isMissingAbsent) {
		line := fmt.Sprintf("%d@%d by %q %s %t %d/%d:",
			round.Round, round.Height, round.Proposer, round.Decision, round.IsReproposal, round.AcceptCount, round.RejectCount)
		for _, vote := range votes {
			line += fmt.Sprintf(" %s=%s,%d", table.Names[vote.Node], vote.Verdict, int64(vote.Latency))
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRowsAreOrderedByRoundAndName(t *testing.T) {
	const content = `validator,height,verdict,proposer,decision,reproposal,latency_ms
v10,900,Reject,,,,1.250
#1 pool,70,accept,v9,accept,False,2.5
v9,900,absent,#1 pool,TIMEOUT,True,
v9,70,ACCEPT,v9,,,3
`
	expectedByMissingAbsent := map[bool][]string{
		false: {
			`1@70 by "n0" accept false 2/0: v9=accept,3000 #1 pool=accept,2500`,
			`2@900 by "n2" timeout true 0/1: v9=absent,0 v10=reject,1250`,
		},
		true: {
			`1@70 by "n0" accept false 2/0: v9=accept,3000 v10=absent,0 #1 pool=accept,2500`,
			`2@900 by "n2" timeout true 0/1: v9=absent,0 v10=reject,1250 #1 pool=absent,0`,
		},
	}
	for isMissingAbsent, expected := range expectedByMissingAbsent {
		if actual := formatRounds(t, content, isMissingAbsent); !slices.Equal(actual, expected) {
			t.Errorf("isMissingAbsent=%t: rounds = %q, expected %q", isMissingAbsent, actual, expected)
		}
	}
}

func TestSimilarNamesInOneRoundAreDistinctValidators(t *testing.T) {
	actual := formatRounds(t, "round,validator,verdict\n1,node,accept\n1,Node,reject", false)
	expected := []string{`1@1 by "" timeout false 1/1: Node=reject,0 node=accept,0`}
	if !slices.Equal(actual, expected) {
		t.Errorf("rounds = %q, expected %q", actual, expected)
	}
}

func TestInvalidTableIsRejectedWithLineAndCause(t *testing.T) {
	const header = "round,validator,verdict"
	var manyValidators strings.Builder
	for i := range maxValidatorCount + 1 {
		fmt.Fprintf(&manyValidators, "\n1,v%d,accept", i)
	}

	expectedByContent := map[string]string{
		header:                           "has no votes",
		"round,validator\n1,a":           "needs round, validator and verdict",
		header + "\n1,a,yes":             `:2: the verdict "yes" is not accept, reject or absent`,
		header + "\n1,a,":                `:2: the verdict "" is not`,
		header + "\n1.5,a,accept":        `:2: the round "1.5" is not an integer`,
		header + "\n1,,accept":           ":2: the validator is empty",
		header + "\n1,\xe9,accept":       `:2: the validator "\xe9" is not valid UTF-8`,
		header + manyValidators.String(): ":4098: the validator \"v4096\" exceeds the maximum",

		header + "\n1,a,accept\n2,a,accept\n1,a,accept": `:4: the verdict accept of "a" in round 1 duplicates line 2`,
		header + "\n1,a,accept\n1,b,accept\n1,a,reject": `:4: the verdict reject of "a" in round 1 contradicts accept on line 2`,

		header + "\n1,0xAB,accept\n2,0xab,accept":      `:3: the validator "0xab" resembles "0xAB" on line 2`,
		header + "\n1,a\u00a0b,accept\n2,a b,accept":   `:3: the validator "a b" resembles "a\u00a0b" on line 2`,
		header + "\n1,\u00e9,accept\n2,e\u0301,accept": `:3: the validator "e\u0301" resembles "\u00e9" on line 2`,

		header + ",proposer\n1,a,accept,a\n1,b,accept,b": `:3: the proposer of round 1 is "b", but "a" on line 2`,
		header + ",proposer\n1,a,accept,c":               `:2: the proposer "c" is not a name in the validator column`,
		header + ",run_id\n1,a,accept,x\n1,b,accept,y":   `:3: the row is from the run or chain "y", and line 2 from "x"`,
		header + ",decision\n1,a,accept,commit":          `:2: the decision "commit" is not`,
		header + ",reproposal\n1,a,accept,maybe":         `:2: the reproposal "maybe" is not`,

		header + ",latency_ms\n1,a,accept,NaN":            `:2: the latency "NaN" is not a number`,
		header + ",latency_ms\n1,a,accept,-1":             ":2: the latency -1 is not from 0",
		header + ",latency_ms\n1,a,accept,\"1,234\"":      `:2: the latency "1,234" may have a decimal comma`,
		header + ",latency_ms\n1,a,accept,\n1,b,accept,2": "line 2 has a verdict but no latency",
		header + ",latency_ms\n1,a,accept,2\n1,b,accept,": "line 3 has a verdict but no latency",
		header + ",latency_ms,latency_s\n1,a,accept,2,3":  "has two latency columns",
	}
	for content, expected := range expectedByContent {
		_, err := Read(testenv.WriteTempFile(t, "votes", content))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.80q: error = %v, expected %q", content, err, expected)
		}
	}
}
