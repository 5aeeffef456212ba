package orchestrator_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

var propertySeedCount = flag.Int64("property-seeds", 48, "the number of random scenarios on which each property of the trace is tested")

var (
	votingKinds = []string{"flip", "silent", "delay", "invalid_proposer", "equivocate", "twins", "forge", "spam"}
	miningKinds = []string{"selfish", "double_spend", "hopper", "timestamp", "wave, active: 5 blocks, idle: 5 blocks"}

	durationsByConsensus = map[string][]string{
		"pow":    {"60 blocks"},
		"hybrid": {"60 blocks", "25 rounds"},
		"pbft":   {"20 blocks", "30 rounds"},
	}
)

// scenarioGenerator writes the YAML of one random scenario.
type scenarioGenerator struct {
	random *keyed.Stream
	yaml   strings.Builder
}

func (g *scenarioGenerator) pickOne(choices ...string) string {
	return choices[g.random.IntN(len(choices))]
}

func (g *scenarioGenerator) writeLine(format string, args ...any) {
	fmt.Fprintf(&g.yaml, format+"\n", args...)
}

// generateEventfulScenario returns a small random scenario that traces every frame, and has a crash, one more fault, its agents
// and usually adversaries. Its duration is a count, so that the end of the run depends on the trace.
func generateEventfulScenario(seed int64, consensus string) string {
	g := &scenarioGenerator{random: keyed.New(seed, "eventful scenario").For(consensus).Stream()}
	hasMining, hasCommittee := consensus != "pbft", consensus != "pow"
	nodeCount := 7 + g.random.IntN(4)

	g.writeLine("seed: %d\nconsensus: %s\nnodes: %d", seed, consensus, nodeCount)
	g.writeLine("duration: %s", g.pickOne(durationsByConsensus[consensus]...))
	g.writeLine("network: {loss: %s, latency: %s}", g.pickOne("0%", "0%", "10%"),
		g.pickOne("{kind: constant, delay: 200ms}", "{kind: lognormal, median: 100ms, sigma: 1}"))

	g.writeLine("faults:")
	g.writeLine("- {kind: crash, at: %ds, for: %ds, nodes: %s}", g.random.IntN(10), 1+g.random.IntN(20), g.pickOne("1", "2", "n0"))
	g.writeLine("- {kind: %s, at: %ds, for: %ds, nodes: 2}",
		g.pickOne("partition", "crash", "latency, delay: 2s", "loss, rate: 50%"), g.random.IntN(15), 1+g.random.IntN(15))

	if hasMining {
		g.writeLine("trace: {messages: true, arrivals: true}")
		g.writeLine("mining: {block_time: %s}", g.pickOne("1s", "3s"))
		g.writeLine("defense: {controller: %s, window: 24, every_node: %s, govern: %s}",
			g.pickOne("pid", "ewma"), g.pickOne("true", "false"), g.pickOne("true", "false"))
	} else {
		g.writeLine("trace: {messages: true}")
	}
	if hasCommittee {
		g.writeLine("pbft: {validators: n0-n%d, error_rate: %s, invalid_proposals: %s}",
			nodeCount-1-g.random.IntN(2), g.pickOne("0%", "10%", "25%"), g.pickOne("0%", "10%"))
		g.writeLine("trust: {model: %s, every: 2, govern: %s, grace: 5}",
			g.pickOne("reputation", "beta", "eigentrust", "formula"), g.pickOne("true", "false"))
	}

	g.writeLine("adversaries:")
	if hasMining && g.random.IntN(3) > 0 {
		g.writeLine("  miner: {kind: %s, nodes: %s, from: %s}", g.pickOne(miningKinds...), g.pickOne("1", "2"), g.pickOne("0s", "8s"))
	}
	if hasCommittee && g.random.IntN(3) > 0 {
		g.writeLine("  voter: {kind: %s, nodes: %d, from: %s}", g.pickOne(votingKinds...),
			1+g.random.IntN(2), g.pickOne("0s", "4s"))
	}
	return g.yaml.String()
}

// encodeSummary returns the JSON of the parts of a run's summary that do not list its adversaries.
func encodeSummary(t *testing.T, result *runtest.Result) string {
	summary := *result.Summary
	summary.Adversaries = nil
	summary.Notes = nil
	text, err := json.Marshal(&summary)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestVotingAttackThatNeverBeginsChangesNeitherDigestNorMetrics(t *testing.T) {
	for seed := range *propertySeedCount {
		kind := votingKinds[int(seed/2)%len(votingKinds)]
		consensus := []string{"pbft", "hybrid"}[seed%2]
		t.Run(fmt.Sprint(consensus, "/", kind, "/", seed), func(t *testing.T) {
			scenarioYAML := generateEventfulScenario(seed, consensus)
			expected := runtest.RunInMemory(t, scenarioYAML)
			actual := runtest.RunInMemory(t, scenarioYAML, "adversaries.dormant={nodes: 2, from: 300d, kind: "+kind+"}")

			if actual.Digest != expected.Digest {
				t.Fatalf("digest = %s, expected %s; scenario:\n%s", actual.Digest, expected.Digest, scenarioYAML)
			}
			actualSummary, expectedSummary := encodeSummary(t, actual), encodeSummary(t, expected)
			if actualSummary != expectedSummary {
				t.Errorf("summary:\n%s\nexpected:\n%s\nscenario:\n%s", actualSummary, expectedSummary, scenarioYAML)
			}
		})
	}
}

// forEachEventfulScenario runs check on each random scenario, under each consensus in turn.
func forEachEventfulScenario(t *testing.T, check func(t *testing.T, scenarioYAML string)) {
	for seed := range *propertySeedCount {
		consensus := []string{"pow", "hybrid", "pbft"}[seed%3]
		t.Run(fmt.Sprint(consensus, "/", seed), func(t *testing.T) { check(t, generateEventfulScenario(seed, consensus)) })
	}
}

// findEmitter returns the node whose action a row records and the time of that action. The node is units.NoNode for a row that
// the orchestrator derives. Other rows are read by reflection, so that a new table is covered too.
func findEmitter(row trace.Row) (units.Node, units.Time) {
	switch row := row.(type) {
	case *trace.Block:
		return analysis.NewGroundTruth().ResolveMiner(row), row.At
	case *trace.Message:
		return row.From, row.At
	case *trace.EquivocationProof:
		return row.Witness, row.At
	case *trace.Vote:
		if row.Verdict == trace.Absent {
			return units.NoNode, 0
		}
	case *trace.Label, *trace.TrustScore:
		return units.NoNode, 0
	}

	fields := reflect.ValueOf(row).Elem()
	nodeField, timeField := fields.FieldByName("Node"), fields.FieldByName("At")
	if !nodeField.IsValid() || !timeField.IsValid() {
		return units.NoNode, 0
	}
	return units.Node(nodeField.Int()), units.Time(timeField.Int())
}

func TestCrashedNodeEmitsNothing(t *testing.T) {
	forEachEventfulScenario(t, func(t *testing.T, scenarioYAML string) {
		result := runtest.RunInMemory(t, scenarioYAML)
		for _, row := range result.Rows {
			emitter, rowTime := findEmitter(row)
			for _, fault := range result.Scenario.Faults {
				scope := fault.Value.Where()
				if fault.Kind == "crash" && scope.Nodes.Contains(emitter) && scope.IsActive(rowTime) {
					t.Fatalf("%s emitted %T %+[2]v, expected no row from %s to %s; scenario:\n%s",
						emitter, row, scope.At, scope.EndTime(), scenarioYAML)
				}
			}
		}
	})
}

// assertTablesSortedByTime runs a scenario into a directory, and checks that t_us never decreases in any of its JSONL files.
// The votes are exempt: they follow their rounds, which overlap in time.
func assertTablesSortedByTime(t *testing.T, scenarioYAML string) {
	directory := t.TempDir()
	options := orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: directory}
	if _, err := orchestrator.Run(t.Context(), runtest.Resolve(t, scenarioYAML), options); err != nil {
		t.Fatal(err)
	}

	// Glob returns an error only for a malformed pattern.
	paths, _ := filepath.Glob(filepath.Join(directory, "trace", "*.jsonl"))
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == trace.TablePath(directory, new(trace.Vote).Table()) })
	for _, path := range append(paths, trace.TablePath(directory, trace.TableLabels)) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var previousTime int64
		for line := range bytes.Lines(text) {
			var row struct {
				Time int64 `json:"t_us"`
			}
			if err := json.Unmarshal(line, &row); err != nil {
				t.Fatal(err)
			}
			if row.Time < previousTime {
				t.Fatalf("%s has the row %s, expected a t_us of at least %d; scenario:\n%s", path, line, previousTime, scenarioYAML)
			}
			previousTime = row.Time
		}
	}
}

func TestTablesAreSortedByTime(t *testing.T) {
	forEachEventfulScenario(t, assertTablesSortedByTime)

	// The timeout is shorter than many rounds, so a view often commits after the next one has failed.
	assertTablesSortedByTime(t, `{duration: 300 rounds, consensus: pbft, nodes: 4, trust: {model: beta, every: 1},
network: {latency: {kind: lognormal, median: 100ms, sigma: 1.5}}, pbft: {timeout: 600ms, error_rate: 30%}}`)
}

// The adversary has the hashrate that its node would have anyway, and the scenario names the roles that imply honesty.
func TestMiningAttackThatNeverBeginsLeavesDigestUnchanged(t *testing.T) {
	const scenarioYAML = `{duration: 30 blocks, nodes: 4, trace: {observer: n3},
mining: {block_time: 2s, hashrate: {kind: equal}}, network: {latency: {kind: constant, delay: 1500ms}}}`
	for seed := range *propertySeedCount {
		overrides := []string{fmt.Sprint("seed=", seed), "consensus=" + []string{"pow", "hybrid"}[seed%2]}
		attack := "adversaries.dormant={nodes: n0-n1, hashrate: 50%, from: 300d, kind: " + miningKinds[int(seed)%len(miningKinds)] + "}"
		expected := runtest.RunInMemory(t, scenarioYAML, overrides...)
		actual := runtest.RunInMemory(t, scenarioYAML, append(overrides, attack)...)

		if actual.Digest != expected.Digest {
			t.Errorf("%s, %q: digest = %s, expected %s", attack, overrides, actual.Digest, expected.Digest)
		}
		if !reflect.DeepEqual(actual.Chain, expected.Chain) {
			t.Errorf("%s, %q: the chain metrics differ from those without the adversary", attack, overrides)
		}
	}
}

func TestFlipAtRateZeroLeavesDigestUnchanged(t *testing.T) {
	overrides := []string{"nodes=7", "duration=40 blocks", "network.latency={kind: lognormal, median: 80ms}"}
	expected := runtest.RunInMemory(t, pbftScenario, overrides...)
	actual := runtest.RunInMemory(t, pbftScenario, append(overrides, "adversaries.a={kind: flip, nodes: 4, rate: 0%}")...)
	if actual.Digest != expected.Digest {
		t.Errorf("digest = %s, expected %s", actual.Digest, expected.Digest)
	}
}
