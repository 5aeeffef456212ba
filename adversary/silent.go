package adversary

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("silent", "Receives the protocol's messages, and sends none.", func() Config { return &Silent{AttackRole: roleBoth} })
}

// Silent configures a validator that drops its outgoing proposals, its outgoing votes, or all its outgoing messages.
type Silent struct {
	Base `yaml:",inline"`
	Role `yaml:",inline"`
}

// Vote implements [Voter].
func (c *Silent) Vote(_ Seat, honest node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		sendUnlessDropped := func(recipient units.Node, message pbft.Message) {
			if !c.shouldDropMessage(message) {
				sendOrBroadcast(setup.Host, recipient, message)
			}
		}
		return honest(interceptSends(setup, &c.Base, unpackResends(sendUnlessDropped)))
	}
}

// CheckRun implements [RunChecker].
func (c *Silent) CheckRun(run RunInfo) error {
	if c.AttackRole != roleBoth && run.PBFTTimeout == 0 {
		return config.Errorf("as", "applies only under pbft and hybrid; use the kind drop with message_kinds")
	}
	return nil
}

// WrapNode implements [NodeWrapper].
func (c *Silent) WrapNode(_ Seat, _ protocol.Spec, newHonestNode protocol.NodeFactory) protocol.NodeFactory {
	return func(env *protocol.Env) protocol.CompleteNode {
		return newHonestNode(interceptAttackOutput(env, &c.Base, func(outgoingMessage) {}))
	}
}

func (c *Silent) shouldDropMessage(message pbft.Message) bool {
	switch message.(type) {
	case *pbft.Proposal:
		return c.attacksAsProposer()
	case *pbft.Vote:
		return c.attacksAsVoter()
	default:
		return c.attacksAsProposer() && c.attacksAsVoter()
	}
}
