package adversary

import (
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("invalid_proposer", "Proposes invalid blocks when it is the proposer, and accepts every proposal of its own nodes.",
		func() Config { return &InvalidProposer{Rate: 1} })
}

// InvalidProposer configures a validator that wastes the rounds in which it is the proposer.
type InvalidProposer struct {
	Base `yaml:",inline"`
	Rate units.Share `yaml:"rate" help:"The share of the adversary's proposals that are invalid."`
}

// Vote implements [Voter].
func (c *InvalidProposer) Vote(nodeContext Seat, honest node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		setup.Lie = func(proposal *pbft.Proposal, _, honestVerdict bool) bool {
			if honestVerdict || !c.Attacks(setup.Host.Now()) {
				return honestVerdict
			}
			proposer := setup.CommitteeAt(proposal.Height).Proposer(proposal.Round)
			return c.Nodes.Contains(proposer)
		}

		invalidateDraft := func(round pbft.Round, draft *pbft.Draft) {
			if c.Attacks(setup.Host.Now()) {
				draft.Flawed = round.DrawUniform(nodeContext.Key) < float64(c.Rate)
			}
		}
		return honest(mutateProposals(setup, invalidateDraft))
	}
}
