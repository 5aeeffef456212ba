package trustagent

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// commandRecorder is a [trace.AgentOutput] that records the commands sent to one node, each with the current round.
type commandRecorder struct {
	recipient    units.Node
	currentRound int
	commands     []string
}

func (*commandRecorder) Emit(trace.Row) {}

func (r *commandRecorder) SendCommand(recipient units.Node, row trace.Row) {
	command := row.(*trace.ReconfigurationCommand)
	if recipient == r.recipient {
		r.commands = append(r.commands, fmt.Sprintf("%d %s %s", r.currentRound, command.Change, command.Subject))
	}
}

func TestGovernorBarsProposerBeforeRemovingIt(t *testing.T) {
	const validatorCount, nodeCount = 7, 12
	c := newNoDecayConfig(ModelFormula)
	c.GraceRounds = 2
	agent, err := New(c, units.ListFirstNodes(validatorCount), 1)
	if err != nil {
		t.Fatal(err)
	}
	agent.EnableGovernance(nodeCount)

	// Each string has a character for each round, and L means the low tier. At most two of seven validators can be removed.
	tiersByNode := []string{
		"LLLLLLLLL",
		"L...L....",
		".L.......",
		"......LLL",
	}
	// The recipient is outside the committee.
	recorder := &commandRecorder{recipient: nodeCount - 1}
	for round := range len(tiersByNode[0]) {
		var scores []*trace.TrustScore
		for node, tiers := range tiersByNode {
			score := &trace.TrustScore{Round: int64(round), Node: units.Node(node)}
			if tiers[round] == 'L' {
				score.Tier = trace.TierLow
			}
			scores = append(scores, score)
		}
		recorder.currentRound = round
		agent.governor.applyScores(scores, recorder)
	}

	expected := []string{
		"0 bar n0", "0 bar n1",
		"1 bar n2",
		"2 unseat n0", "2 restore n1",
		"3 restore n2",
		"4 bar n1",
		"6 unseat n1", "6 bar n3",
	}
	if !slices.Equal(recorder.commands, expected) {
		t.Errorf("commands = %q, expected %q", recorder.commands, expected)
	}
}
