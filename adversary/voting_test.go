package adversary_test

import (
	"reflect"
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// lossyCommitteeScenario has frame loss, verdict errors and invalid proposals. With consensus=hybrid it also has forks.
const lossyCommitteeScenario = `
duration: 40 rounds
consensus: pbft
nodes: 7
network: {loss: 5%}
pbft: {error_rate: 10%, invalid_proposals: 10%}
trace: {messages: true}
`

// runVotingAttack runs lossyCommitteeScenario with one adversary, named "a". kindAndKeys is the
// adversary's kind followed by its other keys, as in "twins, nodes: n0".
func runVotingAttack(t *testing.T, kindAndKeys string, overrides ...string) *runtest.Result {
	t.Helper()
	return runtest.RunInMemory(t, lossyCommitteeScenario+"adversaries: {a: {kind: "+kindAndKeys+"}}", overrides...)
}

// assertSameRows checks that two runs have identical rows of type T.
func assertSameRows[T trace.Row](t *testing.T, actual, expected *runtest.Result) {
	t.Helper()
	actualRows, expectedRows := runtest.FilterRows[T](actual), runtest.FilterRows[T](expected)
	for i := range min(len(actualRows), len(expectedRows)) {
		if !reflect.DeepEqual(actualRows[i], expectedRows[i]) {
			t.Errorf("%T row %d = %+v, expected %+v", actualRows[i], i, actualRows[i], expectedRows[i])
			return
		}
	}
	if len(actualRows) != len(expectedRows) {
		t.Errorf("length of %T = %d, expected %d", actualRows, len(actualRows), len(expectedRows))
	}
}

func TestVotersBehaveHonestlyBeforeAttackStarts(t *testing.T) {
	testCases := []struct {
		consensus string
		overrides []string
	}{
		{consensus: "pbft"},
		{consensus: "hybrid", overrides: []string{"consensus=hybrid", "mining.block_time=10s"}},
	}
	for _, tc := range testCases {
		honestResult := runtest.RunInMemory(t, lossyCommitteeScenario, tc.overrides...)

		for _, kind := range []string{"flip", "silent", "delay", "invalid_proposer", "equivocate", "twins", "forge", "spam"} {
			t.Run(tc.consensus+"/"+kind, func(t *testing.T) {
				// The run ends before the attack starts.
				result := runVotingAttack(t, kind+", nodes: n1-n2, from: 1d", tc.overrides...)

				assertSameRows[*trace.Message](t, result, honestResult)
				assertSameRows[*trace.Vote](t, result, honestResult)
				if actual := *result.PBFT.EquivocationCount; actual != 0 {
					t.Errorf("equivocation count = %d, expected 0", actual)
				}
			})
		}
	}
}

func TestTwinsEquivocateOnlyDuringAttackInterval(t *testing.T) {
	result := runVotingAttack(t, "twins, nodes: n1-n2, from: 5m, until: 15m", "duration=25m")

	proofs := runtest.FilterRows[*trace.EquivocationProof](result)
	if len(proofs) == 0 {
		t.Fatal("equivocation proofs = 0, expected at least 1")
	}
	firstTime, lastTime := proofs[0].At, proofs[len(proofs)-1].At
	if firstTime < 5*units.Minute || lastTime > 16*units.Minute {
		t.Errorf("equivocation proofs range from %s to %s, expected all between 5m and 16m", firstTime, lastTime)
	}
}

func TestEquivocationProofsHaveOnlyHonestWitnesses(t *testing.T) {
	const lastAdversaryNode units.Node = 1

	for _, kind := range []string{"equivocate", "twins"} {
		t.Run(kind, func(t *testing.T) {
			result := runVotingAttack(t, kind+", nodes: n0-n1")

			proofs := runtest.FilterRows[*trace.EquivocationProof](result)
			if len(proofs) == 0 {
				t.Error("equivocation proofs = 0, expected at least 1")
			}
			for _, proof := range proofs {
				if proof.Witness <= lastAdversaryNode {
					t.Errorf("witness of %+v = %s, expected an honest validator", proof, proof.Witness)
				}
			}
		})
	}
}
