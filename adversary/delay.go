package adversary

import (
	"cmp"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("delay", "Delays every outgoing message. Under PBFT the default slows the committee without causing a view change.",
		func() Config { return &Delay{} })
}

// Delay configures a node that sends each message late.
type Delay struct {
	Base   `yaml:",inline"`
	By     units.Time `yaml:"by,omitempty" above:"0s" max:"30d" help:"The delay of each message. Default: pbft.timeout minus margin, or a registered protocol's usual time for a height."`
	Margin units.Time `yaml:"margin,omitempty" above:"0s" help:"Under PBFT, each message is delayed by the timeout minus this margin. Default: the duration that a round rarely exceeds on this network, or half the timeout if that is less."`
}

// CheckRun implements [RunChecker].
func (c *Delay) CheckRun(run RunInfo) error {
	switch {
	case c.Margin == 0:
		return nil
	case c.By != 0 || run.PBFTTimeout == 0:
		return config.Errorf("margin", "applies only under pbft and hybrid, and only without the key by; remove it")
	case c.Margin >= run.PBFTTimeout:
		return config.Errorf("margin", "%s leaves no time for a delay; it must be below the timeout of %s", c.Margin, run.PBFTTimeout)
	}
	return nil
}

// WrapNode implements [NodeWrapper].
func (c *Delay) WrapNode(nodeContext Seat, spec protocol.Spec, newHonestNode protocol.NodeFactory) protocol.NodeFactory {
	delay := cmp.Or(c.By, spec.Period)
	if timing := nodeContext.PBFT; c.By == 0 && timing != nil {
		margin := cmp.Or(c.Margin, min(timing.ExpectedRoundDuration, timing.Timeout/2))
		delay = timing.Timeout - margin
	}

	return func(env *protocol.Env) protocol.CompleteNode {
		node := &delayingNode{host: env.Host()}
		node.CompleteNode = newHonestNode(interceptAttackOutput(env, &c.Base, func(outgoing outgoingMessage) {
			node.queue = append(node.queue, delayedMessage{outgoingMessage: outgoing, sendTime: env.Now() + delay})
		}))
		return node
	}
}

// delayingNode wraps an honest node, and sends each message that is intercepted from it after a constant delay.
type delayingNode struct {
	protocol.CompleteNode
	// host is the original host, which does not intercept.
	host protocol.Host
	// queue is in order of sendTime.
	queue []delayedMessage
}

// delayedMessage is an outgoing message that a delayingNode has not sent yet.
type delayedMessage struct {
	outgoingMessage
	sendTime units.Time
}

// Crash discards the messages that have not been sent.
func (n *delayingNode) Crash(now units.Time) {
	n.queue = nil
	n.CompleteNode.Crash(now)
}

func (n *delayingNode) Deadline() units.Time {
	if len(n.queue) == 0 {
		return n.CompleteNode.Deadline()
	}
	return min(n.queue[0].sendTime, n.CompleteNode.Deadline())
}

func (n *delayingNode) Tick(now units.Time) {
	for len(n.queue) > 0 && n.queue[0].sendTime <= now {
		n.queue[0].sendThrough(n.host)
		n.queue = n.queue[1:]
	}
	tickIfDue(n.CompleteNode, now)
}
