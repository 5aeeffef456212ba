package scenario

// This file resolves the keys that restrict a fault to a direction, to peers or to message kinds.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// linkedNodeLister returns, in ascending order, the nodes that exchange messages with at least one of nodes over a direct link.
type linkedNodeLister func(nodes units.Selection) []units.Node

// newLinkedNodeLister needs the graph and the members. Without gossip, only the links between members carry messages.
func (s *Scenario) newLinkedNodeLister() linkedNodeLister {
	getAdjacencyLists := sync.OnceValue(s.Graph.BuildAdjacencyLists)
	return func(nodes units.Selection) []units.Node {
		isLinked := make([]bool, s.Nodes)
		if s.HasGossip() {
			for _, id := range nodes.Nodes {
				for _, neighbor := range getAdjacencyLists()[id] {
					isLinked[neighbor] = true
				}
			}
		}

		selectedMembers := slices.DeleteFunc(slices.Clone(s.members), func(id units.Node) bool { return !nodes.Contains(id) })
		for _, member := range s.members {
			if slices.ContainsFunc(selectedMembers, func(id units.Node) bool { return id != member }) {
				isLinked[member] = true
			}
		}
		return slices.DeleteFunc(units.ListFirstNodes(s.Nodes), func(id units.Node) bool { return !isLinked[id] })
	}
}

// resolveLinkScope validates the direction and the peers of the fault at a key path, and draws the peers if they are a count.
// The fault's nodes must be resolved.
func (s *Scenario) resolveLinkScope(path string, fault netem.Fault, listLinkedNodes linkedNodeLister) error {
	filter, effect := netem.NewFrameFilter(fault), fault.Effect()
	if filter.IsRestricted() && !effect.AffectsFrames() {
		return errors.New("neither drops nor delays messages on a link, so direction, peers and message_kinds do not apply")
	}
	if filter.Peers.IsEmpty() {
		return nil
	}

	// The two sides of a partition are disjoint. Other faults draw their own nodes as peers last.
	linkedNodes := listLinkedNodes(filter.Nodes)
	outerNodes := slices.DeleteFunc(slices.Clone(linkedNodes), filter.Nodes.Contains)
	var innerNodes []units.Node
	if !effect.Cut {
		innerNodes = slices.DeleteFunc(slices.Clone(linkedNodes), func(id units.Node) bool { return !filter.Nodes.Contains(id) })
	}
	nodesText := config.TruncateText(filter.Nodes.String())

	peers := &netem.FindLinkScope(fault).Peers
	if candidateCount := len(outerNodes) + len(innerNodes); peers.Count > candidateCount {
		return config.Errorf("peers", "requests %d, but only %d nodes have a link to %s", peers.Count, candidateCount, nodesText)
	}
	if err := s.resolveSelection(peers, path+".peers", outerNodes, innerNodes); err != nil {
		return config.WrapKeyError("peers", err)
	}

	if index := slices.IndexFunc(peers.Nodes, filter.Nodes.Contains); effect.Cut && index >= 0 {
		return config.Errorf("peers", "%s is also in nodes, but a node is on only one side of a partition", peers.Nodes[index])
	}
	if !slices.ContainsFunc(linkedNodes, peers.Contains) {
		return config.Errorf("peers", "matches no link that carries messages; the nodes with such a link to %s are %s",
			nodesText, config.TruncateText(units.Selection{Nodes: linkedNodes}.String()))
	}
	return nil
}

// validateMessageKinds checks that the protocol has each kind of message to which fault is restricted.
func (s *Scenario) validateMessageKinds(fault netem.Fault) error {
	selectedKinds := netem.NewFrameFilter(fault).MessageKinds
	if selectedKinds == nil {
		return nil
	}

	knownKinds := s.ProtocolSpec.MessageKinds
	knownKindsText := fmt.Sprintf("the kinds under consensus %s are %s", s.Consensus.Kind, strings.Join(knownKinds, ", "))
	if len(selectedKinds) == 0 {
		return config.Errorf("message_kinds", "is empty; omit it to select all kinds; %s", knownKindsText)
	}
	for i, kind := range selectedKinds {
		key := fmt.Sprint("message_kinds.", i)
		if !slices.Contains(knownKinds, kind) {
			return config.Errorf(key, "%q is not a message kind; %s", config.TruncateText(kind), knownKindsText)
		}
		if slices.Contains(selectedKinds[:i], kind) {
			return config.Errorf(key, "%s is listed twice", kind)
		}
	}
	return nil
}
