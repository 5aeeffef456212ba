package topologies

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/testenv"
)

// pathGML and pathGraphML describe a path of three nodes whose links have the delays 10 ms and 2.5 ms.
const (
	pathGML = `Creator "igraph" # a comment
graph
[
  directed 0
  node [ id 7 label "A ] &amp; B" graphics [ id 99 x 1 ] ]
  node [ id 8 ] node [ id 9 ]
  edge [ source 7 target 8 latency "10 ms" ]
  edge [ source 8 target 9 delay 2.5 ]
]`
	pathGraphML = `<?xml version="1.0" encoding="UTF-16"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="edge" attr.name="Latency"><default>2.5</default></key>
<graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/>
<edge source="a" target="b"><data key="d0">10</data></edge><edge source="b" target="c"/>
</graph></graphml>`
	// pathLinks is the result of formatLinks for that path.
	pathLinks = "0-1 10ms;1-2 2.5ms;"
)

// errorCase is the content of a file and a substring of the error that it must cause.
type errorCase struct {
	text          string
	expectedError string
}

func parseMapText(text string) (*Map, error) { return ParseMap("input", text) }

func requireMap(t *testing.T, text string) *Map {
	t.Helper()
	m, err := parseMapText(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return m
}

// formatGML returns a graph of two nodes, whose one edge is on line 2. nodeAttributes belongs to the first node.
func formatGML(graphAttributes, nodeAttributes, edgeAttributes string) string {
	return "graph [ node [ id 0 " + nodeAttributes + " ] node [ id 1 ]\nedge [ source 0 target 1 " + edgeAttributes + " ] " +
		graphAttributes + " ]"
}

// formatLinks returns the endpoints and the delay of each link, or the error of ParseDelays.
func formatLinks(m *Map, unitSymbol string) (text string) {
	delays, err := m.ParseDelays(unitSymbol)
	if err != nil {
		return err.Error()
	}
	for i, link := range m.Links {
		text += fmt.Sprintf("%d-%d %s;", link.A, link.B, delays[i])
	}
	return text
}

// assertErrorContains fails the test unless err, which the input text caused, contains expected.
func assertErrorContains(t *testing.T, text string, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("%.200q: error = %v, expected it to contain %q", text, err, expected)
	}
}

func TestReadMapParsesSamePathFromEveryFormatVariant(t *testing.T) {
	for _, text := range []string{
		pathGML,
		pathGraphML,
		strings.ReplaceAll(pathGML, "\n", "\r"),
		strings.ReplaceAll(pathGML, " ", "\u00a0"),
		"0 1 10\n1 2 2.5\n",
		"\ufeff0\t1\t10\r\n\r\n1\t2\t2.5\r\n",
		"# a comment\n  n0   n1  10 ms\n  n1   n2  2500 us",
		"Links of the lab\n\nSource;Target;Latency (ms)\nx;y;10\ny;z;2,5\n;;\n",
		"delay,to,from,\n10,\"Paris, TX\",Rome,\n0.0025s,Oslo,\"Paris, TX\",\n",
		"0 1 {'weight': 3, 'latency': 10}\n1 2 {'delay': '2.5 ms', 'x': 1}\n",
		"node1 node2 10\nnode2 node3 2.5\n",
		"0 1 10 # the trunk\n1\t2 2.5\n",
		"0.000e+00 1.000e+00 1.000e+01\n1 2.0 2.5\n",
		"0 1 {'latency': np.float64(10.0)}\n1 2 {'latency_us': 2500}\n",
		"City A\tCity B\tDelay (s)\nRome\tOslo\t0,01\nOslo\tNew York\t0,0025\n",
		"graph [ node [ id 0 lat NaN lon NaN ] node [ id 1 ] node [ id 2 ] " +
			"edge [ source 0 target 1 latencyms 10 ] edge [ source 1 target 2 latency_s 0.0025 ] ]",
		strings.NewReplacer(`"Latency"`, `"Delay [µs]"`, ">2.5<", ">2500<", ">10<", "><![CDATA[10000]]><").Replace(pathGraphML),
		"\r\nFrom To Latency\r\n---- -- -------\r\n   0  1      10\r\n   1  2     2,5\r\n",
		"0 1 {'latency': 10}\r1 2 {'latency': 2.5}\r",
		"My network\nu v latency\n10 20 10\n20 100 2.5\n",
		"from;to;delay_us\na;b;10.000,0\nb;c;2.500,0\n",
		"from,to,delay_us\na,b,\"10,000.0\"\nb,c,\"2,500\"\n",
		"from,to,delay\n-,-,[s]\na,b,0.01\nfrom,to,delay\nb,c,0.0025\n",
		"# source target latency (us)\n0 1 10000\n1 2 2500\n",
		"| **from** | **to** | **delay** |\n|---|---|---|\n| a | b | 10 |\n| b | c | 2.5 |\n",
		"Cables\na,b,10\nb,c,2.5\n",
		"NODES 30\nlabel x y\n" + strings.Repeat("a 1.0 2.0\n", 30) + "\nEDGES 2\nlabel src dest delay\ne0 0 1 10\ne1 1 2 2.5\n",
	} {
		m, err := ReadMap(testenv.WriteTempFile(t, "input", text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}

		// Some variants state their unit, and others require it.
		if formatLinks(m, "") != pathLinks && formatLinks(m, "ms") != pathLinks {
			t.Errorf("%q: links = %s, expected %s", text, formatLinks(m, "ms"), pathLinks)
		}
		if len(m.Sites) != 3 {
			t.Errorf("%q: site count = %d, expected 3", text, len(m.Sites))
		}
	}
}

func TestParseMapReadsYEdNodeLabels(t *testing.T) {
	m, err := parseMapText(`<graphml xmlns:y="y"><key for="node" id="d6" yfiles.type="nodegraphics"/><graph><node id="n0"><data key="d6">
		<y:ShapeNode><y:NodeLabel>Rome<y:LabelModel> </y:LabelModel></y:NodeLabel></y:ShapeNode></data></node></graph></graphml>`)
	if err != nil {
		t.Fatal(err)
	}
	if actual := m.Sites[0].Name; actual != "Rome" {
		t.Errorf("site name = %q, expected Rome", actual)
	}
}

func TestReadMapDecompressesEveryFormat(t *testing.T) {
	for _, text := range []string{pathGML, pathGraphML, "0 1 10\n1 2 2.5\n"} {
		m, err := ReadMap(testenv.WriteTempFile(t, "input.gz", testenv.CompressGzip(text)))
		if err != nil {
			t.Fatal(err)
		}
		if actual := formatLinks(m, "ms"); actual != pathLinks {
			t.Errorf("%q: links = %s, expected %s", text, actual, pathLinks)
		}
	}
}

func TestParseMapDecodesDeclaredGraphMLEncoding(t *testing.T) {
	m := requireMap(t, `<?xml version="1.0" encoding="ISO-8859-1"?><graphml><graph><node id="Malm`+"\xf6"+`"/></graph></graphml>`)
	if actual := m.Sites[0].Name; actual != "Malmö" {
		t.Errorf("site name = %q, expected Malmö", actual)
	}
}

func TestParseMapReadsDirectionOfEachLink(t *testing.T) {
	formatGraphML := func(edgeDefault, edgeAttribute string) string {
		return `<graphml><graph edgedefault="` + edgeDefault + `"><node id="a"/><edge source="a" target="a" ` + edgeAttribute +
			`/></graph></graphml>`
	}
	for text, expected := range map[string]bool{
		"a b 10\nb a 30\n":                             true,
		formatGraphML("undirected", ""):                false,
		formatGraphML("undirected", `directed="true"`): true,
		formatGraphML("directed", ""):                  true,
		formatGraphML("directed", `directed="false"`):  false,
		formatGML("", "", ""):                          false,
		formatGML("directed 1", "", ""):                true,
	} {
		if actual := requireMap(t, text).Links[0].IsDirected; actual != expected {
			t.Errorf("%q: IsDirected = %t, expected %t", text, actual, expected)
		}
	}
}

func TestParseMapReportsUnusedProperties(t *testing.T) {
	for text, expected := range map[string]LinkProperties{
		pathGML:                                            {},
		pathGraphML:                                        {},
		"0 1\n":                                            {},
		"id,source,target,label\n7,0,1,2\n":                {},
		"source,target,weight\n0,1,5\n":                    {Weight: "weight"},
		"# u v weight\n0 1 5\n":                            {Weight: "weight"},
		"u v hops\n0 1 5\n":                                {Weight: "hops"},
		"0 1 {'cost': 5}\n":                                {Weight: "cost"},
		"# customers and peers\n7|8|-1\n8|9|0\n":           {Weight: "column 3"},
		formatGML("", "", "value 3"):                       {Weight: "value"},
		"from,to,Capacity (Mbit),loss\na,b,100,0.0\n":      {Bandwidth: "capacity_mbit"},
		formatGML("", "", "qos [ bw 10 ]"):                 {Bandwidth: "bw"},
		formatGML("", `tc "netem loss 1% rate 5mbit"`, ""): {Bandwidth: "tc", Loss: "tc"},
		"0 1 {'jitter': '2 ms', 'packet_loss': 1e-3}\n":    {Jitter: "jitter", Loss: "packet_loss"},
	} {
		m := requireMap(t, text)
		if m.Properties != expected {
			t.Errorf("%q: Properties = %+v, expected %+v", text, m.Properties, expected)
		}
		if expected.Weight != "" && m.HasDelays {
			t.Errorf("%q: HasDelays = true, expected a weight not to be a delay", text)
		}
	}
}

func TestParseMapDropsAllCoordinatesIfSomeAreNotDegrees(t *testing.T) {
	m := requireMap(t, "graph [ node [ id 0 lat 10 lon 20 ]\nnode [ id 1 lat 400 lon 30 ] ]")
	assertErrorContains(t, "planar coordinates", m.CoordinatesError, `line 2: the latitude "400"`)
	if m.Sites[0].Coordinates != nil {
		t.Errorf("coordinates of site 0 = %v, expected nil", m.Sites[0].Coordinates)
	}
}

func TestFileTopologyRejectsDisconnectedGraph(t *testing.T) {
	const text = "a b\nb c\nd e\n"
	_, err := (&File{Path: config.Path(testenv.WriteTempFile(t, "input", text))}).Graph(0, 1)
	assertErrorContains(t, text, err, `no path joins n3 ("d"), n4 ("e")`)
}

func TestReadersNameUnsupportedFormat(t *testing.T) {
	for _, testCase := range []errorCase{
		{text: "digraph net {\n  graph [rankdir=LR];\n  a -> b;\n}\n", expectedError: "(DOT) is not supported"},
		{text: "// cables\nstrict graph {a -- b}\n", expectedError: "(DOT) is not supported"},
		{text: `{"nodes": [{"id": 1}], "links": []}`, expectedError: "node-link JSON) is not supported"},
		{text: "Lyon,+FR12 Bern,+CH7 3\n", expectedError: "(Rocketfuel) is not supported"},
		{text: "12 @Lyon,+FR + (1) -> <7> =r1.example r0\n", expectedError: "(Rocketfuel) is not supported"},
		{text: "1 Rome\n2 Oslo\n#\n1 2\n", expectedError: "(TGF"},
		{text: "*Vertices 2\n*Edges\n1 2\n", expectedError: "(Pajek)"},
		{text: "<!DOCTYPE html>\n<html lang=en>", expectedError: "(HTML)"},
		{text: "nodedef>name\na\n", expectedError: "(GDF)"},
		{text: "c cables\np sp 2 1\na 1 2 5\n", expectedError: "(DIMACS)"},
		{text: "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 5\n", expectedError: "(Matrix Market)"},
		{text: "Topology: ( 2 Nodes, 1 Edges )\n", expectedError: "(BRITE)"},
		{text: "PK\x03\x04\x14\x00[Content_Types].xml", expectedError: "xlsx"},
	} {
		path := testenv.WriteTempFile(t, "input", testCase.text)
		_, err := ReadMap(path)
		assertErrorContains(t, testCase.text, err, testCase.expectedError)
		_, err = ReadMatrix(path)
		assertErrorContains(t, testCase.text, err, testCase.expectedError)
	}
}

func TestParseMapErrorNamesCause(t *testing.T) {
	for _, testCase := range []errorCase{
		// Edge lists, and unsupported formats
		{text: "", expectedError: "contains no nodes"},
		{text: "dest,delay_ms\nRome,5\nOslo,7\n", expectedError: "line 1: the header lacks a source or a target column"},
		{text: "3 2\n0\t40\t70\n1\t55\t10\n2\t90\t35\n0\t1\t62\n1\t2\t43\n", expectedError: "(Inet"},
		{text: "0,1,5\nsource,target,delay\n1,2,5\n", expectedError: "line 1: has an edge above the header on line 2"},
		{text: "site,a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", expectedError: "is a matrix, not an edge list"},
		{text: "site,share,bandwidth,a,b,c\na,1,9,0,1,2\nb,1,9,1,0,3\nc,1,9,2,3,0\n", expectedError: "is a matrix, not an edge list"},
		{text: "0 4 5 6\n4 0 7 8\n5 7 0 9\n6 8 9 0\n", expectedError: "a matrix needs the latency kind matrix"},
		{text: "id,a,b,km\n0,0,1,5\n1,1,2,5\n", expectedError: "name the columns source and target"},
		{text: "a,b,5\nb,c,slow\nc,d,7\n", expectedError: `line 2: "slow" is not a delay`},
		{text: "a,b\nfrom,to\nb,c\n", expectedError: "line 1: has an edge above the header"},
		{text: "from,to,delay,Delay\na,b,1,2\n", expectedError: "a second column of delays"},
		{text: "from,to,delay_ms\n,,us\na,b,1\n", expectedError: "line 2: states the unit us, but the header states ms"},
		{text: "from,to,delay\na,b,10,5\n", expectedError: "line 2: the row has 4 cells"},
		{text: "a -> b\nb -> c\n", expectedError: `line 1: "b" is not a delay`},
		{text: "0 1 2 3\n1 0 2\n2 0 1\n3 0\n", expectedError: "An adjacency list is not supported"},
		{text: "4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", expectedError: "line 1: may be the node count"},
		{text: "Rome,Oslo\noslo,Rome\n", expectedError: `line 2: "oslo" and "Oslo" may be one node`},
		{text: "0\t1\n1\t2\n2\t0 10\n", expectedError: `line 3: "0 10" is one cell`},
		{text: "<gexf><graph><nodes><node id='0'/></nodes></graph></gexf>", expectedError: "<gexf>) is not supported"},
		{text: "0 1\n1 {'latency': 5}\n", expectedError: "line 2: an edge needs two nodes"},
		{text: "0,1,2\n0,1,50\n1,2,9\n2,3,9\n", expectedError: "may be the column indexes"},
		{text: "0 1\n2\n", expectedError: "line 2: an edge needs two nodes"},

		// GML
		{text: pathGML[:len(pathGML)-1], expectedError: `line 3: the list "graph" is never closed`},
		{text: pathGML + pathGML, expectedError: "a second graph"},
		{text: "graph [ node [ id 1 ]\nnode [ id 1 ] ]", expectedError: `line 2: the id "1" duplicates`},
		{
			text:          "graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]",
			expectedError: `line 2: an edge needs a source and a target, and no node has the id "2"`,
		},
		{text: "graph [ node [ id 0 label New York lat 40 ] ]", expectedError: `expected a key, found "40"`},
		{text: "graph [ node [ id ] ]", expectedError: `"id" has no value`},
		{text: "graph [ " + strings.Repeat("a [ ", 200), expectedError: "deeper than the limit"},

		// GraphML
		{text: pathGraphML[:len(pathGraphML)-12], expectedError: "line 6"},
		{text: "<graphml><graph><node id='a'><graph/></node></graph>", expectedError: "nested graph"},
	} {
		_, err := parseMapText(testCase.text)
		assertErrorContains(t, testCase.text, err, testCase.expectedError)
	}
}

func readTopologyZooMap(t *testing.T, fileName string) *Map {
	t.Helper()
	m, err := ReadMap(testenv.RequireSharedFile(t, "data/topology/"+fileName))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func buildEdgeSet(m *Map) map[Edge]bool {
	edgeSet := map[Edge]bool{}
	for _, edge := range m.buildGraph().Edges {
		edgeSet[edge] = true
	}
	return edgeSet
}

func TestReadMapGivesSameTopologyZooNetworkInEveryFormat(t *testing.T) {
	for _, testCase := range []struct {
		network           string
		expectedSiteCount int
		expectedEdgeCount int
		otherFormats      []string
	}{
		{network: "Abilene", expectedSiteCount: 11, expectedEdgeCount: 14, otherFormats: []string{"graphml"}},
		{network: "Cogentco", expectedSiteCount: 197, expectedEdgeCount: 243, otherFormats: []string{"graphml", "edgelist"}},
	} {
		gmlMap := readTopologyZooMap(t, testCase.network+".gml")
		gmlEdges := buildEdgeSet(gmlMap)
		if len(gmlMap.Sites) != testCase.expectedSiteCount || len(gmlEdges) != testCase.expectedEdgeCount {
			t.Errorf("%s.gml: %d sites and %d edges, expected %d and %d",
				testCase.network, len(gmlMap.Sites), len(gmlEdges), testCase.expectedSiteCount, testCase.expectedEdgeCount)
		}

		for _, format := range testCase.otherFormats {
			fileName := testCase.network + "." + format
			m := readTopologyZooMap(t, fileName)
			if actual := buildEdgeSet(m); !maps.Equal(actual, gmlEdges) {
				t.Errorf("%s: edges = %v, expected those of the GML file, %v", fileName, actual, gmlEdges)
			}
			// An edge list has no site names or coordinates.
			if format == "graphml" && !reflect.DeepEqual(m.Sites, gmlMap.Sites) {
				t.Errorf("%s: sites = %v, expected those of the GML file, %v", fileName, m.Sites, gmlMap.Sites)
			}
		}
	}
}
