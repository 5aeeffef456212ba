package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestLatencyDefaultsToLinksForGraphWithCoordinates(t *testing.T) {
	writeGraph := func(firstNodeKeys, secondNodeKeys string) string {
		graph := "graph [ node [ id 0 " + firstNodeKeys + " ] node [ id 1 " + secondNodeKeys + " ] edge [ source 0 target 1 ] ]"
		return "network.topology={kind: file, path: " + testenv.WriteTempFile(t, "g.gml", graph) + "}"
	}
	const bundledMap = "network.topology={kind: map, name: usa}"

	testCases := []struct {
		overrides    []string
		expectedKind string
	}{
		{overrides: []string{bundledMap}, expectedKind: "links"},
		{overrides: []string{writeGraph("latitude 0 longitude 0", "latitude 0 longitude 9")}, expectedKind: "links"},
		{overrides: []string{writeGraph("", "")}, expectedKind: "lognormal"},
		{overrides: []string{"network.topology={kind: ring}"}, expectedKind: "lognormal"},
		{overrides: []string{bundledMap, "network.latency={kind: lognormal}"}, expectedKind: "lognormal"},
		{overrides: []string{bundledMap, "network.latency.median=1s"}, expectedKind: "lognormal"},
	}
	for _, testCase := range testCases {
		s := mustResolve(t, "duration: 1h", testCase.overrides...)
		if actual := s.Network.Latency.Kind; actual != testCase.expectedKind {
			t.Errorf("%q: latency kind = %s, expected %s", testCase.overrides, actual, testCase.expectedKind)
		}
		if stored := encodeScenario(t, s); !strings.Contains(stored, "kind: "+testCase.expectedKind) {
			t.Errorf("%q: the stored scenario lacks the kind %s:\n%s", testCase.overrides, testCase.expectedKind, stored)
		}
	}

	assertRejected(t, "has no coordinates for", "duration: 1h", writeGraph("latitude 0 longitude 0", ""))
}

func TestIgnoredFileDataRequiresReplacingKey(t *testing.T) {
	const (
		topology = "network.topology={kind: file, path: %s}"
		matrix   = "network.latency={kind: matrix, path: %s, unit: ms, round_trip: false}"
		latency  = "network.latency={kind: constant}"
	)
	for _, testCase := range []struct{ fileText, overrideFormat, replacement string }{
		{"from,to,cost\na,b,4\n", topology, latency},
		{"# provider, customer and relationship\n7|8|-1\n8|9|0\n", topology, latency},
		{`graph [ node [ id 0 qdisc "netem delay 8ms" ] node [ id 1 ] edge [ source 0 target 1 ] ]`, topology, latency},
		{"graph [ node [ id 0 lat 0 lon 0 ] node [ id 1 lat 0 lon 9 ] edge [ source 0 target 1 weight 4 ] ]", topology, latency},
		{"site,uplink_mbps,a,b\na,10,1,9\nb,20,9,1\n", matrix, "network.uplink=unlimited"},
	} {
		override := fmt.Sprintf(testCase.overrideFormat, testenv.WriteTempFile(t, "input", testCase.fileText))
		key, _, _ := strings.Cut(testCase.replacement, "=")
		assertRejected(t, key+": is required", "duration: 1h", override)

		if notes := mustResolve(t, "duration: 1h", override, testCase.replacement).Notes(); len(notes) != 1 {
			t.Errorf("%q: notes = %q, expected 1", testCase.fileText, notes)
		}
	}
}

func TestPlanarCoordinatesAreRejectedOnlyIfDelaysNeedThem(t *testing.T) {
	const graph = "graph [ node [ id 0 lat 640 lon 80 ] node [ id 1 lat 20 lon 30 ] edge [ source 0 target 1 ] ]"
	override := "network.topology={kind: file, path: " + testenv.WriteTempFile(t, "g.gml", graph) + "}"
	assertRejected(t, "are not degrees", "duration: 1h", override)
	assertRejected(t, "are not degrees", "duration: 1h", override, "network.latency={kind: geometric}")
	mustResolve(t, "duration: 1h", override, "network.latency={kind: constant}")
}

func TestNodeRatesComeFromFile(t *testing.T) {
	const shadowGraph = `graph [ node [ id 0 host_bandwidth_up "10 Mbit" host_bandwidth_down "1 Gbit" ]
  node [ id 1 host_bandwidth_up "20 Mbit" host_bandwidth_down "2 Gbit" ] edge [ source 0 target 1 latency "5 ms" ] ]`
	const graphNetwork = "topology: {kind: file, path: input}, latency: {kind: links}"
	const matrixNetwork = "latency: {kind: matrix, path: input, unit: ms, round_trip: false, sites: [a, b]}"
	for _, c := range []struct{ text, network, expected string }{
		{shadowGraph, graphNetwork, "10Mbit 1Gbit 20Mbit 2Gbit"},
		{"site,download_bps,Upload (Mbps),a,b\na,1000000000,10,1,9\nb,2000000000,20,9,1\n", matrixNetwork, "10Mbit 1Gbit 20Mbit 2Gbit"},
		{"site,download_bps,upload_MBps,a,b\na,1,10,1,9\nb,2,20,9,1\n", matrixNetwork, `"10MBps" is not a rate`},
		{"site,download_bps,upload,a,b\na,1,10,1,9\nb,2,20,9,1\n", matrixNetwork, `"10" is not a rate`},
		{"site,upload_bps,a,b\na,10,1,9\nb,20,9,1\n", matrixNetwork, `network.downlink: is file, but the file has no such rate`},
	} {
		directory := t.TempDir()
		testenv.RequireNoError(t, os.WriteFile(filepath.Join(directory, "input"), []byte(c.text), 0o666))
		text := "{duration: 1d, nodes: 2, network: {uplink: file, downlink: file, " + c.network + "}}"
		source, err := Parse(filepath.Join(directory, "s.yaml"), []byte(text))
		testenv.RequireNoError(t, err)

		s, err := source.Resolve()
		actual := fmt.Sprint(err)
		if err == nil {
			firstUplink, firstDownlink := s.Layout.GetNodeRates(0)
			secondUplink, secondDownlink := s.Layout.GetNodeRates(1)
			actual = fmt.Sprintln(firstUplink, firstDownlink, secondUplink, secondDownlink, s.Notes())
		}
		if !strings.Contains(actual, c.expected) || strings.Contains(actual, "not used") {
			t.Errorf("the file %q gives %q, expected %q", c.text, actual, c.expected)
		}
	}
}
