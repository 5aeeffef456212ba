package scenario

import (
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/wavetank/wavetank/examples"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
)

const overrideBase = "{duration: 1d, mining: {difficulty: {window: 10}}, " +
	"network: {latency: {median: 1s}}, faults: [{kind: crash, nodes: n1}]}"

func TestOverridesEqualEditsOfFile(t *testing.T) {
	testCases := []struct {
		overrides []string
		// Replacing oldText by newText in overrideBase gives the expected scenario.
		oldText, newText string
	}{
		{[]string{"mining.difficulty.kind=fixed"}, "window: 10", "kind: fixed"},
		{[]string{"network.latency.kind=constant", "network.latency.delay=3s"}, "median: 1s", "kind: constant, delay: 3s"},
		{[]string{"network.latency={sigma: 1}"}, "median: 1s", "sigma: 1"},
		{[]string{"mining.difficulty.window=null"}, "window: 10", ""},
		{[]string{"faults[0].nodes=[n2, n3]"}, "n1", "n2-n3"},
		{[]string{"faults.1.kind=crash", "faults.1.at=1h"}, "n1}", "n1}, {kind: crash, at: 1h}"},
		{[]string{"adversaries.a.kind=wave", "adversaries.A.nodes=2"}, "1d,", "1d, adversaries: {a: {kind: wave, nodes: 2}},"},
		{[]string{"mining.difficulty.kind=epoch", "pbft=null", "seed=null"}, "", ""},
	}
	for _, testCase := range testCases {
		actual := resolveAndEncode(t, overrideBase, testCase.overrides...)
		expected := resolveAndEncode(t, strings.ReplaceAll(overrideBase, testCase.oldText, testCase.newText))
		if actual != expected {
			t.Errorf("%q gives:\n%s\nexpected:\n%s", testCase.overrides, actual, expected)
		}
	}
}

func TestInvalidOverridesAreRejected(t *testing.T) {
	overridesByMessage := map[string][]string{
		"write key.path=value":       {"nodes"},
		"no entry of that name":      {"adversaries.wave=null"},
		"has no key":                 {"duration.x=1"},
		"not an index":               {"faults.7.at=1h"},
		`--set noodes=3: noodes`:     {"noodes=3"},
		"is not a key of kind fixed": {"mining.difficulty.kind=fixed", "mining.difficulty.window=5"},
	}
	for expectedMessage, overrides := range overridesByMessage {
		assertRejected(t, expectedMessage, overrideBase, overrides...)
	}
}

func TestLoadAcceptsCommonFileVariants(t *testing.T) {
	const clean = "duration: 1d\nconsensus: hybrid\nadversaries:\n" +
		"  a: {kind: wave, hashrate: 10%}\n  b: {kind: wave, hashrate: 10%, idle: 5 blocks}\n"
	utf16Text := []byte{0xff, 0xfe}
	for _, codeUnit := range utf16.Encode([]rune(clean)) {
		utf16Text = binary.LittleEndian.AppendUint16(utf16Text, codeUnit)
	}
	textByVariant := map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"no-break spaces": strings.ReplaceAll(clean, " ", "\u00a0"),
		"BOM":             "\ufeff" + clean,
		"UTF-16":          string(utf16Text),
		"markers":         "# title\n---\n" + clean + "\n\n---\n",
		"YAML 1.1":        "%YAML 1.1\n---\n" + clean,
		"YAML 1.2":        "# title\n\n%YAML 1.2 # version\n---\n" + clean + "...\n",
		"floats":          strings.NewReplacer("1d", "1d\nnodes: 128.0\nseed: 1e0", "5 blocks", "5.0 blocks").Replace(clean),
		"JSON with tabs": "\t{\n\t\"duration\":\t\"1d\",\n\t\"consensus\":\"hybrid\",\n\t\"adversaries\": {\n" +
			"\t\t\"a\": {\"kind\": \"wave\", \"hashrate\": 1e-1},\n" +
			"\t\t\"b\": {\"kind\": \"wave\", \"hashrate\": 0.1, \"idle\": \"5 blocks\"}\n\t}\n}\n",
		"letter case": strings.NewReplacer("duration", "Duration", "hybrid", "Hybrid", "wave", "WAVE").Replace(clean),
		"merge": "duration: 24h\nconsensus: 'hybrid'\nadversaries:\n" +
			"  a: &a {kind: wave, hashrate: 0.1}\n  b: {<<: *a, idle: 5 blocks}\n",
	}

	expected := resolveAndEncode(t, clean)
	for variant, text := range textByVariant {
		s, err := Load(testenv.WriteTempFile(t, "s.yaml", text))
		if err != nil {
			t.Errorf("%s: %v", variant, err)
		} else if actual := encodeScenario(t, s); actual != expected {
			t.Errorf("%s resolves to:\n%s\nexpected:\n%s", variant, actual, expected)
		}
	}
}

func TestLoadDecodesJSONEscapes(t *testing.T) {
	s, err := Load(testenv.WriteTempFile(t, "s.json", `{"duration": "1d", "name": "in\/out \u00fc \ud83c\udf0a \\ud83c \"x\""}`))
	if err != nil {
		t.Fatal(err)
	}
	if expected := "in/out \u00fc \U0001F30A \\ud83c \"x\""; s.Name != expected {
		t.Errorf("the name is %q, expected %q", s.Name, expected)
	}
}

func TestSyntaxErrorsNameLineAndCause(t *testing.T) {
	textByMessage := map[string]string{
		"s.yaml:3: not valid YAML: did not find expected ',' or '}'": "{\n\t\"duration\": \"1d\"\n\t\"nodes\": 4\n}",
		"s.yaml:3: nodes: \"many\" is not a decimal integer":         "{\n\t\"duration\": \"1d\",\n\t\"nodes\": \"many\"\n}",
		"s.yaml:4: nodes: 0 is out of range":                         "%YAML 1.2\n---\nduration: 1d\nnodes: 0\n",
		"s.yaml:2: // and /* do not start a comment":                 "{\n  // a day\n  \"duration\": \"1d\"\n}",
		"s.yaml:2: a %YAML directive needs a line with ---":          "%YAML 1.2\nduration: 1d\n",
		"s.yaml:1: not valid YAML: found incompatible YAML document": "%YAML 2.0\n---\nduration: 1d\n",
		"s.yaml:1: the line is a Markdown code fence":                "```yaml\nduration: 1d\n```\n",
		"s.yaml:2: the line is not text":                             "duration: 1d\nname: \x01\n",
		"while scanning a quoted scalar that starts on line 2":       "duration: 1d\nname: \"open\nseed: 2\n",
	}
	for expectedMessage, text := range textByMessage {
		assertRejected(t, expectedMessage, text)
	}
}

func TestIntegerKeysAcceptOnlyIntegralFloats(t *testing.T) {
	const base = "{duration: 1d, faults: [{kind: crash, nodes: n1}]}"
	actual := resolveAndEncode(t, base, "nodes=16.0", "seed=1e3", "faults.0.nodes=2.0", "duration=1.5e2 blocks")
	if expected := resolveAndEncode(t, base, "nodes=16", "seed=1000", "faults.0.nodes=2", "duration=150 blocks"); actual != expected {
		t.Errorf("the floats give:\n%s\nexpected:\n%s", actual, expected)
	}

	for _, override := range []string{"nodes=16.5", "faults.0.nodes=2.5", "duration=1.5 blocks"} {
		assertRejected(t, "has a fractional part", base, override)
	}
	assertRejected(t, "thousands separator", "{duration: 1d, nodes: 2.000}")
}

func TestResolvedExamplesResolveToThemselves(t *testing.T) {
	for _, example := range examples.All() {
		expected := resolveAndEncode(t, example.Text)
		if actual := resolveAndEncode(t, expected); actual != expected {
			t.Errorf("%s resolves to:\n%s\nand that to:\n%s", example.Name, expected, actual)
		}
	}
}

func TestLoadAcceptsSharedBenchmarkScenarios(t *testing.T) {
	for _, name := range []string{"testbed-128", "pow-128"} {
		s, err := Load(testenv.RequireSharedFile(t, "scenarios/"+name+".yaml"))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if s.Name != name {
			t.Errorf("the name is %q, expected %q", s.Name, name)
		}
	}
}

func TestLoadStoredSkipsChecksForNewRuns(t *testing.T) {
	for _, text := range []string{"{duration: 1d, expect: [chain.unknown > 0]}", "{duration: 36500d, mining: {block_time: 1s}}"} {
		path := testenv.WriteTempFile(t, trace.ScenarioFile, text)
		if _, err := Load(path); err == nil {
			t.Errorf("Load accepts %s", text)
		}
		if _, err := LoadStored(filepath.Dir(path)); err != nil {
			t.Errorf("LoadStored rejects %s: %v", text, err)
		}
	}
}
