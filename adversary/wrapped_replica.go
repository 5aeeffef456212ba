package adversary

// This file applies a NodeWrapper to a PBFT replica. The wrapper is inside the replica's TracingHost, so the trace shows the votes
// that were really sent, and under hybrid the node still mines and relays blocks honestly.

import (
	"slices"

	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// WrapReplica returns the voting behavior of a validator whose replica is wrapped by wrapper. env is the environment of its node.
func WrapReplica(wrapper NodeWrapper, nodeContext Seat, env *protocol.Env, spec protocol.Spec, honest node.Voting) node.Voting {
	return withholdOwnProofs(wrapper, func(setup pbft.Setup) pbft.Voter {
		voter := &wrappedReplica{host: setup.Host}
		newReplicaNode := func(replicaEnv *protocol.Env) protocol.CompleteNode {
			replicaSetup := setup
			replicaSetup.Host = envHost{Env: replicaEnv}
			replica := honest(replicaSetup)
			voter.replicas = append(voter.replicas, replica)
			return protocol.AddDefaultMethods(replicaNode{replica: replica})
		}

		wrapperEnv := env.WithHost(committeeHost{Host: env.Host(), replicaHost: setup.Host, members: env.Members()})
		voter.wrapperNode = wrapper.WrapNode(nodeContext, spec, newReplicaNode)(wrapperEnv)
		return voter
	})
}

// wrappedReplica is the pbft.Voter that calls the wrapper's node.
type wrappedReplica struct {
	host        pbft.Host
	wrapperNode protocol.CompleteNode
	// replicas are those that the wrapper has created.
	replicas   []pbft.Voter
	hasStarted bool
}

// Start reports a crash only at the restart, because a replica is not told of it earlier.
func (w *wrappedReplica) Start() {
	if w.hasStarted {
		w.wrapperNode.Crash(w.host.Now())
	}
	w.hasStarted = true
	w.wrapperNode.Start(w.host.Now())
}

func (w *wrappedReplica) Receive(sender units.Node, message pbft.Message) {
	w.wrapperNode.Receive(w.host.Now(), sender, message)
}

func (w *wrappedReplica) Wake() {
	for _, replica := range w.replicas {
		replica.Wake()
	}
}

func (w *wrappedReplica) Deadline() units.Time { return w.wrapperNode.Deadline() }

func (w *wrappedReplica) Tick() { tickIfDue(w.wrapperNode, w.host.Now()) }

// replicaNode is the protocol.Node that calls a replica.
type replicaNode struct{ replica pbft.Voter }

func (n replicaNode) Start(units.Time)     { n.replica.Start() }
func (n replicaNode) Deadline() units.Time { return n.replica.Deadline() }
func (n replicaNode) Tick(units.Time)      { n.replica.Tick() }

func (n replicaNode) Receive(_ units.Time, from units.Node, message protocol.Message) {
	n.replica.Receive(from, message.(pbft.Message))
}

// envHost is the pbft.Host through which a replica sends to its wrapper.
type envHost struct{ *protocol.Env }

func (h envHost) Send(receiver units.Node, message pbft.Message) { h.Env.Send(receiver, message) }
func (h envHost) Broadcast(message pbft.Message)                 { h.Env.Broadcast(message) }

// committeeHost is the protocol.Host through which a wrapper sends to the replica's original host.
type committeeHost struct {
	protocol.Host
	replicaHost pbft.Host
	members     []units.Node
}

func (h committeeHost) Now() units.Time    { return h.replicaHost.Now() }
func (h committeeHost) Emit(row trace.Row) { h.replicaHost.Emit(row) }

func (h committeeHost) Multicast(receivers []units.Node, message protocol.Message) {
	if slices.Equal(receivers, h.members) {
		h.replicaHost.Broadcast(message.(pbft.Message))
		return
	}
	for _, receiver := range receivers {
		h.replicaHost.Send(receiver, message.(pbft.Message))
	}
}
