package scenario

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/examples"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestResolveReportsAllProblemsAtOnce(t *testing.T) {
	_, err := resolveText(`duraton: 30d
nodes: 16
nodes: 12
network:
  latency: {kind: lognormal, median: 2, delay: 1s}
mining:
  difficulty: {kind: epoc}
pbft: {error_rate: 1%}
adversaries:
  big: {kind: wave, hashrate: 30}
expect:
  - chain.stale < 0.02
`)
	expected := `s.yaml:1: duraton: unknown key; did you mean "duration"?
s.yaml:1: duration: is required. When the run ends: at a time, at a height (144 blocks) or after a number of PBFT rounds (600 rounds).
s.yaml:3: nodes: repeats the key on line 2; remove one
s.yaml:5: network.latency.delay: is not a key of kind lognormal (which has median, sigma), but of constant
s.yaml:5: network.latency.median: "2" is not a time; write a number and a unit, such as 250ms, 2s, 10m, 1h30m or 30d
s.yaml:7: mining.difficulty.kind: "epoc" is not a kind; did you mean "epoch"?
s.yaml:8: pbft: does nothing under consensus pow; remove it, or set consensus to pbft or hybrid
s.yaml:10: adversaries.big.hashrate: a bare 30 is not a share; write 30% or 0.3
s.yaml:12: expect.0: the summary has no chain.stale; did you mean "stale_rate"?`
	if err == nil || err.Error() != expected {
		t.Errorf("actual:\n%v\nexpected:\n%s", err, expected)
	}
}

func TestResolveRejectsInvalidScenarios(t *testing.T) {
	// aliasBomb expands to 8^10 values.
	aliasBomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	testCases := []struct{ text, expectedMessage string }{
		{"", "s.yaml:1: duration: is required"},
		{"just words", "s.yaml:1: expected keys"},
		{"duration: 1d\nmining:\n\tx: 1", "s.yaml:3: the line is indented with a tab"},
		{"duration: [1d", "not valid YAML"},
		{"duration: 1d\n---\nduration: 2d", "second document"},
		{"duration: 1d\n# caf\xe9\n", "s.yaml:2: the line is not text in UTF-8"},
		{"duration: 1d\nlatency: {}", "it is a key under network, so check the indentation"},
		{"duration: 1d\nmining.block_time: 1m", "write mining: {block_time: ...}"},
		{"duration: 1d\nmining: {block_time:1m}", "as in block_time: 1m"},
		{"duration: 1d\nadversaries: {kind: wave}", "needs a name of your choice"},
		{"duration: 1d\nadversaries: {a=b: {kind: wave}}", "equals signs"},
		{"duration: 1d\nnetwork: {topology: {kind: file, path: .}}", "name a file"},
		{"duration: 1d\nfaults: [" + strings.Repeat("{}, ", config.MaxProblems+1) + "]", "needs a kind"},
		{"duration:30d", "a colon and a space"},
		{"duration: 1d\nnetwork: {topology: {type: ring}}", "choose from kind, degree"},
		{"duration: 1d\nmining: {difficulty: {kind: asert, half_life: 2d}}", "in block times"},
		{`{duration: 1d, name: "C:\Users"}`, "forward slashes"},
		{"{duration: 1d, expect: [chain.height]}", "is not a condition"},
		{"{duration: 1d, expect: [chain.height > '5']}", "invalid operation"},
		{"{duration: 1d, expect: [stale_rate < 1]}", "chain.stale_rate"},
		{"duration: 6000000 blocks", "exceeds the limit of 100 years"},
		{"duration: 0s", "more than zero"},
		{"duration: 5 rounds", "no rounds under consensus pow"},
		{"duration:", "expected a value, found nothing"},
		{aliasBomb, "exceeds the limit"},
		{"a: &a [*a]", "exceeds the limit"},
		{strings.Repeat("[", 50) + strings.Repeat("]", 50), "exceeds the limit"},
		{"{duration: 36500d, mining: {block_time: 1s}}", "exceeds the limit"},
		{"{duration: 9d, mining: {block_time: 1s}, network: {latency: {median: 1d}}}", "frames in flight"},
		{"{duration: 1d, consensus: pbft, nodes: 4, pbft: {timeout: 1ms}}", "backs off to 64ms at most"},
		{"{duration: 1d, consensus: pbft, nodes: 1000, pbft: {timeout: 100ms}}", "frames in flight"},
		{"{duration: 1d, consensus: pbft, pbft: {validators: n0-n3}, faults: [{kind: crash, nodes: n9}]}", "names no validator"},
		{"{duration: 1d, consensus: pbft, pbft: {validators: 4}, faults: [{kind: partition, nodes: 4}]}", "names every validator"},
		{"{duration: 1d, adversaries: {a-b: {kind: wave}}, expect: [adversaries.a-b.blocks > 0]}", `adversaries["my-pool"]`},
		{"{duration: 1d, consensus: pbft, pbft: {validators: 4}, faults: [{kind: crash, nodes: 5}]}", "only 4 validators"},
		{"{duration: 1d, nodes: 100001}", "at most 100000"},
		{"{duration: 1d, version: 2}", "at most 1"},
		{"{duration: 1d, consensus: raft}", "choose from hybrid, pbft, pow"},
		{"{duration: 1d, mining: {difficulty: fixed}}", "such as {kind: fixed}"},
		{"{duration: 1d, consensus: pbft, mining: {}}", "does nothing under consensus pbft"},
		{"{duration: 1d, adversaries: {a: {kind: flip}}}", "does not run under consensus pow"},
		{"{duration: 1d, adversaries: {a: {nodes: 1}}}", "needs a kind"},
		{"{duration: 1d, adversaries: {a.b: {kind: wave}}}", "no dots"},
		{"{duration: 1d, faults: [{kind: partition}]}", "faults.0.nodes: is required"},
		{"{duration: 1d, faults: [{kind: partition, nodes: [3]}]}", "without brackets"},
		{"{duration: 1d, faults: [{kind: partition, nodes: []}]}", "selects no node"},
		{"{duration: 1d, faults: [{kind: partition, nodes: n128}]}", "there is no n128"},
		{"{duration: 1d, faults: [{kind: crash, at: 2d}]}", "not before the end"},
		{"{duration: 1d, expect: [chain.height >]}", "write a condition"},
		{"{duration: 1d, expect: [adversaries.x.blocks > 0]}", "has no adversaries.x"},
		{"duration: 1d\nexpect:\n  - !chain.converged", "in quotes"},
		{"{duration: 1d, nodes: 5, network: {topology: {degree: 3}}}", "even"},
		{"{duration: 1d, adversaries: {a: {kind: wave, nodes: n1}, b: {kind: wave, nodes: n1}}}", "already belongs"},
		{"{duration: 1d, adversaries: {a: {kind: wave, hashrate: 60%}, b: {kind: wave, hashrate: .4}}}", "leave some for honest"},
		{"{duration: 1d, consensus: hybrid, adversaries: {a: {kind: flip, nodes: n50}}}", "not a validator"},
	}
	for _, testCase := range testCases {
		assertRejected(t, testCase.expectedMessage, testCase.text)
	}
}

func TestResolveRejectsInvalidAttacksFaultsAndChurn(t *testing.T) {
	formatAttack := func(keys string) string { return "adversaries: {a: {kind: " + keys + "}}" }
	formatFault := func(keys string) string { return "faults: [{kind: " + keys + "}]" }
	testCases := []struct{ text, expectedMessage string }{
		{formatAttack("wave, active: 1h"), "both be blocks"},
		{formatAttack("wave, burst_for: 1h"), "has no bursts"},
		{formatAttack("wave, shape: rotating, burst_for: 5d"), "less than burst_every"},
		{formatAttack("timestamp, mode: warp, offset: 1h"), "does nothing in a time warp"},
		{formatAttack("eclipse, nodes: n0, victims: n0"), "belongs to an adversary"},
		{formatAttack("eclipse, victims: 4"), "all the honest nodes"},
		{formatAttack("eclipse, victims: 5"), "only 4 are available"},
		{formatAttack("eclipse, nodes: n4, victims: n0") + "\nconsensus: hybrid", "is a validator"},
		{formatAttack("eclipse, victims: n0, nodes: n1}, b: {kind: eclipse, victims: n0, nodes: n2"), `already a victim of "a"`},
		{formatAttack("selfish, hashrate: 60%}, b: {kind: hopper, hashrate: 40%"), "leave some"},

		{formatFault("crash, nodes: 0"), "selects no node"},
		{formatFault("crash, nodes: n5"), "there is no n5"},
		{formatFault("crash, at: 1d"), "not before the end"},
		{formatFault("partition"), "is required"},
		{formatFault("partition, nodes: 5"), "every node"},
		{formatFault("latency"), "give a factor"},
		{formatFault("hashrate, factor: 1"), "changes nothing"},
		{formatFault("clock_skew, offset: 0s"), "changes nothing"},

		{"mining: {churn: {outages: {every: 1h, for: 2h}}}", "no time to mine"},
		{"mining: {difficulty: {kind: lwma, cap: 0}}", "is not a cap"},
		{"network: {latency: {kind: uniform, min: 2s, max: 1s}}", "less than min"},
		{"network: {latency: {kind: links, local: 1ms}}", "do nothing without a map"},
	}
	for _, testCase := range testCases {
		assertRejected(t, testCase.expectedMessage, "duration: 1d\nnodes: 5\n"+testCase.text)
	}
}

func TestResolveRequiresKeysThatReplaceLinkProperties(t *testing.T) {
	const graph = `graph [ node [ id 0 host_bandwidth_up "10 Mbit" ] node [ id 1 ] ` +
		`edge [ source 0 target 1 latency "10 ms" jitter "1 ms" packet_loss 0.1 ] ]`
	directory := filepath.Dir(testenv.WriteTempFile(t, "g.gml", graph))
	source, err := Parse(filepath.Join(directory, "s.yaml"), []byte("{duration: 1d, network: {topology: {kind: file, path: g.gml}}}"))
	if err != nil {
		t.Fatal(err)
	}

	overrides := []string{"network.uplink=unlimited", "network.loss=0", "network.latency={kind: links}", "network.latency.jitter=0"}
	for i, missing := range overrides {
		key, _, _ := strings.Cut(missing, "=")
		if _, err := source.Resolve(overrides[:i]...); err == nil || !strings.Contains(err.Error(), key+": is required") {
			t.Errorf("with %q the error is %v, expected %s to be required", overrides[:i], err, key)
		}
	}

	s, err := source.Resolve(overrides...)
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Notes()) != 3 {
		t.Errorf("the notes are %q, expected 3", s.Notes())
	}
	files, err := s.EncodeFiles()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := LoadFromFiles(files); err != nil {
		t.Errorf("the stored scenario does not load: %v", err)
	}
}

func TestNodeCountDrawsFreeNodesOfMatchingRole(t *testing.T) {
	const text = `{duration: 1d, nodes: 12, consensus: hybrid, pbft: {validators: n0-n6},
adversaries: {a: {kind: wave, nodes: 4}, b: {kind: wave, nodes: n11}, c: {kind: flip, nodes: 2}}}`
	for seed := range 20 {
		s := mustResolve(t, text, fmt.Sprint("seed=", seed))
		if miners := s.Adversaries["a"].Value.Common().Nodes; miners.String() != "n7-n10" {
			t.Errorf("seed %d: the miners are %s, expected n7-n10", seed, miners)
		}
		if voters := s.Adversaries["c"].Value.Common().Nodes.Nodes; len(voters) != 2 || voters[1] > 6 {
			t.Errorf("seed %d: the voters are %v, expected 2 of n0-n6", seed, voters)
		}
	}
}

func TestExpectationsAreFalseOnUndefinedMetric(t *testing.T) {
	s := mustResolve(t, `
duration: 1d
expect:
  - chain.height == 5 && chain.stale_rate < 0.02
  - chain.height > 5
  - trust.auc != 1
  - trust.auc < 1
  - trust.auc == null
  - get(chain, "stale_rate")`)
	summary := s.NewSummary()
	summary.Chain.Height = 5
	summary.Chain.StaleRate = new(0.01)
	s.EvaluateExpectations(summary)

	var actual []bool
	for _, result := range summary.Expectations {
		actual = append(actual, result.Passed)
	}
	if expected := []bool{true, false, false, false, true, false}; !slices.Equal(actual, expected) {
		t.Errorf("the results are %+v, expected %v", summary.Expectations, expected)
	}
	const expectedReason = "expected chain.height > 5, but chain.height is 5"
	if summary.Status != analysis.StatusFailed || summary.Reasons[0] != expectedReason {
		t.Errorf("the run is %s because %q, expected failed because %q", summary.Status, summary.Reasons, expectedReason)
	}
}

func FuzzResolve(f *testing.F) {
	for _, example := range examples.All() {
		f.Add(example.Text, "nodes=24")
	}
	f.Fuzz(func(t *testing.T, text, override string) {
		s, err := resolveText(text, override)
		if err != nil || s.Nodes >= 200 {
			return
		}
		if encoded := encodeScenario(t, s); !strings.Contains(encoded, "inputs/") && resolveAndEncode(t, encoded) != encoded {
			t.Errorf("resolving the resolved scenario changes it:\n%s", encoded)
		}
	})
}

func TestResolveRejectsWarmupThatLeavesNothingToMeasure(t *testing.T) {
	assertRejected(t, "leaves nothing to measure", "{duration: 2d, warmup: 48h}")
	assertRejected(t, "leaves nothing to measure", "{duration: 10 blocks, warmup: 10 blocks}")
	assertRejected(t, "a time or a number of blocks", "{duration: 10 rounds, warmup: 5 rounds, consensus: pbft, nodes: 4}")
}
