package topologies

import "github.com/wavetank/wavetank/units"

func init() {
	Register("full", "Every node is a neighbor of every other node.", func() Config { return &Full{} })
	Register("line", "Each node is connected to the next.", func() Config { return &Line{} })
	Register("ring", "A line whose ends are connected.", func() Config { return &Ring{} })
	Register("star", "n0 is the only neighbor of every other node.", func() Config { return &Star{} })
}

// Full generates the complete graph.
type Full struct{}

// Graph implements [Config].
func (*Full) Graph(nodeCount int, _ int64) (*Graph, error) {
	if err := CheckEdgeCount(nodeCount * (nodeCount - 1) / 2); err != nil {
		return nil, err
	}

	graph := &Graph{Nodes: nodeCount}
	for node := range units.Node(nodeCount) {
		for lowerNode := range node {
			graph.Edges = append(graph.Edges, Edge{A: lowerNode, B: node})
		}
	}
	return graph, nil
}

// Line generates the path n0, n1, n2 and so on.
type Line struct{}

// Graph implements [Config].
func (*Line) Graph(nodeCount int, _ int64) (*Graph, error) {
	graph := &Graph{Nodes: nodeCount}
	for node := range units.Node(nodeCount - 1) {
		graph.Edges = append(graph.Edges, Edge{A: node, B: node + 1})
	}
	return graph, nil
}

// Ring generates the cycle n0, n1, n2 and so on.
type Ring struct{}

// Graph implements [Config].
func (*Ring) Graph(nodeCount int, _ int64) (*Graph, error) {
	// The builder skips the closing edge if it is a self-loop (one node) or a duplicate (two nodes).
	builder := newGraphBuilder(nodeCount)
	for i := range nodeCount {
		builder.addEdge(units.Node(i), units.Node((i+1)%nodeCount))
	}
	return builder.graph, nil
}

// Star generates the star with n0 at its center.
type Star struct{}

// Graph implements [Config].
func (*Star) Graph(nodeCount int, _ int64) (*Graph, error) {
	graph := &Graph{Nodes: nodeCount}
	for node := range units.Node(nodeCount - 1) {
		graph.Edges = append(graph.Edges, Edge{A: 0, B: node + 1})
	}
	return graph, nil
}
