package cli_test

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/trace"
)

// enterDirectoryWithSiteFiles calls [enterDirectoryWithFiles] with a matrix, two graphs and scenarios that use them.
func enterDirectoryWithSiteFiles(t *testing.T) {
	t.Helper()
	enterDirectoryWithFiles(t, map[string]string{
		"pings.csv":   ",Quito,Perth,Oslo\nQuito,0,300,200\nPerth,300,0,280\nOslo,200,280,0\n",
		"regions.csv": "region,node_share,East,West\nEast,0.8,5,60\nWest,0.2,60,7\n",
		"edges.csv":   "source,target,latency\nAsh,Birch,20\nBirch,Cedar,35\n",
		"cables.gml": `graph [ node [ id 0 label "Lima" latitude -12.046374 longitude -77.042793 share 3 ]
			node [ id 1 label "Suva" latitude -18.1 longitude 178.4 share 1 ] node [ id 2 label "Buoy" ]
			edge [ source 0 target 1 latency "60 ms" ] edge [ source 1 target 2 latency "5 ms" ] ]`,
		"matrix.yaml": "{duration: 1h, nodes: 5, network: {latency: {kind: matrix, path: pings.csv, sites: [oslo, quito]}}}",
		"graph.yaml":  "{duration: 1h, network: {topology: {kind: file, path: cables.gml}}}",
		"world.yaml":  "{duration: 1h, nodes: 12, network: {topology: {kind: ring}, latency: {kind: links, map: world}}}",
	})
}

func TestSitesListsMapsAndMatrices(t *testing.T) {
	enterDirectoryWithSiteFiles(t)
	requireCommand(t, exitPassed, `\nFrankfurt +50\.1 +8\.7 +\d+\.\d%\n`, "sites", "World")
	requireCommand(t, exitPassed, `site\nQuito\nPerth\nOslo\n$`, "sites", "pings.csv")
	requireCommand(t, exitPassed, `\nEast +80\.0%\nWest +20\.0%\n$`, "sites", "regions.csv")
	requireCommand(t, exitPassed, `site\nAsh\nBirch\nCedar\n$`, "sites", "edges.csv")
	requireCommand(t, exitPassed, `\nLima +-12\.046374 +-77\.042793 +75\.0%\nSuva +-18\.1 +178\.4 +25\.0%\nBuoy +0\.0%\n$`,
		"sites", "cables.gml")
	requireCommand(t, exitPassed, `"name": "Buoy",\s+"latitude": null,\s+"longitude": null,\s+"share": 0\s+}`,
		"sites", "cables.gml", "--json")
}

func TestSitesListsScenarioWithoutUnitOrRoundTrip(t *testing.T) {
	enterDirectoryWithSiteFiles(t)
	requireCommand(t, exitPassed, `\nQuito +n1, n3\nPerth\nOslo +n0, n2, n4\n$`, "sites", "matrix.yaml")
	requireCommand(t, exitPassed, `"share": null,\s+"nodes": \[\]`, "sites", "matrix.yaml", "--json")
	requireCommand(t, exitPassed, `\nSuva .* n1\n`, "sites", "graph.yaml")
}

func TestSitesNamesCauseOfRejection(t *testing.T) {
	enterDirectoryWithSiteFiles(t)
	writeFile(t, "square.txt", []byte("1 2 9\n2 3 9\n3 4 2\n"))
	writeFile(t, "empty.txt", nil)
	writeFile(t, "graph.json", []byte(`{"nodes": [{"id": 0}], "edges": []}`))

	requireCommand(t, exitBadInput, "--as graph or --as matrix", "sites", "square.txt")
	requireCommand(t, exitPassed, `site\n1\n2\n3\n4\n$`, "sites", "square.txt", "--as", "graph")
	requireCommand(t, exitBadInput, "choose graph, matrix or scenario", "sites", "square.txt", "--as", "table")
	requireCommand(t, exitBadInput, "as a graph: .*\nas a matrix: ", "sites", "empty.txt")
	requireCommand(t, exitBadInput, "bundled map .world", "sites", "asia")
	requireCommand(t, exitBadInput, "node-link JSON. is not supported", "sites", "graph.json")
	requireCommand(t, exitBadInput, "has no sites", "sites", "wave")
	requireCommand(t, exitBadInput, "apply to a scenario", "sites", "world", "--seed", "2")
	requireCommand(t, exitBadInput, "noodes: unknown key", "sites", "world.yaml", "--set", "noodes=2")
	for _, command := range []string{"sites", "validate"} {
		requireCommand(t, exitBadInput, "network.latency.sites.0: no site is named.*`wavetank sites",
			command, "world.yaml", "--set", "network.latency.sites=[Atlantis]")
	}
}

// readSiteByNode returns the contents of the sites table of a run.
func readSiteByNode(t *testing.T, runDirectory string) map[string]string {
	t.Helper()
	siteByNode := map[string]string{}
	err := trace.ForEachRow(runDirectory, func(row *trace.NodeSite) { siteByNode[row.Node.String()] = row.Site })
	if err != nil {
		t.Fatal(err)
	}
	return siteByNode
}

func TestSitesTableMatchesListingAndDelays(t *testing.T) {
	enterDirectoryWithSiteFiles(t)
	runDirectory := createRun(t, exitPassed, "world.yaml", "seed=5", "trace.messages=true")
	siteByNode := readSiteByNode(t, runDirectory)

	var listing struct {
		Sites []struct {
			Name  string   `json:"name"`
			Nodes []string `json:"nodes"`
		} `json:"sites"`
	}
	output := requireCommand(t, exitPassed, anyOutput, "sites", runDirectory, "--json")
	if err := json.Unmarshal([]byte(output), &listing); err != nil {
		t.Fatal(err)
	}
	listedSiteByNode := map[string]string{}
	for _, site := range listing.Sites {
		for _, node := range site.Nodes {
			listedSiteByNode[node] = site.Name
		}
	}
	if len(siteByNode) != 12 || !maps.Equal(siteByNode, listedSiteByNode) {
		t.Fatalf("the table has %v and the listing %v, expected the same 12 nodes", siteByNode, listedSiteByNode)
	}

	// A run that names those sites has the same delays only if the first run used them.
	sitesOverride := "network.latency.sites=["
	for node := range len(siteByNode) {
		sitesOverride += siteByNode[fmt.Sprint("n", node)] + ","
	}
	pinnedDirectory := createRun(t, exitPassed, "world.yaml", "seed=5", "trace.messages=true", sitesOverride+"]")
	messages := readFile(t, trace.TablePath(runDirectory, "messages"))
	if len(messages) == 0 || !slices.Equal(messages, readFile(t, trace.TablePath(pinnedDirectory, "messages"))) {
		t.Errorf("the run with %s] has other messages, or there are none", sitesOverride)
	}
}

func TestSitesTableIsCoveredByChecksums(t *testing.T) {
	enterDirectoryWithSiteFiles(t)
	runDirectory := createRun(t, exitPassed, "graph.yaml")
	const expectedTable = `{"node":"n0","site":"Lima","latitude":-12.046374,"longitude":-77.042793}
{"node":"n1","site":"Suva","latitude":-18.1,"longitude":178.4}
{"node":"n2","site":"Buoy","latitude":null,"longitude":null}
`
	if actual := readFile(t, filepath.Join(runDirectory, "sites.jsonl")); string(actual) != expectedTable {
		t.Errorf("sites.jsonl:\n%s\nexpected:\n%s", actual, expectedTable)
	}

	editedDirectory := copyRunWithEdit(t, runDirectory, "sites.jsonl", "Suva", "Apia")
	requireCommand(t, exitPassed, "edited or damaged after its run, in sites.jsonl", "check", editedDirectory)
}
