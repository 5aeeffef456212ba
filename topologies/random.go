package topologies

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("random", "Edges between random pairs (Erdős and Rényi).",
		func() Config { return &Random{} })
	Register("small-world", "A ring lattice with a few edges rewired to random nodes (Watts and Strogatz).",
		func() Config { return &SmallWorld{Rewire: 0.1} })
	Register("scale-free", "Preferential attachment to nodes of high degree, so the first nodes become hubs (Barabási and Albert).",
		func() Config { return &ScaleFree{} })
}

const defaultDegree = 8

// Density contains the degree key that all random kinds share, so that a sweep over the kinds compares graphs of equal density.
type Density struct {
	Degree int `yaml:"degree,omitempty" min:"1" help:"The mean number of neighbors of a node. Default: 8, or nodes - 1 if that is less."`
}

// resolveDegree sets Degree to its default if it is 0. It returns an error if no connected graph of nodeCount nodes
// has that degree, or if the graph would exceed MaxEdges.
func (c *Density) resolveDegree(nodeCount int) error {
	if c.Degree == 0 {
		c.Degree = min(defaultDegree, nodeCount-1)
	}

	switch {
	case c.Degree >= nodeCount:
		return config.Errorf("degree", "%d nodes allow a degree of %d at most", nodeCount, nodeCount-1)
	case c.Degree == 1 && nodeCount > 2:
		return config.Errorf("degree", "a degree of 1 cannot connect %d nodes; use 2 or more", nodeCount)
	}
	return CheckEdgeCount(c.computeEdgeCount(nodeCount))
}

// computeEdgeCount returns the number of edges that gives nodeCount nodes a mean degree of Degree, rounded down.
func (c *Density) computeEdgeCount(nodeCount int) int { return nodeCount * c.Degree / 2 }

// generateConnectedGraph resolves the degree, calls addEdges, and then adds one edge from each smaller component to the
// largest. Rejecting a disconnected graph instead would make a scenario fail on some seeds only.
func (c *Density) generateConnectedGraph(nodeCount int, seed int64, addEdges func(graphBuilder, *keyed.Stream)) (*Graph, error) {
	if err := c.resolveDegree(nodeCount); err != nil {
		return nil, err
	}

	builder := newGraphBuilder(nodeCount)
	random := newRandomStream(seed)
	addEdges(builder, random)

	components := builder.graph.findComponents()
	for _, component := range components[1:] {
		source := sampleNode(random, component)
		target := sampleNode(random, components[0])
		builder.addEdge(source, target)
	}
	return builder.graph, nil
}

// newRandomStream returns the stream from which every random kind draws its graph.
func newRandomStream(seed int64) *keyed.Stream { return keyed.New(seed, "topology").Stream() }

// sampleNode returns one of nodes, with uniform probability.
func sampleNode(random *keyed.Stream, nodes []units.Node) units.Node {
	return nodes[random.IntN(len(nodes))]
}

// Random generates an Erdős-Rényi graph with a fixed edge count, in which all edges are equally likely.
type Random struct {
	Density `yaml:",inline"`
}

// Graph implements [Config].
func (c *Random) Graph(nodeCount int, seed int64) (*Graph, error) {
	return c.generateConnectedGraph(nodeCount, seed, c.addEdges)
}

func (c *Random) addEdges(builder graphBuilder, random *keyed.Stream) {
	nodes := units.ListFirstNodes(builder.graph.Nodes)
	edgeCount := c.computeEdgeCount(len(nodes))
	for builder.countEdges() < edgeCount {
		source := sampleNode(random, nodes)
		target := sampleNode(random, nodes)
		builder.addEdge(source, target)
	}
}

// SmallWorld generates a Watts-Strogatz graph. It starts from a ring lattice, in which each node is connected to the
// nodes with the nearest numbers, and rewires each edge with probability Rewire.
type SmallWorld struct {
	Density `yaml:",inline"`
	Rewire  units.Share `yaml:"rewire" help:"The share of edges that are rewired to a random node."`
}

// Graph implements [Config].
func (c *SmallWorld) Graph(nodeCount int, seed int64) (*Graph, error) {
	return c.generateConnectedGraph(nodeCount, seed, c.addEdges)
}

func (c *SmallWorld) addEdges(builder graphBuilder, random *keyed.Stream) {
	nodeCount := builder.graph.Nodes
	nodes := units.ListFirstNodes(nodeCount)

	// The lattice edges are added first, so that none of them is skipped as a duplicate of a rewired edge.
	var rewiredSources []units.Node
	for i := range c.computeEdgeCount(nodeCount) {
		source := nodes[i%nodeCount]
		isRewired := random.Float() < float64(c.Rewire)
		if isRewired {
			rewiredSources = append(rewiredSources, source)
			continue
		}
		ringDistance := 1 + i/nodeCount
		builder.addEdge(source, nodes[(i+ringDistance)%nodeCount])
	}

	for _, source := range rewiredSources {
		addRandomEdge(builder, random, source, nodes)
	}
}

// addRandomEdge adds one edge from source to a random one of nodes. In a dense graph, source may already be connected
// to every node, so each retry beyond maxRetriesPerSource also draws a new source.
func addRandomEdge(builder graphBuilder, random *keyed.Stream, source units.Node, nodes []units.Node) {
	const maxRetriesPerSource = 9
	for retryCount := 0; ; retryCount++ {
		if retryCount > maxRetriesPerSource {
			source = sampleNode(random, nodes)
		}
		target := sampleNode(random, nodes)
		isAdded := builder.addEdge(source, target)
		if isAdded {
			return
		}
	}
}

// ScaleFree generates a Barabási-Albert graph by preferential attachment. It adds the nodes in ascending order.
type ScaleFree struct {
	Density `yaml:",inline"`
}

// Graph implements [Config].
func (c *ScaleFree) Graph(nodeCount int, seed int64) (*Graph, error) {
	return c.generateConnectedGraph(nodeCount, seed, c.addEdges)
}

func (c *ScaleFree) addEdges(builder graphBuilder, random *keyed.Stream) {
	for node := range units.Node(builder.graph.Nodes) {
		// The first Degree+1 nodes form a clique.
		if int(node) <= c.Degree {
			for earlierNode := range node {
				builder.addEdge(earlierNode, node)
			}
			continue
		}

		// Each later node adds as many edges as keep the mean degree at Degree.
		earlierEdgeCount := builder.countEdges()
		requiredEdgeCount := c.computeEdgeCount(int(node) + 1)
		for builder.countEdges() < requiredEdgeCount {
			// A random endpoint of a random edge is a node drawn in proportion to its degree.
			edge := builder.graph.Edges[random.IntN(earlierEdgeCount)]
			endpoint := sampleNode(random, []units.Node{edge.A, edge.B})
			builder.addEdge(endpoint, node)
		}
	}
}
