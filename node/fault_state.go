package node

import (
	"slices"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// HandleFaultChange implements [protocol.FaultObserver].
func (n *Node) HandleFaultChange(now units.Time, effects netem.NodeEffects, endedFaults []netem.Fault) {
	n.faultEffects = effects
	if !n.hasMining() {
		return
	}

	n.updateMiningJob(now)
	if effects.IsDown {
		n.sync.validation = validation{} // it starts again after the restart
	} else {
		n.processPendingBlocks(now) // a change of clock skew can make future-dated blocks acceptable
		n.exchangeTips(n.listReconnectedNeighbors(endedFaults))
	}
}

// listReconnectedNeighbors returns the neighbors from which one of endedFaults, which all include the node, disconnected it.
func (n *Node) listReconnectedNeighbors(endedFaults []netem.Fault) []units.Node {
	var reconnected []units.Node
	for _, neighbor := range n.shared.Layout.Neighbors(n.id) {
		wasDisconnected := slices.ContainsFunc(endedFaults, func(fault netem.Fault) bool { return blocksSyncWith(fault, neighbor) })
		if wasDisconnected {
			reconnected = append(reconnected, neighbor)
		}
	}
	return reconnected
}

// listNeighborsExcept returns a new slice of the node's neighbors other than excluded.
func (n *Node) listNeighborsExcept(excluded units.Node) []units.Node {
	neighbors := slices.Clone(n.shared.Layout.Neighbors(n.id))
	return slices.DeleteFunc(neighbors, func(neighbor units.Node) bool { return neighbor == excluded })
}

// blocksSyncWith reports whether fault drops all messages of a kind that block sync needs between its nodes and neighbor.
// One direction suffices, because a tip exchange brings both ends up to date.
func blocksSyncWith(fault netem.Fault, neighbor units.Node) bool {
	effect, filter := fault.Effect(), netem.NewFrameFilter(fault)
	dropsAll := effect.Loss >= 1 || (effect.Cut && !filter.Nodes.Contains(neighbor))
	matchesSync := slices.ContainsFunc(listBlockSyncKinds(), filter.MatchesKind)
	return effect.Down || (dropsAll && matchesSync && filter.MatchesPeer(neighbor))
}
