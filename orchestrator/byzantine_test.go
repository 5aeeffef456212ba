package orchestrator_test

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// requirePassingRunUnderAttack runs pbftScenario with one adversary, and ends the test unless the status is passed.
// kindAndKeys is the adversary's kind followed by its keys, such as "flip, nodes: n1".
func requirePassingRunUnderAttack(t *testing.T, kindAndKeys string, overrides ...string) *runtest.Result {
	t.Helper()
	return requirePassingRun(t, pbftScenario+"adversaries: {bad: {kind: "+kindAndKeys+"}}", overrides...)
}

// listRoundsRejectedBy returns the rounds in which the verdict of node was reject.
// All proposals in pbftScenario are valid, so for a flip adversary these are the rounds in which it inverted its verdict.
func listRoundsRejectedBy(result *runtest.Result, node units.Node) []int64 {
	var rounds []int64
	for _, vote := range filterVotes(result, node) {
		if vote.Verdict == trace.Reject {
			rounds = append(rounds, vote.Round)
		}
	}
	return rounds
}

func TestFlipInvertsVerdictsAtItsRateWithoutHonestErrors(t *testing.T) {
	result := requirePassingRunUnderAttack(t, "flip, nodes: n1-n2, rate: 30%", "nodes=7", "duration=1000 rounds", "pbft.error_rate=20%")

	invertedRounds := listRoundsRejectedBy(result, 1)
	assertShareNear(t, "inverted verdicts", int64(len(invertedRounds)), *result.PBFT.RoundCount, 0.3)
	if slices.Equal(invertedRounds, listRoundsRejectedBy(result, 2)) {
		t.Error("n1 and n2 inverted their verdicts in the same rounds, expected independent rounds without collude")
	}
}

func TestColludingFlipNodesInvertVerdictsInSameRounds(t *testing.T) {
	result := requirePassingRunUnderAttack(t, "flip, nodes: n1-n2, rate: 30%, collude: true", "pbft.error_rate=20%")

	n1Rounds := listRoundsRejectedBy(result, 1)
	n2Rounds := listRoundsRejectedBy(result, 2)
	if len(n1Rounds) == 0 || !slices.Equal(n1Rounds, n2Rounds) {
		t.Errorf("inverted rounds = %v for n1 and %v for n2, expected equal lists that are not empty", n1Rounds, n2Rounds)
	}
}

func TestFlipInvertsVerdictsOnlyInAttackPhase(t *testing.T) {
	// A verdict at height h is signed at 300ms * h - 200ms.
	for _, test := range []struct {
		keys           string
		expectedRounds []int64
	}{
		{keys: "idle: 3 rounds, active: 2 rounds", expectedRounds: []int64{4, 5, 9, 10}},
		{keys: "idle: 1s, active: 500ms", expectedRounds: []int64{4, 5, 9, 10}},
		{keys: "from: 1s, until: 2s", expectedRounds: []int64{4, 5, 6, 7}},
	} {
		result := requirePassingRunUnderAttack(t, "flip, nodes: n19, rate: 100%, "+test.keys, "duration=3.1s")
		if actual := listRoundsRejectedBy(result, 19); !slices.Equal(actual, test.expectedRounds) {
			t.Errorf("%s: inverted rounds = %v, expected %v", test.keys, actual, test.expectedRounds)
		}
	}
}

func TestTippingFlipInvertsVerdictsExactlyWhenDecisive(t *testing.T) {
	const (
		attackerCount   = 3
		rejectThreshold = 7 // of 20 validators
	)
	result := requirePassingRunUnderAttack(t, "flip, nodes: n0-n2, rate: 100%, tipping: true", "pbft.error_rate=25%")

	invertedRounds := listRoundsRejectedBy(result, 0)
	if len(invertedRounds) == 0 {
		t.Error("no verdict was inverted, expected at least one")
	}

	for _, round := range runtest.FilterRows[*trace.Round](result) {
		isInverted := slices.Contains(invertedRounds, round.Round)
		honestRejectCount := round.RejectCount
		if isInverted {
			honestRejectCount -= attackerCount
		}

		isDecisive := honestRejectCount < rejectThreshold && honestRejectCount+attackerCount >= rejectThreshold
		if isInverted != isDecisive {
			t.Fatalf("round %+v: inverted = %v, expected %v", round, isInverted, isDecisive)
		}
		if isInverted && round.Decision != trace.Reject {
			t.Fatalf("round %+v has inverted verdicts, expected the decision reject", round)
		}
	}
}

func TestSilentDropsProposalsOrVotesByRole(t *testing.T) {
	for _, test := range []struct {
		role              string
		expectsTimeout    bool
		expectsAbsentVote bool
	}{
		{role: "both", expectsTimeout: true, expectsAbsentVote: true},
		{role: "proposer", expectsTimeout: true, expectsAbsentVote: false},
		{role: "voter", expectsTimeout: false, expectsAbsentVote: true},
	} {
		result := requirePassingRunUnderAttack(t, "silent, nodes: n1, as: "+test.role, "duration=30 rounds")

		// n1 is the proposer of the second round.
		decision := runtest.FilterRows[*trace.Round](result)[1].Decision
		if (decision == trace.Timeout) != test.expectsTimeout {
			t.Errorf("as %s: decision in n1's round = %s, expected timeout: %v", test.role, decision, test.expectsTimeout)
		}
		verdict := filterVotes(result, 1)[0].Verdict
		if (verdict == trace.Absent) != test.expectsAbsentVote {
			t.Errorf("as %s: first verdict of n1 = %s, expected absent: %v", test.role, verdict, test.expectsAbsentVote)
		}
	}
}

func TestDelayAdversaryStaysJustBelowTimeout(t *testing.T) {
	result := requirePassingRunUnderAttack(t, "delay, nodes: n1-n6", "pbft.timeout=5s", "duration=30 rounds")

	if actual := *result.PBFT.ViewChangeCount; actual != 0 {
		t.Errorf("view changes = %d, expected 0", actual)
	}
	rounds := runtest.FilterRows[*trace.Round](result)
	if duration := rounds[1].At - rounds[0].At; duration < 4900*units.Millisecond || duration >= 5*units.Second {
		t.Errorf("duration of n1's round = %s, expected at least 4.9s and less than 5s", duration)
	}
	if vote := filterVotes(result, 1)[0]; vote.Verdict != trace.Accept || vote.Latency < 4500*units.Millisecond {
		t.Errorf("first vote of n1 = %+v, expected accept with a latency of at least 4.5s", vote)
	}
}

func TestInvalidProposerIsRejectedInEachOfItsRounds(t *testing.T) {
	result := requirePassingRunUnderAttack(t, "invalid_proposer, nodes: n1-n3")

	for _, round := range runtest.FilterRows[*trace.Round](result) {
		isAttackerRound := round.Proposer >= 1 && round.Proposer <= 3
		if (round.Decision == trace.Reject) != isAttackerRound {
			t.Fatalf("round = %+v, expected reject: %v", round, isAttackerRound)
		}
		if isAttackerRound && round.AcceptCount != 3 {
			t.Fatalf("round = %+v, expected only the 3 accepts of the attackers", round)
		}
	}
}

func TestEquivocationProofsIdentifyExactlyTheAttackers(t *testing.T) {
	for _, test := range []struct {
		kindAndKeys string
		// expectedStatement is a kind of statement that occurs in a proof against each attacker.
		expectedStatement string
	}{
		{kindAndKeys: "equivocate", expectedStatement: "propose"},
		{kindAndKeys: "equivocate, as: proposer", expectedStatement: "propose"},
		{kindAndKeys: "equivocate, as: voter", expectedStatement: "reject"},
		{kindAndKeys: "twins", expectedStatement: "propose"},
	} {
		t.Run(test.kindAndKeys, func(t *testing.T) {
			result := requirePassingRunUnderAttack(t, test.kindAndKeys+", nodes: n2-n7", "duration=40 rounds")

			var equivocators []units.Node
			for _, proof := range runtest.FilterRows[*trace.EquivocationProof](result) {
				if proof.Node < 2 || proof.Node > 7 {
					t.Fatalf("proof %+v is against an honest node, expected one of n2-n7", proof)
				}
				if proof.First == proof.Second && proof.FirstBlock == proof.SecondBlock {
					t.Fatalf("proof %+v has identical statements, expected conflicting ones", proof)
				}
				if proof.First == test.expectedStatement || proof.Second == test.expectedStatement {
					equivocators = append(equivocators, proof.Node)
				}
			}

			if actual := units.SelectNodes(equivocators...).String(); actual != "n2-n7" {
				t.Errorf("nodes with a proof that contains %s = %s, expected n2-n7", test.expectedStatement, actual)
			}
			assertProgress(t, &result.Safety, safety.ProgressHeld)
		})
	}
}

// With CPU costs, the extra messages delay the rounds by the time that it takes to receive them.
func TestForgeryAndSpamDoNotChangeRounds(t *testing.T) {
	baseline := runtest.RunInMemory(t, pbftScenario, "duration=10s", "cpu=none")
	expectedRounds := runtest.FilterRows[*trace.Round](baseline)

	for _, test := range []struct {
		kind                    string
		expectsRejectedMessages bool
	}{
		{kind: "forge", expectsRejectedMessages: true},
		{kind: "spam", expectsRejectedMessages: false},
	} {
		result := requirePassingRunUnderAttack(t, test.kind+", nodes: n2-n7", "duration=10s", "cpu=none")

		actualRounds := runtest.FilterRows[*trace.Round](result)
		if !slices.EqualFunc(actualRounds, expectedRounds, func(a, b *trace.Round) bool { return *a == *b }) {
			t.Errorf("%s: the %d rounds differ from the baseline's %d, expected equal rows",
				test.kind, len(actualRounds), len(expectedRounds))
		}
		if result.Network.Sent <= baseline.Network.Sent {
			t.Errorf("%s: sent frames = %d, expected more than the baseline's %d", test.kind, result.Network.Sent, baseline.Network.Sent)
		}
		if actual := result.Network.Rejected; (actual > 0) != test.expectsRejectedMessages {
			t.Errorf("%s: rejected messages = %d, expected some: %v", test.kind, actual, test.expectsRejectedMessages)
		}
	}
}

// Two quorums of 14 have at least 8 of the 20 validators in common.
// So 7 faulty validators exceed the bound of 6, but cannot fork the chain.
func TestExceededFaultBoundForksChainOnlyWithEightEquivocators(t *testing.T) {
	for _, test := range []struct {
		kindAndKeys               string
		expectsFork, expectsStall bool
	}{
		{kindAndKeys: "equivocate, nodes: n1-n7", expectsFork: false},
		{kindAndKeys: "equivocate, nodes: n1-n8", expectsFork: true},
		{kindAndKeys: "twins, nodes: n1-n8", expectsFork: true},
		{kindAndKeys: "silent, nodes: n1-n7", expectsStall: true},
		{kindAndKeys: "spam, nodes: n1-n7", expectsStall: true},
		{kindAndKeys: "flip, nodes: n1-n19", expectsFork: false},
	} {
		t.Run(test.kindAndKeys, func(t *testing.T) {
			result := runtest.RunInMemory(t, pbftScenario, "adversaries={bad: {kind: "+test.kindAndKeys+"}}", "duration=30s")

			if !*result.PBFT.BoundExceeded {
				t.Error("bound exceeded = false, expected true")
			}
			if actual := result.Safety.HasViolation(safety.PropertyAgreement); actual != test.expectsFork {
				t.Errorf("agreement violated = %v, expected %v; report: %+v", actual, test.expectsFork, result.Safety)
			}
			if actual := result.Safety.HasViolation(safety.PropertyProgress); actual != test.expectsStall {
				t.Errorf("progress violated = %v, expected %v; report: %+v", actual, test.expectsStall, result.Safety)
			}
			if expectsFailure := test.expectsFork || test.expectsStall; (result.Status == analysis.StatusFailed) != expectsFailure {
				t.Errorf("status = %s, expected failed: %v; reasons: %q", result.Status, expectsFailure, result.Reasons)
			}
		})
	}
}
