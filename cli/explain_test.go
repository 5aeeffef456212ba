package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestExplainRejectsBadInput(t *testing.T) {
	powRun := createPoWRun(t)
	pbftRun := createPBFTRun(t)

	requireCommand(t, exitBadInput, "no committee", "explain", powRun, "--height", "1")
	requireCommand(t, exitBadInput, `no height 900: it reached the heights 1 to \d+`, "explain", pbftRun, "--height", "900")
	requireCommand(t, exitBadInput, "--height", "explain", pbftRun)
}

func TestExplainShowsBothCertificatesOfFork(t *testing.T) {
	runDirectory := createRun(t, exitFailed, "fork")

	history := requireCommand(t, exitPassed, `(?s)height 5: FORK.*both certificates signed by n4-n11 \(8\)`,
		"explain", runDirectory, "--height", "5")
	certificateCount := strings.Count(history, "\n  certificate ")
	if certificateCount != 2 {
		t.Errorf("the output has %d certificates, expected 2:\n%s", certificateCount, history)
	}
}

func TestExplainShowsCauseOfEachViewChange(t *testing.T) {
	runDirectory := createRun(t, exitPassed, "silent",
		"nodes=7",
		"duration=5 rounds",
		"expect=null",
		"cpu=none",
		"network.latency={kind: constant, delay: 100ms}",
		"adversaries={mute: {kind: silent, nodes: n0}, spoiler: {kind: invalid_proposer, nodes: n1}}",
		"faults=[{kind: crash, nodes: n0, for: 1s}]",
	)

	// B replaces each block ID.
	const expected = `height 1: B committed (7 validators, quorum 5)
fault: crash of n0, from 0s to 1s

view 0, proposer n0: round 1, timeout at 1.102s
  proposal     none

view 1, proposer n1: round 2, reject at 1.302s
  requested by n1-n6 (6) at 1.002s, on a timeout
  proposal     B at 1.102s
  absent       n0
  accept       n1 after 0s
  reject       n2-n6 (5) after 100ms

view 2, proposer n2: round 3, accept at 1.702s
  requested by n1-n6 (6) at 1.302s, on too many rejects
  proposal     B at 1.402s
  absent       n0
  accept       n1-n6 (6) after 0s to 100ms
  certificate  B signed by n0-n4 (5), first held by n0 at 1.702s

B committed by n0-n6 (7) at 1.702s
`
	history := requireCommand(t, exitPassed, anyOutput, "explain", runDirectory, "--height", "1")
	actual := regexp.MustCompile(`b[0-9a-f]{16}`).ReplaceAllString(history, "B")
	if actual != expected {
		t.Errorf("actual output:\n%s\nexpected output:\n%s", actual, expected)
	}
}

func TestExplainShowsLateVerdictsAndThoseOfUndecidedRound(t *testing.T) {
	createFaultyRun := func(expectedCode int, fault string) string {
		return createRun(t, expectedCode, "silent", "nodes=4", "duration=1m", "expect=null", "adversaries=null", "cpu=none",
			"network.latency={kind: constant, delay: 100ms}", "faults=["+fault+"]")
	}

	stalledRun := createFaultyRun(exitFailed, "{kind: crash, nodes: n2-n3}")
	requireCommand(t, exitPassed, `undecided at the end\n.*proposal.*\n  accept +n0-n1 \(2\) at 0s to 100ms\n`,
		"explain", stalledRun, "--height", "1")

	delayedRun := createFaultyRun(exitPassed, "{kind: latency, nodes: n3, delay: 1500ms}")
	requireCommand(t, exitPassed, `to 100ms\n  late accept +n3 at 1.6s\n  certificate`, "explain", delayedRun, "--height", "1")
}

func TestExplainFollowsCommitteeChange(t *testing.T) {
	runDirectory, changeHeight := createRunWithValidatorRemoval(t)

	requireCommand(t, exitPassed, "7 validators(?s:.*)carries the change unseat n6",
		"explain", runDirectory, "--height", fmt.Sprint(changeHeight-1))
	requireCommand(t, exitPassed, "6 validators, quorum 5", "explain", runDirectory, "--height", fmt.Sprint(changeHeight))
}

func TestExplainWarnsAboutModifiedRun(t *testing.T) {
	editedRun := copyRunWithEdit(t, createShortPBFTRun(t), "trace/votes.jsonl", `.*\n`, "")
	requireCommand(t, exitPassed, "edited or damaged", "explain", "--height", "1", editedRun)
}
