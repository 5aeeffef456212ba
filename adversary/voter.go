package adversary

import (
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// BuildVoting returns the complete voting behavior of nodeContext.Node: the result of adversary.Vote, on a host that withholds
// the equivocation proofs against the adversary's own nodes, which no attacker would publish.
func BuildVoting(adversary Voter, nodeContext Seat, honest node.Voting) node.Voting {
	return withholdOwnProofs(adversary, adversary.Vote(nodeContext, honest))
}

func withholdOwnProofs(adversary Config, newVoter node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		setup.Host = proofWithholdingHost{Host: setup.Host, ownNodes: adversary.Common().Nodes}
		return newVoter(setup)
	}
}

// proofWithholdingHost is the pbft.Host that withholdOwnProofs installs.
type proofWithholdingHost struct {
	pbft.Host
	ownNodes units.Selection
}

func (h proofWithholdingHost) Emit(row trace.Row) {
	if report, ok := row.(*trace.ProofReport); !ok || !h.ownNodes.Contains(report.Proof.Node) {
		h.Host.Emit(row)
	}
}
