package trustagent

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// governor converts tiers to reconfiguration commands. It bars a validator in the low tier from proposing. After graceRounds,
// it restores the validator as a proposer if it has left that tier, and otherwise removes it from the committee.
//
// A validator is restored only once. The rejected proposals of a barred validator decay and no new ones occur, so a
// faulty proposer would otherwise alternate between barred and restored indefinitely.
type governor struct {
	nodeCount   int
	graceRounds int64
	// committee is the committee that results when all commands sent so far are committed.
	committee *pbft.Committee
	// barredRoundByNode has the round in which each validator was barred, unless it has been restored since.
	barredRoundByNode map[units.Node]int64
	wasRestored       map[units.Node]bool
}

func newGovernor(validators []units.Node, nodeCount int, graceRounds int64) *governor {
	return &governor{
		nodeCount:         nodeCount,
		graceRounds:       graceRounds,
		committee:         pbft.NewCommittee(validators),
		barredRoundByNode: map[units.Node]int64{},
		wasRestored:       map[units.Node]bool{},
	}
}

// applyScores sends the commands that one round's scores require. It sorts scores in ascending order, so that the
// lowest scores take precedence when the committee limits the number of barred or removed validators.
func (g *governor) applyScores(scores []*trace.TrustScore, output trace.AgentOutput) {
	slices.SortStableFunc(scores, func(a, b *trace.TrustScore) int { return cmp.Compare(a.Score, b.Score) })
	for _, score := range scores {
		if change := g.selectChange(score); change != "" {
			g.requestChange(change, score, output)
		}
	}
}

// selectChange returns the committee change that score requires for its validator, or "".
func (g *governor) selectChange(score *trace.TrustScore) string {
	barredRound, isBarred := g.barredRoundByNode[score.Node]
	isLowTier := score.Tier == trace.TierLow
	switch {
	case !isBarred && isLowTier:
		return trace.ChangeBarProposer
	case !isBarred || score.Round < barredRound+g.graceRounds:
		return ""
	case isLowTier || g.wasRestored[score.Node]:
		return trace.ChangeRemoveMember
	default:
		return trace.ChangeRestoreProposer
	}
}

// requestChange records and broadcasts a change for the validator of score. It does nothing if the committee does not allow the change.
func (g *governor) requestChange(change string, score *trace.TrustScore, output trace.AgentOutput) {
	committee, isAllowed := g.committee.Reconfigure(change, score.Node)
	if !isAllowed {
		return
	}

	g.committee = committee
	switch change {
	case trace.ChangeBarProposer:
		g.barredRoundByNode[score.Node] = score.Round
	case trace.ChangeRestoreProposer:
		delete(g.barredRoundByNode, score.Node)
		g.wasRestored[score.Node] = true
	}

	// Nodes outside the committee need the command too, to verify certificates.
	command := &trace.ReconfigurationCommand{Number: committee.ChangeCount, Change: change, Subject: score.Node}
	for node := range units.Node(g.nodeCount) {
		output.SendCommand(node, command)
	}
}
