package node

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Voting creates the [pbft.Voter] of a validator from its setup: an honest replica, or an adversary that wraps one.
type Voting func(pbft.Setup) pbft.Voter

// voter is the PBFT component of a node. On a validator it runs a replica. In hybrid consensus it also tracks commit
// certificates, on every node. Its methods must be reentrant, because the node methods that they call may call them again.
type voter interface {
	// startVoting is called at time 0, and at each restart after a crash.
	startVoting(now units.Time)
	// handleMessage processes a PBFT message. It returns false if the node must count message as rejected.
	handleMessage(now units.Time, from units.Node, message pbft.Message) (isValid bool)
	// handleCommand processes a command from an agent.
	handleCommand(command trace.Row)
	// getDeadline returns the time at which handleTick must next be called, or units.Never.
	getDeadline() units.Time
	// handleTick processes the timers that have expired at now.
	handleTick(now units.Time)
	// handleChainChange is called after every change of the node's view.
	handleChainChange(now units.Time)
	// handleAcceptedBlock is called after the node has accepted block from a peer.
	handleAcceptedBlock(from units.Node, block *chain.Block)
	// sendLatestCertificate sends the highest known commit certificate, if there is one, to peer. It is called after the
	// node has served a FetchRequest from peer.
	sendLatestCertificate(peer units.Node)
	// getRejectedCount returns the number of messages that the replica has dropped as invalid.
	getRejectedCount() int64
}

// newVoter returns the voter of n: a hybridVoter if the run has mining, and otherwise a replicaHost that orders synthetic blocks.
func newVoter(n *Node) voter {
	if n.hasMining() {
		return newHybridVoter(n)
	}
	host := &replicaHost{node: n}
	host.createReplica(func() pbft.Ledger { return pbft.NewSyntheticLedger(host.rules, n.id, host) })
	return host
}
