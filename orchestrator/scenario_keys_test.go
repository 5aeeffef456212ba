package orchestrator_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/testprotocol"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
)

// Each key is tested on one of these base scenarios.
const (
	miningBaseScenario = "{nodes: 11, duration: 5h, mining: {block_time: 30s, difficulty: {window: 24}}}"
	votingBaseScenario = "{nodes: 7, duration: 200 rounds, consensus: pbft, pbft: {error_rate: 10%, invalid_proposals: 10%}}"
)

// exemptKeys are the keys that TestEveryScenarioKeyChangesTrace skips.
var exemptKeys = []string{
	// No trace may depend on these.
	"version", "name", "warmup", "expect",
	// These need a policy file, and other tests cover them.
	"trust.policy", "trust.learning.frozen", "defense.policy", "defense.pin",
	// These only verify a policy or a run.
	"defense.signer", "defense.signature", "defense.every_node",
	// Fixed-point inference is meant to select the same actions as floating point.
	"defense.inference",
	// This makes an otherwise rejected file acceptable, which the tests of netem cover.
	"network.latency.estimate",
}

// testKinds are the kinds that this package's tests register. Users do not have their keys.
var testKinds = []string{testprotocol.Name, "misdescribed_slots", "message_cut"}

// prerequisitesByKeyPrefix contains the overrides without which a key has no effect. An entry applies to every key whose
// formatKeyName starts with the prefix, in sorted order of prefix. DIR stands for the directory of inputFiles.
var prerequisitesByKeyPrefix = map[string][]string{
	"mining.block_size":    {"network.bandwidth=1Mbit"},
	"mining.missing":       {"mining.relay=compact"},
	"mining.future_limit":  {"faults=[{kind: clock_skew, nodes: 3, offset: 5m}]"},
	"mining.churn.outages": {"mining.churn.outages={every: 1h, for: 10m}"},
	"list mining":          {"mining.hashrate.shares=[10%]"},
	"eda mining":           {"faults=[{kind: hashrate, factor: 5%}]", "duration=10h"},
	"bitcoin mining":       {"duration=1d"},

	"workload":            {"workload.rate=1"},
	"workload.batch_size": {"mining=null", "consensus=pbft", "duration=20 rounds"},

	"pbft consensus":     {"mining=null", "duration=1m"},
	"pbft.confirmations": {"consensus=hybrid", "duration=30 rounds"},

	"defense": {
		"defense={controller: static, window: 24}",
		"adversaries.w={kind: wave, nodes: 3, hashrate: 40%, active: 24 blocks, idle: 24 blocks}",
	},
	"defense.known_honest": {"defense.controller=variance", "mining.churn.outages={every: 1h, for: 20m}"},
	"defense.gain":         {"defense.controller=pid"},
	"defense.target_fpr":   {"defense.controller=pid"},
	"defense.govern":       {"defense.controller=pid", "defense.gain=1", "defense.target_fpr=5%"},
	"defense.governance": {
		"defense.govern=true", "defense.known_honest=8", "defense.gain=3", "defense.governance={shadow: 48 blocks, cadence: 60 blocks}",
	},
	"defense.governance.approve_fpr": {
		"mining.churn.outages={every: 1h, for: 30m}", "adversaries=null", "defense.theta=0.5", "defense.governance.shadow=200 blocks",
	},
	"defense.governance.rollback_fpr": {
		"mining.churn.outages={every: 1h, for: 30m}", "adversaries=null", "defense.theta=0.5", "defense.governance.approve_fpr=100%",
	},
	"defense.governance.rollback_delay": {
		"adversaries=null", "mining.difficulty={kind: fixed}", "faults=[{kind: hashrate, at: 100m, factor: 50%}]",
	},

	"trust":               {"trust.model=formula", "adversaries.liars={kind: flip, nodes: 2, rate: 30%}"},
	"trust.weights.gamma": {"trust.model=ddqn"},
	"trust.learning":      {"trust.model=ddqn", "duration=600 rounds", "adversaries.liars.collude=true"},
	"trust.g":             {"adversaries.liars.rate=100%"}, // trust.govern and trust.grace
	"trust.grace":         {"trust.govern=true"},

	"recorded defense": {
		"defense.controller.actions=DIR/keep.jsonl", "defense.window=24", "network.latency={kind: constant, delay: 1us}",
		"adversaries.w={kind: wave, nodes: 3, hashrate: 40%, active: 24 blocks, idle: 24 blocks}",
	},
	"recorded trust":            {"trust.model.actions=DIR/agrees.jsonl", "pbft=null", "adversaries.liar={kind: flip, nodes: 1, rate: 30%}"},
	"recorded_wave adversaries": {"adversaries.x.actions=DIR/half.jsonl"},

	"network.uplink.N":         {"network.uplink=[{rate: 1Mbit, nodes: 3}, {rate: 10Mbit}]"},
	"network.uplink.N.share":   {"network.uplink=[{rate: 1Mbit, share: 30%}, {rate: 10Mbit}]"},
	"network.downlink.N":       {"network.downlink=[{rate: 1Mbit, nodes: 3}, {rate: 10Mbit}]"},
	"network.downlink.N.share": {"network.downlink=[{rate: 1Mbit, share: 30%}, {rate: 10Mbit}]"},

	"file network":              {"nodes=null", "network.topology.path=DIR/a.txt"},
	"map network":               {"nodes=null"},
	"small-world network":       {"network.topology.degree=4"},
	"geometric network":         {"network.topology={kind: file, path: DIR/a.gml}", "nodes=null"},
	"links network":             {"network.topology={kind: file, path: DIR/delays.gml}", "nodes=null"},
	"links network.latency.":    {"nodes=11", "network.topology=null", "network.latency.path=DIR/a.gml"},
	"links network.latency.map": {"network.latency={kind: links, map: usa}"},
	"matrix network":            {"network.latency.path=DIR/a.csv", "network.latency.unit=ms", "network.latency.round_trip=false"},

	"links network.latency.unit":       {"network.latency={kind: links, path: DIR/delays.txt, unit: ms}"},
	"links network.latency.round_trip": {"network.latency={kind: links, path: DIR/delays.txt, unit: ms}"},

	// With coordinates the default kind is links, which gives two nodes the same delay as geometric does.
	"geometric network.latency.kind": {"network.topology=null", "nodes=11"},

	"wave adversaries":                      {"adversaries.x.active=20 blocks", "adversaries.x.idle=20 blocks"},
	"wave adversaries.NAME.burst":           {"adversaries.x={kind: wave, shape: poisoning, burst_every: 1h, burst_for: 5m}"},
	"flip adversaries.NAME.collude":         {"adversaries.x.nodes=2"},
	"flip adversaries.NAME.idle":            {"adversaries.x={kind: flip, idle: 9 rounds, active: 9 rounds}"},
	"flip adversaries.NAME.active":          {"adversaries.x={kind: flip, idle: 9 rounds, active: 9 rounds}"},
	"spam adversaries":                      {"trace.messages=true", "duration=40 rounds"},
	"replay adversaries":                    {"trace.messages=true", "duration=40 rounds"},
	"forge adversaries":                     {"trace.messages=true", "duration=40 rounds"},
	"double_spend adversaries.NAME.give_up": {"adversaries.x.hashrate=20%"},
	"wave adversaries.NAME.adaptive": {
		"duration=6d", "mining.block_time=10m", "defense.controller=static", "adversaries.x.amplitude=50%",
	},

	"partition faults": {"faults.0.nodes=3"},
	"crash faults":     {"faults.0.nodes=3"},
	"latency faults":   {"faults.0.factor=3"},

	"loss faults.N.message_kinds": {"mining=null", "consensus=pbft", "duration=20 rounds"},
}

// candidateValues contains values of every type. A key is set to each one that it accepts, until the trace changes.
var candidateValues = []string{
	"true", "false",
	"2", "4", "7", "10", "20", "30", "48", "100",
	"0.3", "0.9", "0.1", "0.01", "3%", "70%", "90%",
	"1m", "5s", "10s", "20m", "2h", "1s", "10ms", "300ms",
	"3 blocks", "5 blocks", "5 rounds",
	"n1", "n5", "[50%]", "100kB", "100kbit",
	"DIR/b.txt", "DIR/b.csv", "DIR/b.gml", "[a]", "[accept]", "europe",
	"DIR/tighten.jsonl", "DIR/dissents.jsonl", "DIR/full.jsonl",
}

// inputFiles contains the content, by name, of the files that the prerequisites and the candidate values refer to.
var inputFiles = map[string]string{
	"a.txt":      "0 1\n1 2\n2 3\n",
	"b.txt":      "0 1\n0 2\n0 3\n",
	"delays.txt": "0 1 30\n",
	"a.csv":      ",a,b\na,0,900\nb,900,0\n",
	"b.csv":      ",a,b\na,1,300\nb,300,1\n",
	"a.gml":      formatTwoNodeGML("Latitude 0 Longitude 0", "Latitude 0 Longitude 90", ""),
	"b.gml":      formatTwoNodeGML("Latitude 0 Longitude 0", "Latitude 0 Longitude 40", ""),
	"delays.gml": formatTwoNodeGML("", "", `latency "30 ms"`),

	// The defense decides at every second height, and the trust model once for each of the 7 validators in each round.
	"keep.jsonl":     formatActionLog("keep", 2, 1),
	"tighten.jsonl":  strings.Replace(formatActionLog("keep", 2, 1), "keep", "tighten", 1), // more would exceed a drift limit
	"agrees.jsonl":   formatActionLog("agrees", 1, 7),
	"dissents.jsonl": formatActionLog("dissents", 1, 7),
	"half.jsonl":     formatActionLog("50%", 1, 1),
	"full.jsonl":     formatActionLog("100%", 1, 1),
}

// formatActionLog returns a file of recorded actions that repeats action at each multiple of positionStep up to 1000.
func formatActionLog(action string, positionStep, rowsPerPosition int) string {
	var content strings.Builder
	for position := positionStep; position <= 1000; position += positionStep {
		row := fmt.Sprintf(`{"position":%d,"action":%q}`+"\n", position, action)
		content.WriteString(strings.Repeat(row, rowsPerPosition))
	}
	return content.String()
}

// formatTwoNodeGML returns a GML graph of two connected nodes with the given attributes.
func formatTwoNodeGML(firstNodeAttributes, secondNodeAttributes, edgeAttributes string) string {
	return fmt.Sprintf(`graph [ node [ id 0 label "a" %s ] node [ id 1 label "b" %s ] edge [ source 0 target 1 %s ] ]`,
		firstNodeAttributes, secondNodeAttributes, edgeAttributes)
}

// formatKeyName returns "kind path" for a key that belongs to a kind, and otherwise "path".
func formatKeyName(key config.KeyInfo) string {
	return strings.TrimSpace(key.Kind + " " + key.Path)
}

// isKindKey reports whether key selects a kind, as network.topology.kind does.
func isKindKey(key config.KeyInfo) bool {
	return strings.HasSuffix(key.Path, ".kind")
}

// replacePathPlaceholders replaces the map key NAME in path with x, and the list index N with 0.
func replacePathPlaceholders(path string) string {
	return strings.NewReplacer(".NAME", ".x", ".N", ".0").Replace(path)
}

// listCandidateOverrides returns the overrides that may change the value of key. Some of them are invalid for it.
func listCandidateOverrides(key config.KeyInfo) []string {
	if isKindKey(key) {
		// The fixture selects the kind. Resetting it gives the default kind, or removes the adversary or fault.
		// A defense or trust section implies another kind than the default, so that is also selected by name.
		kindPath := replacePathPlaceholders(key.KindPath)
		return []string{kindPath + "=null", kindPath + "=" + key.Default}
	}

	// The type of an enumeration lists its values.
	enumValues := strings.Split(key.Type, ", ")
	var overrides []string
	for _, value := range slices.Concat(enumValues, candidateValues) {
		overrides = append(overrides, replacePathPlaceholders(key.Path)+"="+value)
	}
	return overrides
}

// keyFixture is a scenario in which one key has an effect.
type keyFixture struct {
	scenarioYAML string
	overrides    []string
	// inputDirectory contains inputFiles.
	inputDirectory string
}

func newKeyFixture(key config.KeyInfo, inputDirectory string) keyFixture {
	fixture := keyFixture{scenarioYAML: miningBaseScenario, inputDirectory: inputDirectory}

	section, _, _ := strings.Cut(key.Path, ".")
	needsCommittee := slices.Contains([]string{"pbft", "trust", "cpu"}, section)
	if key.KindPath == "adversaries.NAME" {
		needsCommittee = !adversary.IsMiner(config.NewChoice[adversary.Config](key.Kind).Value)
	}
	if needsCommittee {
		fixture.scenarioYAML = votingBaseScenario
	}

	if key.Kind != "" {
		fixture.overrides = []string{replacePathPlaceholders(key.KindPath) + "={kind: " + key.Kind + "}"}
	}
	for _, prefix := range slices.Sorted(maps.Keys(prerequisitesByKeyPrefix)) {
		if strings.HasPrefix(formatKeyName(key), prefix) {
			fixture.overrides = append(fixture.overrides, prerequisitesByKeyPrefix[prefix]...)
		}
	}
	return fixture
}

// computeDigest runs the fixture with extraOverrides and returns the digest of its trace, or an error if the scenario is invalid.
func (f keyFixture) computeDigest(t *testing.T, extraOverrides ...string) (string, error) {
	t.Helper()
	source, err := scenario.Parse("fixture", []byte(f.scenarioYAML))
	if err != nil {
		return "", err
	}

	var overrides []string
	for _, override := range slices.Concat(f.overrides, extraOverrides) {
		overrides = append(overrides, strings.ReplaceAll(override, "DIR", f.inputDirectory))
	}
	s, err := source.Resolve(overrides...)
	if err != nil {
		return "", err
	}
	return runtest.RunOnEngine(t, memory.NewLauncher(), s).Digest, nil
}

func TestEveryScenarioKeyChangesTrace(t *testing.T) {
	inputDirectory := t.TempDir()
	for name, content := range inputFiles {
		if err := os.WriteFile(filepath.Join(inputDirectory, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}

	for _, key := range scenario.ListKeys() {
		isDefaultKind := isKindKey(key) && key.Kind == key.Default
		if isDefaultKind || slices.Contains(testKinds, key.Kind) || slices.Contains(exemptKeys, key.Path) {
			continue
		}

		t.Run(formatKeyName(key), func(t *testing.T) {
			t.Parallel()
			fixture := newKeyFixture(key, inputDirectory)
			baselineDigest, err := fixture.computeDigest(t)
			if err != nil {
				t.Fatal(err)
			}

			for _, override := range listCandidateOverrides(key) {
				digest, err := fixture.computeDigest(t, override)
				if err == nil && digest != baselineDigest {
					return
				}
			}
			t.Errorf("no candidate value changes the trace of %s with overrides %q, expected at least one",
				fixture.scenarioYAML, fixture.overrides)
		})
	}
}
