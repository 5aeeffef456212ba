package adversary

import (
	"cmp"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("replay", "Behaves honestly, and also sends old messages again.",
		func() Config { return &Replay{Burst: 4, History: 100, Source: replaySourceOwn} })
}

// The values of Replay.Source.
const (
	replaySourceOwn = "own"
	replaySourceAll = "all"
)

// Replay configures a node that repeats old direct messages, which a protocol must recognize as stale or as duplicates.
type Replay struct {
	Base     `yaml:",inline"`
	Interval units.Time `yaml:"interval,omitempty" min:"1ms" help:"The time between two bursts. Default: the protocol's usual time for a height."`
	Burst    int        `yaml:"burst" min:"1" max:"1000" help:"The number of messages in a burst."`
	History  int        `yaml:"history" min:"1" max:"100000" help:"The number of recent messages from which each is drawn."`
	Source   string     `yaml:"source" enum:"own,all" help:"With own, it repeats what it sent, to the same receivers. With all, it also sends what it received to every member."`
}

// WrapNode implements [NodeWrapper].
func (c *Replay) WrapNode(nodeContext Seat, spec protocol.Spec, newHonestNode protocol.NodeFactory) protocol.NodeFactory {
	return func(env *protocol.Env) protocol.CompleteNode {
		node := &replayingNode{
			config:        c,
			env:           env,
			random:        nodeContext.Key.With(int64(nodeContext.Node)).Stream(),
			interval:      cmp.Or(c.Interval, spec.Period),
			nextBurstTime: c.StartTime(),
		}
		node.CompleteNode = newHonestNode(interceptOutput(env, func(outgoing outgoingMessage) {
			outgoing.sendThrough(env.Host())
			if !outgoing.isGossip {
				node.recordMessage(outgoing)
			}
		}))
		return node
	}
}

// replayingNode is one node of a [Replay] adversary. Its history survives a crash.
type replayingNode struct {
	protocol.CompleteNode
	config *Replay
	// env is the original environment, which does not intercept.
	env    *protocol.Env
	random *Stream
	// history contains the latest messages, oldest first.
	history       []outgoingMessage
	interval      units.Time
	nextBurstTime units.Time
}

func (n *replayingNode) recordMessage(outgoing outgoingMessage) {
	n.history = append(n.history, outgoing)
	if len(n.history) > n.config.History {
		n.history = n.history[1:]
	}
}

func (n *replayingNode) Receive(now units.Time, from units.Node, message protocol.Message) {
	if n.config.Source == replaySourceAll {
		n.recordMessage(outgoingMessage{message: message, receivers: n.env.Members()})
	}
	n.CompleteNode.Receive(now, from, message)
}

func (n *replayingNode) Deadline() units.Time { return min(n.nextBurstTime, n.CompleteNode.Deadline()) }

func (n *replayingNode) Tick(now units.Time) {
	tickIfDue(n.CompleteNode, now)
	if now < n.nextBurstTime {
		return
	}
	attack := n.config.findInterval(now)
	if now < attack.From {
		n.nextBurstTime = attack.From
		return
	}

	n.nextBurstTime = min(now+n.interval, attack.Until)
	for i := 0; i < n.config.Burst && len(n.history) > 0; i++ {
		n.history[n.random.IntN(len(n.history))].sendThrough(n.env.Host())
	}
}
