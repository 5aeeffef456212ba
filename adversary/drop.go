package adversary

import (
	"slices"
	"strings"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("drop", "Omits a share of its outgoing messages, optionally only those of some kinds or to some peers.",
		func() Config { return &Drop{Rate: 0.5} })
}

// Drop configures a node that omits outgoing messages selectively.
type Drop struct {
	Base         `yaml:",inline"`
	Rate         units.Share     `yaml:"rate" above:"0" help:"The probability that a message is omitted, independently for each receiver."`
	MessageKinds []string        `yaml:"message_kinds,omitempty" help:"The kinds of message to omit. Default: all."`
	Peers        units.Selection `yaml:"peers,omitempty" help:"The receivers whose direct messages are omitted, or the number of them to draw from the other members. Default: all, and gossip too."`
}

// CheckRun implements [RunChecker].
func (c *Drop) CheckRun(run RunInfo) error {
	for _, kind := range c.MessageKinds {
		if !slices.Contains(run.MessageKinds, kind) {
			return config.Errorf("message_kinds", "%q is not a message kind; choose from %s",
				config.TruncateText(kind), strings.Join(run.MessageKinds, ", "))
		}
	}

	outsiders := c.listOutsiders(run.Members)
	if c.Peers.Count > len(outsiders) {
		return config.Errorf("peers", "requests %d, but there are only %d other members", c.Peers.Count, len(outsiders))
	}
	for _, peer := range c.Peers.Nodes {
		if !slices.Contains(outsiders, peer) {
			return config.Errorf("peers", "%s is not one of the other members", peer)
		}
	}
	return nil
}

// WrapNode implements [NodeWrapper].
func (c *Drop) WrapNode(nodeContext Seat, _ protocol.Spec, newHonestNode protocol.NodeFactory) protocol.NodeFactory {
	return func(env *protocol.Env) protocol.CompleteNode {
		peers := c.selectPeers(nodeContext, env.Members())
		random := nodeContext.Key.With(int64(nodeContext.Node)).Stream()
		isOmitted := func(receiver units.Node) bool {
			return (peers.IsEmpty() || peers.Contains(receiver)) && random.Float() < float64(c.Rate)
		}

		return newHonestNode(interceptAttackOutput(env, &c.Base, func(outgoing outgoingMessage) {
			if len(c.MessageKinds) > 0 && !slices.Contains(c.MessageKinds, outgoing.message.Kind()) {
				outgoing.sendThrough(env.Host())
				return
			}

			isSelf := func(receiver units.Node) bool { return receiver == env.ID() }
			outgoing.receivers = slices.DeleteFunc(slices.DeleteFunc(outgoing.receivers, isSelf), isOmitted)
			if len(outgoing.receivers) > 0 || (outgoing.isGossip && !isOmitted(units.NoNode)) {
				outgoing.sendThrough(env.Host())
			}
		}))
	}
}

// selectPeers returns c.Peers, with a count replaced by a draw that is the same at all of the adversary's nodes.
func (c *Drop) selectPeers(nodeContext Seat, members []units.Node) units.Selection {
	if len(c.Peers.Nodes) > 0 {
		return c.Peers
	}
	outsiders := c.listOutsiders(members)
	keyed.Shuffle(nodeContext.Key.For("peers").Stream(), outsiders)
	return units.SelectNodes(outsiders[:c.Peers.Count]...)
}
