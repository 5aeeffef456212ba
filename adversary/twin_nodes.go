package adversary

// This file is the twins adversary for a protocol whose messages it cannot read.

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// defaultReshufflePeriods is the default of Twins.ReshuffleInterval under a registered protocol, in periods.
const defaultReshufflePeriods = 5

// CheckRun implements [RunChecker].
func (c *Twins) CheckRun(run RunInfo) error {
	if len(c.listOutsiders(run.Members)) == 0 {
		return config.Errorf("kind", "divides the other members into halves, and there are none")
	}
	return nil
}

// WrapNode implements [NodeWrapper].
func (c *Twins) WrapNode(nodeContext Seat, spec protocol.Spec, newHonestNode protocol.NodeFactory) protocol.NodeFactory {
	return func(env *protocol.Env) protocol.CompleteNode {
		n := &twinNodes{
			config:            c,
			env:               env,
			partition:         newValidatorPartition(nodeContext, &c.Base, env.Members()),
			reshuffleInterval: cmp.Or(c.ReshuffleInterval, defaultReshufflePeriods*spec.Period),
		}
		firstEnv := env.WithHost(twinNodeHost{Host: env.Host(), nodes: n, side: firstSide})
		n.secondEnv = env.NewTwin(twinNodeHost{Host: env.Host(), nodes: n, side: secondSide})
		n.twins = []protocol.CompleteNode{newHonestNode(firstEnv), newHonestNode(n.secondEnv)}
		return n
	}
}

// twinNodes is one node of a [Twins] adversary. Until the attack starts, both twins have the same inputs and random numbers, and so
// the same state, and only the first has output. During the attack each communicates with one side. Between two intervals
// both receive everything again, and only the first has output. After the last, only the first runs.
type twinNodes struct {
	config            *Twins
	env, secondEnv    *protocol.Env
	partition         *validatorPartition
	reshuffleInterval units.Time
	// twins is indexed by the side that each communicates with.
	twins       []protocol.CompleteNode
	hasDiverged bool
}

func (n *twinNodes) isAttacking() bool { return n.config.Attacks(n.env.Now()) }

// findSide returns the side of peer now. The adversary's other nodes, and nodes that are not members, are on both.
func (n *twinNodes) findSide(peer units.Node) partitionSide {
	memberIndex, isMember := slices.BinarySearch(n.env.Members(), peer)
	if !isMember {
		return bothSides
	}
	return n.partition.computeSide(memberIndex, int64(n.env.Now()/n.reshuffleInterval))
}

// callTwins calls step with each running twin that is on side.
func (n *twinNodes) callTwins(side partitionSide, step func(twin protocol.CompleteNode)) {
	if n.isAttacking() && !n.hasDiverged {
		n.hasDiverged = true
		random := n.secondEnv.Random()
		random.Key = random.Key.For("twin")
	}
	if n.env.Now() >= n.config.EndTime() {
		n.twins = n.twins[:1]
	}

	for i, twin := range n.twins {
		if side == bothSides || side == partitionSide(i) {
			step(twin)
		}
	}
}

func (n *twinNodes) Receive(now units.Time, from units.Node, message protocol.Message) {
	side := bothSides
	if tagged, ok := message.(protocol.TaggedMessage); ok {
		message, side = tagged.Message, partitionSide(tagged.Tag-1)
	} else if n.isAttacking() {
		side = n.findSide(from)
	}
	n.callTwins(side, func(twin protocol.CompleteNode) { twin.Receive(now, from, message) })
}

func (n *twinNodes) Deadline() units.Time {
	deadline := units.Never
	for _, twin := range n.twins {
		deadline = min(deadline, twin.Deadline())
	}
	return deadline
}

func (n *twinNodes) Tick(now units.Time) {
	n.callTwins(bothSides, func(twin protocol.CompleteNode) { tickIfDue(twin, now) })
}

func (n *twinNodes) Start(now units.Time) {
	n.callTwins(bothSides, func(twin protocol.CompleteNode) { twin.Start(now) })
}

func (n *twinNodes) Crash(now units.Time) {
	n.callTwins(bothSides, func(twin protocol.CompleteNode) { twin.Crash(now) })
}

func (n *twinNodes) HandleCommand(now units.Time, command trace.Row) {
	n.callTwins(bothSides, func(twin protocol.CompleteNode) { twin.HandleCommand(now, command) })
}

func (n *twinNodes) HandleFaultChange(now units.Time, effects netem.NodeEffects, endedFaults []netem.Fault) {
	n.callTwins(bothSides, func(twin protocol.CompleteNode) { twin.HandleFaultChange(now, effects, endedFaults) })
}

func (n *twinNodes) Stop(now units.Time) { n.twins[firstSide].Stop(now) }

// twinNodeHost is the protocol.Host of one twin.
type twinNodeHost struct {
	protocol.Host
	nodes *twinNodes
	side  partitionSide
}

func (h twinNodeHost) hasOutput() bool { return h.side == firstSide || h.nodes.isAttacking() }

// Multicast tags a message to another node of the adversary, so that only that node's twin of the same side receives it.
func (h twinNodeHost) Multicast(receivers []units.Node, message protocol.Message) {
	if !h.nodes.isAttacking() {
		if h.side == firstSide {
			h.Host.Multicast(receivers, message)
		}
		return
	}

	var outsiders, ownNodes []units.Node
	for _, receiver := range receivers {
		if h.nodes.config.Nodes.Contains(receiver) {
			ownNodes = append(ownNodes, receiver)
		} else if side := h.nodes.findSide(receiver); side == h.side || side == bothSides {
			outsiders = append(outsiders, receiver)
		}
	}
	h.Host.Multicast(outsiders, message)
	h.Host.Multicast(ownNodes, protocol.TaggedMessage{Message: message, Tag: uint8(h.side) + 1})
}

func (h twinNodeHost) Publish(message protocol.Message) {
	if h.hasOutput() {
		h.Host.Publish(message)
	}
}

// ChargeCPU ignores the work of a twin without output, which would otherwise delay the other's messages.
func (h twinNodeHost) ChargeCPU(duration units.Time) {
	if h.hasOutput() {
		h.Host.ChargeCPU(duration)
	}
}

func (h twinNodeHost) Emit(row trace.Row) {
	isRecorded := h.hasOutput()
	switch row.(type) {
	case *trace.Commit:
		// The node has one sequence of commits.
		isRecorded = h.side == firstSide
	case *trace.Proposal, *trace.BlockBody:
		// A value that the second twin proposes between two intervals can be sent, and committed, in the next.
		isRecorded = isRecorded || h.nodes.hasDiverged
	}
	if isRecorded {
		h.Host.Emit(row)
	}
}
