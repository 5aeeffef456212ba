package adversary

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// minerAndVoter implements both Miner and Voter, which Register rejects.
type minerAndVoter struct{ Hopper }

func (*minerAndVoter) Vote(_ Seat, honest node.Voting) node.Voting { return honest }

func TestRegisterPanicsOnInvalidKind(t *testing.T) {
	testCases := []struct {
		name          string
		config        Config
		expectedPanic string
	}{
		{name: "Base without Vote", config: &Base{}, expectedPanic: "exactly one"},
		{name: "Mining without Mine", config: &Mining{}, expectedPanic: "exactly one"},
		{name: "both Miner and Voter", config: &minerAndVoter{}, expectedPanic: "exactly one"},
		{name: "Miner without default hashrate", config: &Hopper{}, expectedPanic: "no hashrate"},
	}
	for _, tc := range testCases {
		t.Run(tc.name, func(t *testing.T) {
			defer func() {
				actual := fmt.Sprint(recover())
				if !strings.Contains(actual, tc.expectedPanic) {
					t.Errorf("panic = %q, expected one that contains %q", actual, tc.expectedPanic)
				}
			}()
			Register("invalid", "", func() Config { return tc.config })
		})
	}
}

// rollBackStrategy signals chain.RollBack in every block.
type rollBackStrategy struct{ miner.Strategy }

func (rollBackStrategy) Vote(*miner.Situation) chain.Vote { return chain.RollBack }

func TestScheduledStrategySignalsHonestlyOutsideAttackInterval(t *testing.T) {
	strategy := &scheduledStrategy{
		Strategy: rollBackStrategy{Strategy: miner.Honest{}},
		honest:   miner.Honest{},
		schedule: &Base{From: 10, Until: 20},
	}

	expectedVoteByTime := map[units.Time]chain.Vote{9: 0, 10: chain.RollBack, 20: 0}
	for now, expected := range expectedVoteByTime {
		if actual := strategy.Vote(&miner.Situation{Now: now}); actual != expected {
			t.Errorf("vote at %s = %d, expected %d", now, actual, expected)
		}
	}
}

func TestFlipIsDecisiveCountsOnlyCurrentMembers(t *testing.T) {
	// Remove n0 from a committee of ten. That lowers the reject threshold from four to three.
	const height = 5
	rules := pbft.NewRules(pbft.Config{Validators: units.SelectNodes(units.ListFirstNodes(10)...)}, 1)
	for i, change := range []string{trace.ChangeBarProposer, trace.ChangeRemoveMember} {
		rules.AppendReconfiguration(&trace.ReconfigurationCommand{Number: i + 1, Change: change, Subject: 0})
	}
	rules.ApplyReconfiguration(height, 2)

	testCases := []struct {
		name     string
		nodes    units.Selection
		expected bool
	}{
		{name: "three remaining members", nodes: units.SelectNodes(0, 1, 2, 3), expected: true},
		{name: "two remaining members", nodes: units.SelectNodes(0, 1, 2), expected: false},
	}
	for _, tc := range testCases {
		flip := &Flip{Nodes: tc.nodes}
		if actual := flip.isDecisive(rules, &pbft.Proposal{Height: height}, true); actual != tc.expected {
			t.Errorf("%s: isDecisive = %t, expected %t", tc.name, actual, tc.expected)
		}
	}
}
