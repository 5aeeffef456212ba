package topologies

import (
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/units"
)

// Config is one kind of network.topology. The fields of an implementation are that kind's scenario keys.
type Config interface {
	// Graph returns a connected graph of nodeCount nodes, and the same graph for the same seed.
	// A kind that defines its own nodes, such as a graph file, ignores nodeCount.
	Graph(nodeCount int, seed int64) (*Graph, error)
}

// Register adds a kind of network.topology under name. help describes the kind in the key reference, and
// newDefaults returns a pointer to a new struct with the default values of the kind's keys.
func Register(name, help string, newDefaults func() Config) {
	config.Register(name, help, newDefaults)
}

// Graph is an undirected graph without self-loops or parallel edges.
type Graph struct {
	// Nodes is the node count. The nodes are numbered from 0 to Nodes-1.
	Nodes int
	// Edges contains each edge once, in either orientation.
	Edges []Edge
	// Map is the map that the graph was built from, in which site i is node i. It is nil for a generated graph.
	Map *Map
}

// Edge connects nodes A and B in both directions.
type Edge struct {
	A, B units.Node
}

// graphBuilder appends edges to a graph in insertion order, and skips self-loops and duplicates.
type graphBuilder struct {
	graph *Graph
	// edgeSet contains the edges of graph, each with A < B.
	edgeSet map[Edge]bool
}

func newGraphBuilder(nodeCount int) graphBuilder {
	return graphBuilder{graph: &Graph{Nodes: nodeCount}, edgeSet: map[Edge]bool{}}
}

// addEdge connects two nodes. It returns false if they are equal or already connected.
func (b graphBuilder) addEdge(nodeA, nodeB units.Node) (isAdded bool) {
	edge := Edge{A: min(nodeA, nodeB), B: max(nodeA, nodeB)}
	if nodeA == nodeB || b.edgeSet[edge] {
		return false
	}

	b.graph.Edges = append(b.graph.Edges, edge)
	b.edgeSet[edge] = true
	return true
}

func (b graphBuilder) countEdges() int { return len(b.graph.Edges) }

// BuildAdjacencyLists returns the neighbors of each node, indexed by node, in the order of g.Edges.
func (g *Graph) BuildAdjacencyLists() [][]units.Node {
	adjacencyLists := make([][]units.Node, g.Nodes)
	for _, edge := range g.Edges {
		adjacencyLists[edge.A] = append(adjacencyLists[edge.A], edge.B)
		adjacencyLists[edge.B] = append(adjacencyLists[edge.B], edge.A)
	}
	return adjacencyLists
}

// EclipseNodes connects each victim to all attackers and to no other node. Each edge that a victim had
// moves to an attacker, so a connected graph stays connected.
func (g *Graph) EclipseNodes(victims units.Selection, attackers []units.Node) error {
	if err := CheckEdgeCount(len(g.Edges) + len(victims.Nodes)*len(attackers)); err != nil {
		return err
	}

	replaceVictim := func(node units.Node) units.Node {
		if victimIndex, isVictim := slices.BinarySearch(victims.Nodes, node); isVictim {
			return attackers[victimIndex%len(attackers)]
		}
		return node
	}
	builder := newGraphBuilder(g.Nodes)
	for _, edge := range g.Edges {
		builder.addEdge(replaceVictim(edge.A), replaceVictim(edge.B))
	}

	for _, victim := range victims.Nodes {
		for _, attacker := range attackers {
			builder.addEdge(victim, attacker)
		}
	}
	g.Edges = builder.graph.Edges
	return nil
}

// FindUnreachableNodes returns the nodes outside the largest connected component.
func (g *Graph) FindUnreachableNodes() []units.Node {
	return slices.Concat(g.findComponents()[1:]...)
}

// findComponents returns the nodes of each connected component, in descending order of component size.
func (g *Graph) findComponents() [][]units.Node {
	adjacencyLists := g.BuildAdjacencyLists()
	isVisited := make([]bool, g.Nodes)
	var components [][]units.Node
	for root := range units.Node(g.Nodes) {
		if !isVisited[root] {
			components = append(components, traverseBreadthFirst([]units.Node{root}, adjacencyLists, isVisited))
		}
	}

	slices.SortStableFunc(components, func(a, b []units.Node) int { return len(b) - len(a) })
	return components
}

// traverseBreadthFirst returns roots, followed by the unvisited nodes that are reachable from them in ascending order
// of hop count. It appends to roots, and sets isVisited for every node that it returns.
func traverseBreadthFirst(roots []units.Node, adjacencyLists [][]units.Node, isVisited []bool) []units.Node {
	for _, root := range roots {
		isVisited[root] = true
	}

	queue := roots
	for i := 0; i < len(queue); i++ {
		for _, neighbor := range adjacencyLists[queue[i]] {
			if !isVisited[neighbor] {
				isVisited[neighbor] = true
				queue = append(queue, neighbor)
			}
		}
	}
	return queue
}
