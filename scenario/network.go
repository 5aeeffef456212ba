package scenario

import (
	"errors"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// buildGraph draws or loads the topology, which sets the number of nodes unless the scenario does.
func (s *Scenario) buildGraph(isNodeCountSet bool) error {
	if !s.HasGossip() {
		// Nothing is gossiped, and members have direct links.
		s.Graph = &topologies.Graph{Nodes: s.Nodes}
		return nil
	}

	graph, err := s.Network.Topology.Value.Graph(s.Nodes, s.Seed)
	if err != nil {
		return config.WrapKeyError("network.topology", err)
	}
	if graph.Nodes != s.Nodes && isNodeCountSet {
		return config.Errorf("nodes", "is %d, but the topology has %d nodes; remove the key", s.Nodes, graph.Nodes)
	}
	if unreachable := graph.FindUnreachableNodes(); len(unreachable) > 0 {
		return config.Errorf("network.topology", "is not connected: no path joins %s to the other nodes",
			config.TruncateText(units.SelectNodes(unreachable...).String()))
	}
	s.Graph = graph
	s.Nodes = graph.Nodes
	return nil
}

// selectDefaultLatency takes the delays from the graph's own links if it has coordinates. The default distribution would
// ignore its geography.
func (s *Scenario) selectDefaultLatency() {
	hasCoordinates := func(site topologies.Site) bool { return site.Coordinates != nil }
	if m := s.Graph.Map; m != nil && (m.CoordinatesError != nil || slices.ContainsFunc(m.Sites, hasCoordinates)) {
		s.Network.Latency = config.NewChoice[netem.Latency]("links")
	}
}

// buildLayout creates the links.
func (s *Scenario) buildLayout() (err error) {
	faults := make([]netem.Fault, len(s.Faults))
	for i, choice := range s.Faults {
		faults[i] = choice.Value
	}
	s.Layout, err = netem.NewLayout(s.Network, s.Graph, s.Members(), faults, s.Seed)
	return config.WrapKeyError("network", err)
}

// validateUnusedLinkProperties rejects a graph file with a link property that a default would silently replace.
// Setting the key explicitly accepts the replacement.
func (s *Scenario) validateUnusedLinkProperties(isKeySet func(path string) bool) error {
	var errs []error
	for _, property := range s.Layout.UnusedProperties {
		key := "network." + strings.TrimSuffix(property.Key, ".kind")
		hasAlternative := property.AlternativeKey != "" && isKeySet("network."+property.AlternativeKey)
		if !isKeySet(key) && !hasAlternative {
			errs = append(errs, config.Errorf(key, "is required, if only to repeat its default, because %s", property.Note))
		}
	}
	return errors.Join(errs...)
}
