package topologies

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("regular", "A random connected graph in which all nodes have the same degree.", func() Config { return &Regular{} })
}

// Regular generates a random connected regular graph.
type Regular struct {
	Density `yaml:",inline"`
}

// Graph implements [Config].
func (c *Regular) Graph(nodeCount int, seed int64) (*Graph, error) {
	if err := c.resolveDegree(nodeCount); err != nil {
		return nil, err
	}
	if c.Degree*nodeCount%2 != 0 {
		return nil, config.Errorf("degree", "no regular graph has %d nodes of degree %d; make the node count or the degree even",
			nodeCount, c.Degree)
	}

	random := newRandomStream(seed)
	graph := buildCirculantGraph(nodeCount, c.Degree, random)
	if c.Degree <= 2 {
		// The ring is the only connected graph of degree 2, and a lower degree leaves no edges to swap.
		return graph, nil
	}

	for {
		swapRandomEdges(graph, random)
		if len(graph.FindUnreachableNodes()) == 0 {
			return graph, nil
		}
	}
}

// buildCirculantGraph arranges the nodes on a ring in random order, and connects each to the degree/2 nearest nodes
// on either side. If degree is odd, it also connects each node to the opposite one.
func buildCirculantGraph(nodeCount, degree int, random *keyed.Stream) *Graph {
	ring := units.ListFirstNodes(nodeCount)
	keyed.Shuffle(random, ring)

	graph := &Graph{Nodes: nodeCount}
	for i, node := range ring {
		for distance := 1; distance <= degree/2; distance++ {
			graph.Edges = append(graph.Edges, Edge{A: node, B: ring[(i+distance)%nodeCount]})
		}
		if degree%2 == 1 && i < nodeCount/2 {
			graph.Edges = append(graph.Edges, Edge{A: node, B: ring[i+nodeCount/2]})
		}
	}
	return graph
}

// swapRandomEdges exchanges the endpoints of random pairs of edges, which preserves every degree. It skips a swap
// that would create a self-loop or a parallel edge.
func swapRandomEdges(graph *Graph, random *keyed.Stream) {
	// An attempt involves two edges, so each edge is in about eight attempts, which removes the structure of the initial graph.
	const attemptsPerEdge = 4

	edges := graph.Edges
	edgeSet := make(map[uint64]bool, len(edges))
	for _, edge := range edges {
		edgeSet[packEdgeKey(edge.A, edge.B)] = true
	}

	for range attemptsPerEdge * len(edges) {
		first := &edges[random.IntN(len(edges))]
		second := &edges[random.IntN(len(edges))]
		isReversed := random.IntN(2) == 0
		if isReversed {
			second.A, second.B = second.B, second.A
		}

		newFirstKey := packEdgeKey(first.A, second.B)
		newSecondKey := packEdgeKey(second.A, first.B)
		createsSelfLoop := first.A == second.B || second.A == first.B
		if createsSelfLoop || edgeSet[newFirstKey] || edgeSet[newSecondKey] {
			continue
		}

		delete(edgeSet, packEdgeKey(first.A, first.B))
		delete(edgeSet, packEdgeKey(second.A, second.B))
		first.B, second.B = second.B, first.B
		edgeSet[newFirstKey] = true
		edgeSet[newSecondKey] = true
	}
}

// packEdgeKey returns a map key for the edge between a and b that is the same for both orientations.
func packEdgeKey(a, b units.Node) uint64 { return uint64(min(a, b))<<32 | uint64(max(a, b)) }
