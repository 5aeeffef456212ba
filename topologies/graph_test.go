package topologies

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/units"
)

// requireSimpleConnectedGraph stops the test if graph has a self-loop, a parallel edge or more than one component.
func requireSimpleConnectedGraph(t *testing.T, description string, graph *Graph) {
	t.Helper()
	builder := newGraphBuilder(graph.Nodes)
	for _, edge := range graph.Edges {
		isAdded := builder.addEdge(edge.A, edge.B)
		if !isAdded {
			t.Fatalf("%s: the edge %v is a self-loop or a duplicate", description, edge)
		}
	}
	if unreachable := graph.FindUnreachableNodes(); len(unreachable) > 0 {
		t.Fatalf("%s: unreachable nodes = %v, expected none", description, unreachable)
	}
}

// generateValidGraph returns the graph of topology, and stops the test unless it is simple and connected.
func generateValidGraph(t *testing.T, topology Config, nodeCount int, seed int64) *Graph {
	t.Helper()
	description := fmt.Sprintf("%T%+[1]v with %d nodes and seed %d", topology, nodeCount, seed)
	graph, err := topology.Graph(nodeCount, seed)
	if err != nil {
		t.Fatalf("%s: %v", description, err)
	}
	requireSimpleConnectedGraph(t, description, graph)
	return graph
}

func listDegrees(graph *Graph) []int {
	var degrees []int
	for _, neighbors := range graph.BuildAdjacencyLists() {
		degrees = append(degrees, len(neighbors))
	}
	return degrees
}

// computeClusteringCoefficient returns the fraction of the pairs of a node's neighbors that are adjacent, over all nodes.
func computeClusteringCoefficient(graph *Graph) float64 {
	var adjacentPairCount, pairCount float64
	adjacencyLists := graph.BuildAdjacencyLists()
	for _, neighbors := range adjacencyLists {
		for i, first := range neighbors {
			for _, second := range neighbors[:i] {
				pairCount++
				if slices.Contains(adjacencyLists[first], second) {
					adjacentPairCount++
				}
			}
		}
	}
	return adjacentPairCount / pairCount
}

func TestGeneratorsSupportEverySmallNodeCount(t *testing.T) {
	for _, kind := range []string{"regular", "full", "ring", "line", "star", "random", "small-world", "scale-free"} {
		for nodeCount := 1; nodeCount <= 20; nodeCount++ {
			graph := generateValidGraph(t, config.NewChoice[Config](kind).Value, nodeCount, 1)
			if graph.Nodes != nodeCount {
				t.Errorf("%s: node count = %d, expected %d", kind, graph.Nodes, nodeCount)
			}
		}
	}
}

func TestDeterministicGeneratorsProduceExpectedDegrees(t *testing.T) {
	expectedDegreesByKind := map[string][]int{
		"full": {4, 4, 4, 4, 4},
		"ring": {2, 2, 2, 2, 2},
		"line": {1, 2, 2, 2, 1},
		"star": {4, 1, 1, 1, 1},
	}
	for kind, expected := range expectedDegreesByKind {
		graph := generateValidGraph(t, config.NewChoice[Config](kind).Value, 5, 1)
		if actual := listDegrees(graph); !slices.Equal(actual, expected) {
			t.Errorf("%s: degrees = %v, expected %v", kind, actual, expected)
		}
	}
}

func TestRandomGeneratorsProduceConfiguredDegree(t *testing.T) {
	// Only a sparse graph may need extra edges to connect its components.
	const maxSparseDegree = 6

	for nodeCount := 4; nodeCount <= 24; nodeCount += 2 {
		for degree := 2; degree < nodeCount; degree++ {
			seed := int64(nodeCount * degree)
			degrees := listDegrees(generateValidGraph(t, &Regular{Degree: degree}, nodeCount, seed))
			if slices.Min(degrees) != degree || slices.Max(degrees) != degree {
				t.Fatalf("regular graph: degrees = %v, expected all to be %d", degrees, degree)
			}

			for _, topology := range []Config{
				&Random{Degree: degree},
				&SmallWorld{Degree: degree, Rewire: 0.1},
				&SmallWorld{Degree: degree, Rewire: 1},
				&ScaleFree{Degree: degree},
			} {
				actual := len(generateValidGraph(t, topology, nodeCount, seed).Edges)
				expected := nodeCount * degree / 2
				if actual < expected || (actual > expected && degree > maxSparseDegree) {
					t.Fatalf("%T with %d nodes and degree %d: edge count = %d, expected %d", topology, nodeCount, degree, actual, expected)
				}
			}
		}
	}
}

func TestRandomGeneratorsMatchTheoreticalStatistics(t *testing.T) {
	const nodeCount = 2000

	// A lattice of degree k has the clustering coefficient 3(k-2) / 4(k-1), and rewiring multiplies it by (1-p)^3 (Barrat and Weigt).
	smallWorld := generateValidGraph(t, &SmallWorld{Rewire: 0.1}, nodeCount, 1)
	testenv.AssertNear(t, "small-world clustering coefficient", computeClusteringCoefficient(smallWorld), 18.0/28*0.729, 0.03)

	// A higher coefficient would be structure left from the initial circulant graph.
	regular := generateValidGraph(t, &Regular{}, nodeCount, 1)
	if actual := computeClusteringCoefficient(regular); actual > 0.01 {
		t.Errorf("regular clustering coefficient = %.3f, expected at most 0.01", actual)
	}

	// The degrees of a random graph have a Poisson distribution, whose variance equals its mean.
	variance := 0.0
	for _, degree := range listDegrees(generateValidGraph(t, &Random{}, nodeCount, 1)) {
		variance += float64((degree-8)*(degree-8)) / nodeCount
	}
	testenv.AssertNear(t, "random degree variance", variance, 8, 1)

	// With m edges per new node, preferential attachment gives a fraction m(m+1) / k(k+1) of the nodes a degree of k or more.
	scaleFreeDegrees := listDegrees(generateValidGraph(t, &ScaleFree{}, nodeCount, 1))
	hubDegrees := slices.DeleteFunc(scaleFreeDegrees, func(degree int) bool { return degree < 20 })
	if expected := nodeCount * 20.0 / 420; math.Abs(float64(len(hubDegrees))-expected) > 25 {
		t.Errorf("scale-free nodes of degree 20 or more = %d, expected %.0f ± 25", len(hubDegrees), expected)
	}
}

func TestRandomGeneratorsDependOnlyOnSeed(t *testing.T) {
	for _, topology := range []Config{&Regular{}, &Random{}, &SmallWorld{Rewire: 0.1}, &ScaleFree{}} {
		graph := generateValidGraph(t, topology, 50, 1)
		if !reflect.DeepEqual(graph, generateValidGraph(t, topology, 50, 1)) {
			t.Errorf("%T: seed 1 gives two different graphs, expected equal graphs", topology)
		}
		if reflect.DeepEqual(graph, generateValidGraph(t, topology, 50, 2)) {
			t.Errorf("%T: seeds 1 and 2 give equal graphs, expected different graphs", topology)
		}
	}
}

func TestGeneratorsRejectImpossibleOrOversizedGraphs(t *testing.T) {
	for _, testCase := range []struct {
		name      string
		topology  Config
		nodeCount int
	}{
		{name: "odd degree sum", topology: &Regular{Degree: 3}, nodeCount: 5},
		{name: "degree equal to node count", topology: &Random{Degree: 5}, nodeCount: 5},
		{name: "degree too low to connect", topology: &ScaleFree{Degree: 1}, nodeCount: 5},
		{name: "complete graph above MaxEdges", topology: &Full{}, nodeCount: 3000},
		{name: "random graph above MaxEdges", topology: &Random{Degree: 100}, nodeCount: 100000},
	} {
		if _, err := testCase.topology.Graph(testCase.nodeCount, 1); err == nil {
			t.Errorf("%s: error = nil, expected an error", testCase.name)
		}
	}
}

func TestEclipseNodesIsolatesVictimsAndKeepsOtherNodesConnected(t *testing.T) {
	victims := units.SelectNodes(0, 5, 6)
	attackers := []units.Node{9, 15}
	for _, topology := range []Config{&Line{}, &Star{}, &Regular{}} {
		graph := generateValidGraph(t, topology, 20, 1)
		if err := graph.EclipseNodes(victims, attackers); err != nil {
			t.Fatal(err)
		}
		requireSimpleConnectedGraph(t, fmt.Sprintf("%T after EclipseNodes", topology), graph)

		adjacencyLists := graph.BuildAdjacencyLists()
		for _, victim := range victims.Nodes {
			if actual := adjacencyLists[victim]; !slices.Equal(actual, attackers) {
				t.Errorf("%T: neighbors of %s = %v, expected %v", topology, victim, actual, attackers)
			}
		}

		graph.Edges = slices.DeleteFunc(graph.Edges, func(edge Edge) bool { return victims.Contains(edge.A) || victims.Contains(edge.B) })
		if actual := units.SelectNodes(graph.FindUnreachableNodes()...); !reflect.DeepEqual(actual, victims) {
			t.Errorf("%T: unreachable nodes without the victims' edges = %s, expected %s", topology, actual, victims)
		}
	}
}
