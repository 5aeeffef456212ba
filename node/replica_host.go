package node

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// replicaHost connects a node to its PBFT replica. It implements voter for the node, and [pbft.Host] for the replica.
type replicaHost struct {
	node *Node
	// now is the time of the current step.
	now units.Time
	// replica is the node's [pbft.Voter], wrapped so that its messages are traced. It is nil if the node is not a validator.
	replica *pbft.TracingHost
	// rules is the node's own copy of the committee's rules. On a node that is not a validator it only records
	// reconfigurations, so that certificates can be verified.
	rules *pbft.Rules
}

// createReplica sets h.rules and, if the node is in the initial committee, creates its replica with ledgers from newLedger.
func (h *replicaHost) createReplica(newLedger func() pbft.Ledger) {
	keyring := h.node.shared.Keyring
	if keyring.InitialCommittee.FindMemberIndex(h.node.id) < 0 {
		h.rules = new(*keyring.Rules)
		return
	}
	setup := keyring.NewSetup(h.node.id, h, newLedger)
	h.rules = setup.Rules
	h.replica = pbft.NewTracingHost(setup, h.node.behavior.Voting)
	h.replica.SetCPUCosts(h.node.shared.CPU, h.node.env.Host().ChargeCPU)
}

// Now implements [pbft.Host].
func (h *replicaHost) Now() units.Time { return h.now }

// Send implements [pbft.Host].
func (h *replicaHost) Send(to units.Node, message pbft.Message) { h.node.env.Send(to, message) }

// Broadcast implements [pbft.Host].
func (h *replicaHost) Broadcast(message pbft.Message) {
	h.node.env.Multicast(h.node.shared.Keyring.InitialCommittee.Members, message)
}

// Emit implements [pbft.Host].
func (h *replicaHost) Emit(row trace.Row) { h.node.env.Host().Emit(row) }

func (h *replicaHost) startVoting(now units.Time) {
	h.now = now
	if h.replica != nil {
		h.replica.Start()
	}
}

// handleMessage implements voter. It returns false only if the node has no replica, because the replica counts its own
// invalid messages.
func (h *replicaHost) handleMessage(now units.Time, from units.Node, message pbft.Message) (isValid bool) {
	h.now = now
	if h.replica == nil {
		return false
	}
	h.replica.Receive(from, message)
	return true
}

func (h *replicaHost) handleCommand(command trace.Row) {
	if reconfiguration, ok := command.(*trace.ReconfigurationCommand); ok {
		h.rules.AppendReconfiguration(reconfiguration)
	}
}

func (h *replicaHost) getDeadline() units.Time {
	if h.replica == nil {
		return units.Never
	}
	return h.replica.Deadline()
}

func (h *replicaHost) handleTick(now units.Time) {
	h.now = now
	if h.replica != nil {
		h.replica.Tick()
	}
}

func (h *replicaHost) getRejectedCount() int64 {
	if h.replica == nil {
		return 0
	}
	return h.replica.InvalidMessageCount()
}

// The remaining methods of voter are called only in a run with mining, where hybridVoter overrides them.

func (*replicaHost) handleChainChange(units.Time)                 {}
func (*replicaHost) handleAcceptedBlock(units.Node, *chain.Block) {}
func (*replicaHost) sendLatestCertificate(units.Node)             {}
