package topologies

import (
	"errors"
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/units"
)

func TestMapDelaysUseUnitThatFileStates(t *testing.T) {
	const graphMLFormat = `<graphml>%s<graph><node id="a"/><node id="b"/><edge source="a" target="b" delay="5000"/>%s</graph></graphml>`
	const unitKey = `<key id="d0" for="graph" attr.name="delay_unit">`
	for _, text := range []string{
		"source,target,Latency (sec)\n0,1,0.005\n",
		"u,v,Delay [milliseconds]\n0,1,5\n",
		"from,to,latency/µs\n0,1,5000\n",
		"FROM,TO,LATENCY_US\n0,1,5000\n",
		"from,to,delay in seconds\n0,1,0.005\n",
		"from,to,delay\n,,ns\n0,1,5e6\n",
		"from,to,unit,delay\n0,1,microseconds,5000\n",
		"from,to,rtt_s\n0,1,0.005\n",
		"source target latency (us)\n0 1 5000\n",
		"# source target latency_us\n0 1 5000\n",
		"# delays in seconds\n0 1 5000 µs\n",
		"0 1 {'latency_usec': 5000}\n",
		formatGML("", "", "latencyus 5000"),
		formatGML("", "", "delay_sec 0.005 rtt 9"),
		formatGML(`delay_unit "us" units "km"`, "", "delay 5000"),
		formatGML(`delay_unit "s"`, "", `delay "5 ms"`),
		fmt.Sprintf(graphMLFormat, unitKey+"</key>", `<data key="d0">us</data>`),
		fmt.Sprintf(graphMLFormat, unitKey+"<default>us</default></key>", ""),
	} {
		if actual := formatLinks(requireMap(t, text), ""); actual != "0-1 5ms;" {
			t.Errorf("%q: links = %s, expected 0-1 5ms;", text, actual)
		}
	}
}

func TestMatrixDelaysUseUnitThatFileStates(t *testing.T) {
	const expected = 5 * units.Millisecond
	for _, text := range []string{
		"latency_us,a,b\na,0,5000\nb,5000,0\n",
		"Mean RTT (s);a;b\na;0;0,005\nb;0,005;0\n",
		"RTT (s) a b\na 0 0.005\nb 0.005 0\n",
		"Round-trip time [ns],a,b\na,,5e6\nb,5 ms,\n",
		"from/to (us),a,b\na,0,5000\nb,5000,0\n",
		"site,a,b\n,us,s\na,0,0.005\nb,5000,0\n",
		"a,b\nus,us\n0,5000\n5000,0\n",
	} {
		delays, err := readMatrixDelays(t, text, "")
		if err != nil || delays[0][1] != expected || delays[1][0] != expected {
			t.Errorf("%q: delays = %v (error %v), expected %s in both directions", text, delays, err, expected)
		}
	}
}

func TestUnitlessDelaysRequireUnitRegardlessOfTitle(t *testing.T) {
	for _, text := range []string{
		"0 1 5\n",
		"# latencies in ms\n0 1 5\n",
		"Delays in microseconds\nfrom,to,delay\n0,1,5\n",
		formatGML("", "", `latency "5"`),
		formatGML(`LatencyUnits "ticks"`, "", "latency 5"),
	} {
		m := requireMap(t, text)
		if _, err := m.ParseDelays(""); !errors.Is(err, ErrMissingUnit) {
			t.Errorf("%q: error = %v, expected ErrMissingUnit", text, err)
		}
		for _, unitSymbol := range []string{"s", "ms", "us"} {
			if actual, expected := formatLinks(m, unitSymbol), "0-1 5"+unitSymbol+";"; actual != expected {
				t.Errorf("%q: links = %s, expected %s", text, actual, expected)
			}
		}
	}

	for _, text := range []string{
		"0 0.2\n0.2 0\n",
		"Latency (ms)\n0,5\n5,0\n",
		"Ping times,a,b\na,0,5\nb,5,0\n",
		"Mean delays,a,b\na,0,5\nb,5,0\n",
		"Region(s),a,b\na,0,5\nb,5,0\n",
		"Latency (US),a,b\na,0,5\nb,5,0\n",
	} {
		if _, err := readMatrixDelays(t, text, ""); !errors.Is(err, ErrMissingUnit) {
			t.Errorf("%q: error = %v, expected ErrMissingUnit", text, err)
		}
	}
}

func TestUnitMustNotContradictFile(t *testing.T) {
	for _, text := range []string{"from,to,latency_us\n0,1,5\n", "0 1 5ms\n1 2 5us\n"} {
		_, err := requireMap(t, text).ParseDelays("ms")
		assertErrorContains(t, text, err, "unit: is ms, but the delay on line 2 of input is stated in us")
	}

	const matrixText = "Delay (s),a,b\na,0,1\nb,1,0\n"
	_, err := readMatrixDelays(t, matrixText, "us")
	assertErrorContains(t, matrixText, err, "is stated in s")

	if actual, expected := formatLinks(requireMap(t, "0 1 900\n1 2 1.5s\n"), "ms"), "0-1 900ms;1-2 1.5s;"; actual != expected {
		t.Errorf("links of a file with some unitless delays = %s, expected %s", actual, expected)
	}
}

func TestDelayErrorNamesUnreadDelay(t *testing.T) {
	testCases := []errorCase{
		{text: formatGML("", "", "latency [ mean 5 ]"), expectedError: `line 2: "latency [ ... ]" is not read`},
		{text: formatGML("", "", "data [ qos [ delay 5 ] ]"), expectedError: `"data [ ... ]" is not read`},
		{text: formatGML("", "delay_ms 3", "delay_ms 5"), expectedError: "line 1: the delay of a node is not read"},
		{text: formatGML("", `shaping "netem delay 20ms"`, ""), expectedError: "the delay of a node is not read"},
		{text: "from,to,delay,rtt\na,b,5,10\nb,c,,10\n", expectedError: "line 3: has only a round-trip time"},
	}
	for _, name := range []string{"avg_latency", "avgrttms", "propagationdelay", "delays", "time_ms"} {
		for _, text := range []string{
			formatGML("", "", name+" 5"),
			`<graphml><key id="d" attr.name="` + name + `"/><graph><node id="a"/><edge source="a" target="a"><data key="d">5</data>` +
				"</edge></graph></graphml>",
			"source,target," + name + "\na,b,5\n",
			"u v " + name + "\n0 1 5\n",
			"0 1 {'" + name + "': 5}\n",
		} {
			testCases = append(testCases, errorCase{text: text, expectedError: fmt.Sprintf("%q is not read", name)})
		}
	}

	for _, testCase := range testCases {
		m := requireMap(t, testCase.text)
		_, err := m.ParseDelays("ms")
		assertErrorContains(t, testCase.text, err, testCase.expectedError)
		if !m.HasDelays {
			t.Errorf("%q: HasDelays = false, expected true", testCase.text)
		}
	}
}

func TestNamesThatResembleDelaysAreIgnored(t *testing.T) {
	m := requireMap(t, formatGML("max_delay 9", "", "starttime 5 mapping 1 delayed 1 items 3 rtt 0 graphics [ width 2 ]"))
	if m.HasDelays || m.DelayError != nil {
		t.Errorf("HasDelays = %t and DelayError = %v, expected false and nil", m.HasDelays, m.DelayError)
	}
}
