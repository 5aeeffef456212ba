package netem

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// equatorMapFormat is a GML path of three nodes. The endpoints are on the equator, 18 degrees apart, and
// %s is the coordinates of the middle node. One degree of the equator is 111.195 km.
const equatorMapFormat = `graph [ node [ id 0 lat 0 lon 0 ] node [ id 1 %s ] node [ id 2 lat 0 lon 18 ] ` +
	`edge [ source 0 target 1 ] edge [ source 1 target 2 ] ]`

// unitDistanceModel gives a link 1ms, plus 1ms for each 1,000 km.
var unitDistanceModel = DistanceModel{BaseDelay: ms, DelayPer1000Km: ms}

func writeInputFile(t *testing.T, content string) config.Path {
	t.Helper()
	return config.Path(testenv.WriteTempFile(t, "input", content))
}

// parseGraph returns the topology of a graph file with the given content.
func parseGraph(t *testing.T, content string) *topologies.Graph {
	t.Helper()
	topology := &topologies.File{Path: writeInputFile(t, content)}
	graph, err := topology.Graph(0, 1)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// newEdgelessGraph returns a graph without edges or a map.
func newEdgelessGraph(nodeCount int) *topologies.Graph { return &topologies.Graph{Nodes: nodeCount} }

// computePairwiseDelays returns the base delay of every ordered pair of distinct nodes, by sender and then receiver.
// It makes every node a validator, so that every pair has a link.
func computePairwiseDelays(latency Latency, graph *topologies.Graph) ([]units.Time, error) {
	nodes := units.ListFirstNodes(graph.Nodes)
	layout, err := NewLayout(Config{Latency: config.Choice[Latency]{Value: latency}}, graph, nodes, nil, 1)
	if err != nil {
		return nil, err
	}

	var delays []units.Time
	for _, sender := range nodes {
		for _, receiver := range nodes {
			if sender != receiver {
				delays = append(delays, units.Time(layout.baseDelayMicros[layout.FindLink(sender, receiver)]))
			}
		}
	}
	return delays, nil
}

// requirePairwiseDelays is computePairwiseDelays, and fails the test on an error.
func requirePairwiseDelays(t *testing.T, latency Latency, graph *topologies.Graph) []units.Time {
	t.Helper()
	delays, err := computePairwiseDelays(latency, graph)
	if err != nil {
		t.Fatal(err)
	}
	return delays
}

// baseDelayCase is a latency model and a graph, with either the expected result of computePairwiseDelays
// as fmt prints it, or a substring of the expected error.
type baseDelayCase struct {
	name           string
	latency        Latency
	graph          *topologies.Graph
	expectedDelays string
	expectedError  string
}

func runBaseDelayCases(t *testing.T, testCases []baseDelayCase) {
	t.Helper()
	for _, tc := range testCases {
		t.Run(tc.name, func(t *testing.T) {
			delays, err := computePairwiseDelays(tc.latency, tc.graph)
			if tc.expectedError != "" {
				if err == nil || !strings.Contains(err.Error(), tc.expectedError) {
					t.Errorf("error = %v, expected one that contains %q", err, tc.expectedError)
				}
				return
			}
			if actual := fmt.Sprint(delays); actual != tc.expectedDelays {
				t.Errorf("delays = %s (error %v), expected %s", actual, err, tc.expectedDelays)
			}
		})
	}
}

func TestMatrixLatencyComputesBaseDelays(t *testing.T) {
	// This matrix has no delay between a and c, none from c to b, and none within b or c.
	sparseMatrix := writeInputFile(t, ",a,b,c\na,4,10,0\nb,20,,30\nc,,,\n")
	raggedMatrix := writeInputFile(t, ",a,b,c\na,,1,7\nb,2,,\nMean,2,1,7\n")

	runBaseDelayCases(t, []baseDelayCase{
		{
			name:           "asymmetric delays",
			latency:        &MatrixLatency{Unit: "ms", Path: sparseMatrix},
			graph:          newEdgelessGraph(2),
			expectedDelays: "[10ms 20ms]",
		},
		{
			name:           "round-trip times are halved",
			latency:        &MatrixLatency{Unit: "ms", Path: sparseMatrix, IsRoundTrip: true},
			graph:          newEdgelessGraph(2),
			expectedDelays: "[5ms 10ms]",
		},
		{
			name:          "missing pair is rejected",
			latency:       &MatrixLatency{Unit: "ms", Path: sparseMatrix},
			graph:         newEdgelessGraph(3),
			expectedError: `no delay between "a" and "c"`,
		},
		{
			name:           "missing pair is routed through a third site",
			latency:        &MatrixLatency{Unit: "ms", Path: sparseMatrix, EstimateMissing: true},
			graph:          newEdgelessGraph(3),
			expectedDelays: "[10ms 40ms 20ms 30ms 50ms 30ms]",
		},
		{
			name:           "diagonal is the delay within a site",
			latency:        &MatrixLatency{Unit: "ms", Path: sparseMatrix, Sites: []string{"A"}},
			graph:          newEdgelessGraph(2),
			expectedDelays: "[4ms 4ms]",
		},
		{
			name:           "missing diagonal uses the local delay",
			latency:        &MatrixLatency{Unit: "ms", Path: sparseMatrix, Sites: []string{"b"}, LocalDelay: 7 * ms},
			graph:          newEdgelessGraph(2),
			expectedDelays: "[7ms 7ms]",
		},
		{
			name:          "unit is required",
			latency:       &MatrixLatency{Path: sparseMatrix},
			graph:         newEdgelessGraph(2),
			expectedError: `unit: is required, because the delay "4" on line 2`,
		},
		{
			name:           "unlisted sites need no row or column",
			latency:        &MatrixLatency{Unit: "s", Path: raggedMatrix, Sites: []string{"a", "b"}},
			graph:          newEdgelessGraph(2),
			expectedDelays: "[1s 2s]",
		},
		{
			name:          "row without a column is rejected if all sites are used",
			latency:       &MatrixLatency{Unit: "s", Path: raggedMatrix},
			graph:         newEdgelessGraph(2),
			expectedError: `line 4: the row "Mean" is a summary`,
		},
		{
			name:          "listed site without a row is rejected",
			latency:       &MatrixLatency{Unit: "s", Path: writeInputFile(t, ",a,b\na,0,1\n"), Sites: []string{"a", "b"}},
			graph:         newEdgelessGraph(2),
			expectedError: `the column "b" has no row`,
		},
		{
			name:          "unknown site is rejected",
			latency:       &MatrixLatency{Unit: "ms", Path: sparseMatrix, Sites: []string{"d"}},
			graph:         newEdgelessGraph(2),
			expectedError: `no site is named "d"`,
		},
		{
			name:          "missing pair without a third site is rejected",
			latency:       &MatrixLatency{Unit: "ms", Path: writeInputFile(t, ",a,b\na,1,0\nb,0,1\n"), EstimateMissing: true},
			graph:         newEdgelessGraph(2),
			expectedError: "no third site",
		},
	})
}

func TestLinksLatencyComputesBaseDelays(t *testing.T) {
	const directedMap = `graph [ directed 1 node [ id 0 ] node [ id 1 ] node [ id 2 ] edge [ source 0 target 1 latency "1 ms" ]
		edge [ source 1 target 0 latency "2 ms" ] edge [ source 1 target 2 latency "4 ms" ] ]`
	disconnectedMap := writeInputFile(t, `graph [ node [ id 0 lat 0 lon 0 ] node [ id 1 lat 0 lon 18 ] node [ id 2 ] node [ id 3 ]
		edge [ source 0 target 1 ] edge [ source 2 target 3 ] ]`)

	runBaseDelayCases(t, []baseDelayCase{
		{
			name:           "parallel links use the lowest delay",
			latency:        &LinksLatency{Unit: "ms"},
			graph:          parseGraph(t, "0 1 10\n1 2 5\n1 2 7\n"),
			expectedDelays: "[10ms 15ms 10ms 5ms 15ms 5ms]",
		},
		{
			name:           "direct link overrides a faster path",
			latency:        &LinksLatency{Unit: "ms"},
			graph:          parseGraph(t, "0 1 10\n1 2 5\n0 2 99\n"),
			expectedDelays: "[10ms 99ms 10ms 5ms 99ms 5ms]",
		},
		{
			name:          "zero latency without coordinates is rejected",
			latency:       &LinksLatency{Unit: "ms"},
			graph:         parseGraph(t, "0 1 10\n1 2 0\n"),
			expectedError: `line 2: the link from "1" to "2" has no latency above zero`,
		},
		{
			name:           "omitted direction uses the opposite direction",
			latency:        &LinksLatency{},
			graph:          parseGraph(t, directedMap),
			expectedDelays: "[1ms 5ms 2ms 4ms 6ms 4ms]",
		},
		{
			name:           "self-loop is the delay within a site",
			latency:        &LinksLatency{Unit: "ms", Path: writeInputFile(t, "0 1 10\n0 0 3\n")},
			graph:          newEdgelessGraph(3),
			expectedDelays: "[10ms 3ms 10ms 10ms 3ms 10ms]",
		},
		{
			name:           "complete graph keeps its own delays",
			latency:        &LinksLatency{Unit: "ms", Path: writeInputFile(t, "0 1 10\n1 2 5\n0 2 99\n")},
			graph:          newEdgelessGraph(3),
			expectedDelays: "[10ms 99ms 10ms 5ms 99ms 5ms]",
		},
		{
			name:           "incomplete graph uses shortest paths",
			latency:        &LinksLatency{Unit: "ms", Path: writeInputFile(t, "0 1 10\n1 2 5\n0 2 99\n2 3 1\n")},
			graph:          newEdgelessGraph(3),
			expectedDelays: "[10ms 15ms 10ms 5ms 15ms 5ms]",
		},
		{
			name:    "directed edges of an undirected graph have their own delays",
			latency: &LinksLatency{},
			graph: parseGraph(t, `<graph edgedefault="undirected"><node id="x"/><node id="y"/>
				<edge source="x" target="y" directed="true" delay="3ms"/>
				<edge source="y" target="x" directed="true" delay="8ms"/></graph>`),
			expectedDelays: "[3ms 8ms]",
		},
		{
			name:          "round-trip times require round_trip",
			latency:       &LinksLatency{},
			graph:         parseGraph(t, "from,to,ping_ms\na,b,30\n"),
			expectedError: "round_trip: is required, because the delay on line 2",
		},
		{
			name:          "one-way delays beside round-trip times are not halved",
			latency:       &LinksLatency{IsRoundTrip: new(true)},
			graph:         parseGraph(t, "from,to,delay_ms,ping_ms\na,b,15,30\n"),
			expectedError: "round_trip: would halve the one-way delay that line 2",
		},
		{
			name:           "round-trip times are halved",
			latency:        &LinksLatency{IsRoundTrip: new(true)},
			graph:          parseGraph(t, "from,to,ping_ms\na,b,30\n"),
			expectedDelays: "[15ms 15ms]",
		},
		{
			name:          "weight is not a delay",
			latency:       &LinksLatency{Unit: "ms"},
			graph:         parseGraph(t, "from,to,cost\na,b,30\n"),
			expectedError: `if "cost" is the delay, name it latency`,
		},
		{
			name:           "unused sites need no path or coordinates",
			latency:        &LinksLatency{DistanceModel: unitDistanceModel, Path: disconnectedMap, Sites: []string{"0", "1"}},
			graph:          newEdgelessGraph(2),
			expectedDelays: "[3.001ms 3.001ms]",
		},
		{
			name:          "used site without a path is rejected",
			latency:       &LinksLatency{DistanceModel: unitDistanceModel, Path: disconnectedMap},
			graph:         newEdgelessGraph(3),
			expectedError: `no path joins "0" to "2"`,
		},
		{
			name:          "planar coordinates are rejected for a link without a latency",
			latency:       &LinksLatency{DistanceModel: unitDistanceModel},
			graph:         parseGraph(t, fmt.Sprintf(equatorMapFormat, "lat 200 lon 0")),
			expectedError: `the latitude "200"`,
		},
		{
			name:          "missing map is rejected",
			latency:       &LinksLatency{},
			graph:         newEdgelessGraph(3),
			expectedError: "has no links",
		},
		{
			name:           "link without a latency uses its length",
			latency:        &LinksLatency{DistanceModel: unitDistanceModel},
			graph:          parseGraph(t, fmt.Sprintf(equatorMapFormat, "lat 0 lon 0")),
			expectedDelays: "[1ms 4.001ms 1ms 3.001ms 4.001ms 3.001ms]",
		},
		{
			name:          "site without coordinates is rejected",
			latency:       &LinksLatency{DistanceModel: unitDistanceModel},
			graph:         parseGraph(t, fmt.Sprintf(equatorMapFormat, "")),
			expectedError: `no coordinates for n1 ("1")`,
		},
	})
}

func TestSetMissingDelayUnitSetsOnlyRequiredUnit(t *testing.T) {
	for text, expected := range map[string]string{"0 1 5\n": "ms", "0 1 5us\n": ""} {
		latency := &LinksLatency{}
		Config{Latency: config.Choice[Latency]{Value: latency}}.SetMissingDelayUnit(parseGraph(t, text), 1, "ms")
		if latency.Unit != expected {
			t.Errorf("%q: unit = %q, expected %q", text, latency.Unit, expected)
		}
	}
}

func TestGeometricLatencyComputesBaseDelays(t *testing.T) {
	latency := &GeometricLatency{DistanceModel: unitDistanceModel, EstimateMissing: true}

	runBaseDelayCases(t, []baseDelayCase{
		{
			name:           "site without coordinates is located between its neighbors",
			latency:        latency,
			graph:          parseGraph(t, fmt.Sprintf(equatorMapFormat, "")),
			expectedDelays: "[2ms 3.001ms 2ms 2ms 3.001ms 2ms]",
		},
		{
			name:          "map without coordinates is rejected",
			latency:       latency,
			graph:         parseGraph(t, "0 1\n"),
			expectedError: "has no node with a latitude",
		},
	})
}

// Two uniformly random points on a sphere are, on average, a quarter of its circumference apart.
func TestGeometricLatencySamplesCoordinatesUniformly(t *testing.T) {
	const quarterCircumferenceKm = 10008

	// With this model, a delay in microseconds is the distance in kilometers, plus 1.
	latency := &GeometricLatency{BaseDelay: units.Microsecond, DelayPer1000Km: ms}
	delays := requirePairwiseDelays(t, latency, newEdgelessGraph(200))

	var totalDelay units.Time
	for _, delay := range delays {
		totalDelay += delay
	}
	testenv.AssertNear(t, "mean distance in km", float64(totalDelay)/float64(len(delays)), quarterCircumferenceKm, 150)
}

func TestPlacementAssignsNodesInProportionToShares(t *testing.T) {
	sites := []topologies.Site{{}, {Share: 7}, {}, {Share: 2}, {Share: 1}}
	siteIndexByNode, err := new(Placement).assignSites(100, sites, 1)
	if err != nil {
		t.Fatal(err)
	}

	nodeCounts := make([]int, len(sites))
	for _, siteIndex := range siteIndexByNode {
		nodeCounts[siteIndex]++
	}
	if expected := []int{0, 70, 0, 20, 10}; !slices.Equal(nodeCounts, expected) {
		t.Errorf("node counts by site = %v, expected %v", nodeCounts, expected)
	}
	if slices.IsSorted(siteIndexByNode) {
		t.Errorf("site indexes = %v, expected a shuffled order", siteIndexByNode)
	}
}

func TestRoutingTableMatchesFloydWarshall(t *testing.T) {
	const siteCount = 30
	random := keyed.New(1, "paths").Stream()
	routes := newRoutingTable(siteCount)
	referenceGraph := simple.NewWeightedDirectedGraph(0, math.Inf(1))

	// The first siteCount links form a ring, which connects the graph. The others are random chords.
	for i := range 4 * siteCount {
		from := i % siteCount
		delay := 1 + random.IntN(9)
		skippedSiteCount := random.IntN(siteCount - 1)
		if i < siteCount {
			skippedSiteCount = 0
		}
		to := (from + 1 + skippedSiteCount) % siteCount

		routes.linkDelays[sitePair{from: from, to: to}] = units.Time(delay)
		referenceGraph.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(from), T: simple.Node(to), W: float64(delay)})
	}

	referencePaths, _ := path.FloydWarshall(referenceGraph)
	for from := range siteCount {
		for to := range siteCount {
			actual := routes.findShortestDelay(from, to)
			expected := referencePaths.Weight(int64(from), int64(to))
			if float64(actual) != expected {
				t.Fatalf("shortest delay from %d to %d = %d, expected %v", from, to, actual, expected)
			}
		}
	}
}

func TestBundledAndRealNetworksHavePlausibleDelays(t *testing.T) {
	assertPlausibleDelays := func(t *testing.T, latency Latency, nodeCount int) {
		t.Helper()
		delays := requirePairwiseDelays(t, latency, newEdgelessGraph(nodeCount))
		minDelay, maxDelay := slices.Min(delays), slices.Max(delays)
		if minDelay < 5*units.Microsecond || maxDelay > 5*units.Second {
			t.Errorf("delays range from %s to %s, expected all between 5us and 5s", minDelay, maxDelay)
		}
	}

	for _, name := range []string{"world", "europe", "usa"} {
		t.Run(name, func(t *testing.T) {
			assertPlausibleDelays(t, &LinksLatency{Map: name, DistanceModel: newDefaultDistanceModel()}, 60)
		})
	}
	mapFiles := []string{"Abilene.gml", "Abilene.graphml", "Cogentco.gml", "Cogentco.graphml", "Kdl.gml", "shadow_doc_example.gml"}
	for _, name := range mapFiles {
		t.Run(name, func(t *testing.T) {
			mapPath := config.Path(testenv.RequireSharedFile(t, "data/topology/"+name))
			assertPlausibleDelays(t, &LinksLatency{Path: mapPath, DistanceModel: newDefaultDistanceModel(), EstimateMissing: true}, 100)
		})
	}
	for _, name := range []string{"aws_rtt_ms.csv", "simblock_2019.csv", "wonderproxy_rtt_ms.csv"} {
		t.Run(name, func(t *testing.T) {
			matrixPath := config.Path(testenv.RequireSharedFile(t, "data/latency/"+name))
			assertPlausibleDelays(t, &MatrixLatency{Unit: "ms", Path: matrixPath, EstimateMissing: true}, 300)
		})
	}
}

func TestWorldMapApproximatesMeasuredDelays(t *testing.T) {
	// cities[i] is the site of the world map that corresponds to awsRegions[i].
	cities := []string{
		"Virginia", "San Jose", "Sao Paulo", "London", "Paris",
		"Frankfurt", "Stockholm", "Milan", "Cape Town", "Mumbai",
		"Singapore", "Hong Kong", "Seoul", "Tokyo", "Sydney",
	}
	awsRegions := []string{
		"us-east-1", "us-west-1", "sa-east-1", "eu-west-2", "eu-west-3",
		"eu-central-1", "eu-north-1", "eu-south-1", "af-south-1", "ap-south-1",
		"ap-southeast-1", "ap-east-1", "ap-northeast-2", "ap-northeast-1", "ap-southeast-2",
	}
	graph := newEdgelessGraph(len(cities))
	matrixPath := config.Path(testenv.RequireSharedFile(t, "data/latency/aws_rtt_ms.csv"))
	measured := requirePairwiseDelays(t, &MatrixLatency{Unit: "ms", Path: matrixPath, IsRoundTrip: true, Sites: awsRegions}, graph)
	modeled := requirePairwiseDelays(t, &LinksLatency{Map: "world", DistanceModel: newDefaultDistanceModel(), Sites: cities}, graph)

	relativeErrors := make([]float64, len(measured))
	for i := range measured {
		relativeErrors[i] = math.Abs(float64(modeled[i])/float64(measured[i]) - 1)
	}
	slices.Sort(relativeErrors)
	medianError := relativeErrors[len(relativeErrors)/2]
	maxError := slices.Max(relativeErrors)

	t.Logf("relative error over %d pairs: median %.1f%%, maximum %.1f%%", len(relativeErrors), 100*medianError, 100*maxError)
	if medianError > 0.2 {
		t.Errorf("median relative error = %.1f%%, expected at most 20%%", 100*medianError)
	}
}
