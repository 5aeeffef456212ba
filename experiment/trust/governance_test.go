package trust

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

func countFailedRounds(result *runtest.Result) int64 {
	return *result.PBFT.RoundCount - *result.PBFT.CommittedHeight
}

func TestGovernanceHalvesFailedRounds(t *testing.T) {
	runWithTrust := func(trustOverride string) *runtest.Result {
		return runtest.RunInMemory(t, baseScenarioYAML,
			"pbft.invalid_proposals=0", "adversaries.spoilers={kind: invalid_proposer, nodes: n3-n5}", trustOverride)
	}
	ungoverned := runWithTrust("trust={model: ddqn, govern: false}")
	governed := runWithTrust("trust={model: ddqn, govern: true}")

	ungovernedFailureCount := countFailedRounds(ungoverned)
	governedFailureCount := countFailedRounds(governed)
	if 2*governedFailureCount > ungovernedFailureCount {
		t.Errorf("failed rounds = %d, expected at most half of the %d without governance", governedFailureCount, ungovernedFailureCount)
	}
	if actual := *governed.Trust.RemovedNodes; actual != "n3-n5" {
		t.Errorf("removed validators = %q, expected n3-n5", actual)
	}
	if actual := *governed.Trust.BarredNodes; actual != "" {
		t.Errorf("barred validators = %q, expected none", actual)
	}
	if governed.Safety.ViolationCount > 0 {
		t.Errorf("safety violations = %d, expected 0", governed.Safety.ViolationCount)
	}

	// Removed validators have no vote, so the last 17 votes start a round.
	const remainingValidatorCount = 17
	votes := runtest.FilterRows[*trace.Vote](governed)
	firstVoteIndex := len(votes) - remainingValidatorCount
	if votes[firstVoteIndex-1].Round == votes[firstVoteIndex].Round {
		t.Errorf("round %d has more than %d votes, expected one for each remaining validator",
			votes[firstVoteIndex].Round, remainingValidatorCount)
	}
}

func TestGovernanceRestoresProposerAfterAttackEnds(t *testing.T) {
	result := runtest.RunInMemory(t, baseScenarioYAML, "nodes=7", "duration=250 rounds",
		"adversaries.liar={kind: flip, nodes: n2, until: 12s}", "trust={model: formula, govern: true, grace: 150}")

	const expectedRowCount = 14 // each of the 7 validators records both changes
	changes := runtest.FilterRows[*trace.CommitteeChange](result)
	if len(changes) != expectedRowCount {
		t.Fatalf("committee change rows = %d, expected %d; trust metrics: %+v", len(changes), expectedRowCount, result.Trust)
	}

	firstChange, lastChange := changes[0], changes[len(changes)-1]
	if firstChange.Change != trace.ChangeBarProposer {
		t.Fatalf("first change = %q, expected %q", firstChange.Change, trace.ChangeBarProposer)
	}
	if lastChange.Change != trace.ChangeRestoreProposer {
		t.Fatalf("last change = %q, expected %q", lastChange.Change, trace.ChangeRestoreProposer)
	}
	if lastChange.Proposers != "n0-n6" {
		t.Fatalf("proposers after the last change = %q, expected n0-n6", lastChange.Proposers)
	}

	for _, round := range runtest.FilterRows[*trace.Round](result) {
		isBarred := round.Height >= firstChange.Height && round.Height < lastChange.Height
		if isBarred && round.Proposer == 2 {
			t.Errorf("n2 proposed while barred, expected another proposer: %+v", round)
		}
	}
}

func TestGovernanceTraceIsIdenticalOnBothEngines(t *testing.T) {
	commonOverrides := []string{
		"nodes=7", "duration=60 rounds", "trace.messages=true", "faults=[{kind: crash, nodes: n0, at: 500ms, for: 8s}]",
		"adversaries.janus={kind: equivocate, nodes: n3}", "trust={model: ddqn, govern: true, every: 1, grace: 3}",
	}
	testCases := []struct {
		name      string
		overrides []string
	}{
		{name: "pbft"},
		{name: "hybrid", overrides: []string{"consensus=hybrid", "nodes=10", "pbft.validators=n0-n6", "mining.block_time=1s"}},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			runScenario := runtest.Resolve(t, baseScenarioYAML, slices.Concat(commonOverrides, testCase.overrides)...)
			result := runtest.Same(t, tcp.NewLauncher(), runScenario)

			if actual := *result.Trust.RemovedNodes; actual != "n3" {
				t.Errorf("removed validators = %q, expected n3", actual)
			}
			if result.Safety.ViolationCount > 0 {
				t.Errorf("safety violations = %d, expected 0; reasons: %q", result.Safety.ViolationCount, result.Reasons)
			}
			if result.Safety.Progress != safety.ProgressHeld {
				t.Errorf("progress = %v, expected %v; reasons: %q", result.Safety.Progress, safety.ProgressHeld, result.Reasons)
			}
		})
	}
}
