package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// A node-link diagram with more nodes or edges than these limits is unreadable.
const (
	maxDrawnNodeCount = 400
	maxDrawnEdgeCount = 2000
)

// buildTopologyFigure draws the network as a graph, or its degree distribution if the graph is too large.
// It returns nil for a full mesh with too many nodes, because all of its degrees are equal, and for a placeholder network.
func (b *runPageBuilder) buildTopologyFigure() *figure.Figure {
	s := b.scenario
	if s.StoredNetworkError != nil {
		b.page.addFinding("Note: the topology is not drawn, because %s.", s.StoredNetworkError)
		return nil
	}
	meshEdgeCount := s.Nodes * (s.Nodes - 1) / 2
	edgeCount := meshEdgeCount // without gossip every pair of nodes is linked
	if s.HasGossip() {
		edgeCount = len(s.Graph.Edges)
	}
	isFullMesh := edgeCount == meshEdgeCount
	hasTooManyNodes := s.Nodes > maxDrawnNodeCount
	hasTooManyEdges := edgeCount > maxDrawnEdgeCount

	topology := &figure.Figure{Name: "topology", Title: "Topology", IsHalfWidth: true}
	if isFullMesh {
		if hasTooManyNodes {
			return nil
		}
		topology.Caption = "Every node is linked to every other."
		if hasTooManyEdges {
			topology.Caption += " The links are too many to draw."
		}
	} else {
		topology.Caption = fmt.Sprintf("The gossip graph has %s.", FormatCount(edgeCount, "link"))
		if hasTooManyNodes || hasTooManyEdges {
			topology.Caption += " It is too large to draw, so this is its degree distribution."
			topology.Chart = buildDegreePlot(s)
			return topology
		}
	}

	graph := &figure.Graph{Nodes: positionNodesOnMap(s)}
	if graph.Nodes != nil {
		topology.Caption += " Nodes are positioned by longitude and latitude."
	} else {
		graph.Nodes = positionNodesOnCircle(s.Nodes)
		topology.Caption += " Nodes are in clockwise order from n0 at the top."
	}
	b.styleGraphNodes(graph)
	if slices.Max(s.HashrateShares) > 0 {
		topology.Caption += " Larger miners have larger dots."
	}
	if !hasTooManyEdges {
		graph.Edges = b.buildGraphEdges()
	}

	topology.Chart = graph
	return topology
}

// positionNodesOnMap returns the nodes in an equirectangular projection about their mean latitude.
// It returns nil unless the scenario s has a map with coordinates for every node.
func positionNodesOnMap(s *scenario.Scenario) []figure.Node {
	if s.Graph == nil || s.Graph.Map == nil {
		return nil
	}
	unitVectors, _ := s.Graph.Map.ResolveCoordinates()
	if len(unitVectors) != s.Nodes {
		return nil
	}

	var meanLatitude float64
	for _, vector := range unitVectors {
		meanLatitude += math.Asin(vector[2]) / float64(len(unitVectors))
	}

	nodes := make([]figure.Node, len(unitVectors))
	for i, vector := range unitVectors {
		longitude, latitude := math.Atan2(vector[1], vector[0]), math.Asin(vector[2])
		nodes[i] = figure.Node{X: longitude * math.Cos(meanLatitude), Y: latitude}
	}
	return nodes
}

// positionNodesOnCircle returns nodeCount equally spaced nodes, in clockwise order from the top.
func positionNodesOnCircle(nodeCount int) []figure.Node {
	nodes := make([]figure.Node, nodeCount)
	for i := range nodes {
		angle := 2 * math.Pi * float64(i) / float64(nodeCount)
		nodes[i].X, nodes[i].Y = math.Sincos(angle)
	}
	return nodes
}

// styleGraphNodes sets the color and the size of each node of graph, and the legend. A miner's area is proportional to
// its hashrate. A node that is Byzantine or isolated is in the foreground, and has a larger minimum size.
func (b *runPageBuilder) styleGraphNodes(graph *figure.Graph) {
	const minDiameter = 3
	defaultDiameter := min(max(700/float64(b.scenario.Nodes), minDiameter), 10)
	largestMinerDiameter := min(3*defaultDiameter, 18)
	minForegroundDiameter := min(2*defaultDiameter, 8)
	maxShare := slices.Max(b.scenario.HashrateShares)

	for i := range graph.Nodes {
		legendEntry := b.selectNodeLegendEntry(units.Node(i))
		if !slices.Contains(graph.Legend, legendEntry) {
			graph.Legend = append(graph.Legend, legendEntry)
		}

		node := &graph.Nodes[i]
		node.Color = legendEntry.Color
		node.IsForeground = legendEntry.Color != honestColor
		node.DiameterPixels = defaultDiameter
		if maxShare > 0 {
			node.DiameterPixels = max(largestMinerDiameter*math.Sqrt(b.scenario.HashrateShares[i]/maxShare), minDiameter)
		}
		if node.IsForeground {
			node.DiameterPixels = max(node.DiameterPixels, minForegroundDiameter)
		}
	}
}

func (b *runPageBuilder) selectNodeLegendEntry(node units.Node) figure.LegendEntry {
	if b.isRunning && isNodeIsolated(b.scenario, node, b.endTime) {
		return figure.LegendEntry{Label: "Crashed or partitioned now", Color: figure.Charcoal, Style: figure.StyleDots}
	}
	adversaryName := cmp.Or(b.findMiningAdversary(node), b.findVotingAdversary(node))
	return figure.LegendEntry{Label: cmp.Or(adversaryName, "Honest"), Color: b.selectAdversaryColor(adversaryName), Style: figure.StyleDots}
}

// buildGraphEdges returns the links of the network. A gossip link of a mining adversary has that adversary's color.
func (b *runPageBuilder) buildGraphEdges() []figure.Edge {
	defaultColor := figure.Gray.Tint(0.7)

	var edges []figure.Edge
	if !b.scenario.HasGossip() {
		for i := range b.scenario.Nodes {
			for j := range i {
				edges = append(edges, figure.Edge{A: i, B: j, Color: defaultColor})
			}
		}
		return edges
	}

	for _, link := range b.scenario.Graph.Edges {
		edge := figure.Edge{A: int(link.A), B: int(link.B), Color: defaultColor}
		adversaryName := cmp.Or(b.findMiningAdversary(link.A), b.findMiningAdversary(link.B))
		if adversaryName != honestGroup {
			edge.Color = b.selectAdversaryColor(adversaryName)
		}
		edges = append(edges, edge)
	}
	return edges
}

// computeNodeDegrees returns the number of links of each node of the scenario s.
func computeNodeDegrees(s *scenario.Scenario) []int {
	if !s.HasGossip() {
		return slices.Repeat([]int{s.Nodes - 1}, s.Nodes)
	}

	degreeByNode := make([]int, s.Nodes)
	for _, edge := range s.Graph.Edges {
		degreeByNode[edge.A]++
		degreeByNode[edge.B]++
	}
	return degreeByNode
}

// buildDegreePlot plots the number of nodes with each degree.
func buildDegreePlot(s *scenario.Scenario) *figure.Plot {
	nodeCountByDegree := map[int]int{}
	for _, degree := range computeNodeDegrees(s) {
		nodeCountByDegree[degree]++
	}

	histogram := newSeries("", figure.Blue, figure.StyleStems)
	for _, degree := range slices.Sorted(maps.Keys(nodeCountByDegree)) {
		histogram.AddPoint(float64(degree), float64(nodeCountByDegree[degree]))
	}
	return &figure.Plot{X: newCountAxis("Degree (links per node)"), Panels: []figure.Panel{newPanel(newCountAxis("Nodes"), 200, histogram)}}
}
