package topologies

import (
	"slices"
	"strconv"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// assertMapValidOrRejected fails the test if ParseMap accepts text and returns a map that violates an invariant.
func assertMapValidOrRejected(t *testing.T, text string) {
	t.Helper()
	m, err := parseMapText(text)
	if err != nil {
		return
	}

	if len(m.Sites) == 0 {
		t.Fatalf("%q: site count = 0, expected at least 1", text)
	}
	if graph := m.buildGraph(); len(graph.FindUnreachableNodes()) == 0 {
		requireSimpleConnectedGraph(t, strconv.Quote(text), graph)
	}
	if coordinates, _ := m.ResolveCoordinates(); coordinates != nil && len(coordinates) != len(m.Sites) {
		t.Errorf("%q: coordinates for %d sites, expected %d", text, len(coordinates), len(m.Sites))
	}
	delays, _ := m.ParseDelays("ms")
	assertDelaysInRange(t, text, delays)
}

func assertDelaysInRange(t *testing.T, text string, delays []units.Time) {
	t.Helper()
	for _, delay := range delays {
		if delay < 0 || delay > units.Day {
			t.Errorf("%q: delay = %s, expected 0 to 1d", text, delay)
		}
	}
}

// assertMatrixValidOrRejected fails the test if Matrix.parseText accepts text, and the matrix is empty or has an invalid delay.
func assertMatrixValidOrRejected(t *testing.T, text string) {
	t.Helper()
	matrix := &Matrix{}
	if err := matrix.parseText(text); err != nil {
		return
	}

	if len(matrix.Sites) == 0 {
		t.Fatalf("%q: site count = 0, expected at least 1", text)
	}
	delays, _ := matrix.ParseDelays("ms")
	assertDelaysInRange(t, text, slices.Concat(delays...))
}

func FuzzParseGML(f *testing.F) {
	f.Add(pathGML)
	f.Add(`graph [ unit "s" node [ id 0 lat 1 lon 2 share 3 tc "netem delay 5ms" ] edge [ source 0 target 0 rtt [ mean 5 ] ] ]`)
	f.Fuzz(assertMapValidOrRejected)
}

func FuzzParseGraphML(f *testing.F) {
	f.Add(pathGraphML)
	f.Add(`<?xml version="1.0" encoding="latin1"?><graph><node id="a"/><edge source="a" target="a" directed="true" delay="5"/></graph>`)
	f.Fuzz(assertMapValidOrRejected)
}

func FuzzParseEdgeList(f *testing.F) {
	f.Add("0 1 10 ms\n1 2 2.5\n")
	f.Add("Title\nfrom;to;delay;loss\n;;ms\nx;y;2,5;1\n")
	f.Add("0 1 {'latency': 5}\n")
	f.Add("# u v rtt (us)\n3 1\n0 1 2\n1 2 3\n2 0 4\n")
	f.Add("NODES 1\nEDGES 1\nsrc dest delay\n0 0 1\n")
	f.Fuzz(assertMapValidOrRejected)
}

func FuzzParseMatrix(f *testing.F) {
	f.Add("1 2\n3 4\n")
	f.Add("site,share,a,b\n,,s,s\na,1,,5 ms\nb,2,n/a,1\n")
	f.Add("Title\n;a;b\na;0;1,5\nb;2;0\n")
	f.Add("a\tb\n0\t1\ta\n1\t0\tb\n")
	f.Add("# RTT (s) a b\na 0 1\nb 1 0\nc 1 1\n")
	f.Fuzz(assertMatrixValidOrRejected)
}

// corruptText replaces one to three random bytes of text with characters that are significant in some format.
func corruptText(random *keyed.Stream, text string) string {
	const replacements = "[]\"<>,; \n\t#0a"
	corrupted := []byte(text)
	for range 1 + random.IntN(3) {
		index := random.IntN(len(corrupted))
		corrupted[index] = replacements[random.IntN(len(replacements))]
	}
	return string(corrupted)
}

func TestParsersReturnValidResultOrErrorForCorruptedFiles(t *testing.T) {
	random := keyed.New(1, "damage").Stream()
	for _, text := range []string{pathGML, pathGraphML, "from,to,delay\n0,1,2\n1,2,3\n", ",a,b\na,0,1\nb,1,0\n", "0 1\n1 0\n"} {
		for range 500 {
			corrupted := corruptText(random, text)
			assertMapValidOrRejected(t, corrupted)
			assertMatrixValidOrRejected(t, corrupted)
		}
	}
}
