package apitest_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// This file implements one kind of each family with only the methods that the release required.
func init() {
	adversary.Register("idle_miner", "Never mines.", func() adversary.Config { return &idleMiner{Mining: adversary.DefaultMining()} })
	adversary.Register("rejecter", "Rejects every proposal.", func() adversary.Config { return &rejecter{} })
	difficulty.Register("inherited", "Keeps the parent's target.", func() difficulty.Config { return &inheritedDifficulty{} })
	topologies.Register("chain_graph", "Connects each node to the next.", func() topologies.Config { return &chainGraph{} })
	config.Register("uniform_delay", "Gives every link one delay.", func() netem.Latency { return &uniformDelay{} })
	config.Register("isolation", "Disconnects nodes from the others.", func() netem.Fault { return &isolation{} })
	config.Register("first_only", "Gives the first miner all honest hashrate.", func() miner.Hashrate { return &firstOnlyHashrate{} })
}

type idleMiner struct {
	adversary.Mining `yaml:",inline"`
}

func (*idleMiner) Mine(_ adversary.Seat, honest miner.Strategy) miner.Strategy {
	return idleStrategy{honest}
}

type idleStrategy struct{ miner.Strategy }

func (idleStrategy) Power(*miner.Situation, *chain.Block) (float64, units.Time) {
	return 0, units.Never
}

type rejecter struct {
	adversary.Base `yaml:",inline"`
}

func (*rejecter) Vote(_ adversary.Seat, honest node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		setup.Lie = func(*pbft.Proposal, bool, bool) bool { return false }
		return honest(setup)
	}
}

type inheritedDifficulty struct{}

func (*inheritedDifficulty) Rule(int64) difficulty.Rule {
	return difficulty.Rule{Next: func(parent *chain.Block, _ int64) chain.Target { return parent.Target }}
}

type chainGraph struct{}

func (*chainGraph) Graph(nodeCount int, _ int64) (*topologies.Graph, error) {
	graph := &topologies.Graph{Nodes: nodeCount}
	for id := range units.Node(nodeCount - 1) {
		graph.Edges = append(graph.Edges, topologies.Edge{A: id, B: id + 1})
	}
	return graph, nil
}

type uniformDelay struct {
	Delay units.Time `yaml:"delay" required:"true" max:"1m" help:"The delay of every link."`
}

func (c *uniformDelay) Check() error {
	if c.Delay == 0 {
		return errors.New("delay must be positive")
	}
	return nil
}

func (c *uniformDelay) Delays(*topologies.Graph, int64) (netem.Delays, error) {
	return netem.Delays{Base: func(_, _ units.Node) (units.Time, error) { return c.Delay, nil }}, nil
}

type isolation struct {
	netem.Scope `yaml:",inline"`
}

func (*isolation) Effect() netem.Effect { return netem.Effect{Cut: true} }

type firstOnlyHashrate struct{}

func (*firstOnlyHashrate) Weights(miners []units.Node, _ int64) ([]float64, error) {
	weights := make([]float64, len(miners))
	weights[0] = 1
	return weights, nil
}

const extendedScenario = `
nodes: 6
duration: 12h
consensus: hybrid
pbft: {validators: n0-n3}
network: {topology: {kind: chain_graph}, latency: {kind: uniform_delay, delay: 250ms}}
mining: {difficulty: {kind: inherited}, hashrate: {kind: first_only}}
faults: [{kind: isolation, nodes: n5, at: 1h, for: 3h}]
adversaries:
  idle: {kind: idle_miner, nodes: n4, hashrate: 30%}
  byzantine: {kind: rejecter, nodes: n3}
trace: {messages: true}
`

func TestEachRegisteredKindTakesEffectOnEveryEngine(t *testing.T) {
	result := runtest.Same(t, runtest.Cluster(t, 2), runtest.Resolve(t, extendedScenario))

	blocks := runtest.FilterRows[*trace.Block](result)
	if len(blocks) < 30 {
		t.Fatalf("the run mined %d blocks, expected about 50", len(blocks))
	}
	for _, block := range blocks {
		if block.Miner != "n0" || block.Difficulty != 1 {
			t.Errorf("block %d has miner %s and difficulty %g, expected n0 and 1", block.Height, block.Miner, block.Difficulty)
		}
	}

	rejectCount := 0
	for _, vote := range runtest.FilterRows[*trace.Vote](result) {
		if vote.Node == 3 && vote.Verdict == "reject" {
			rejectCount++
		}
	}
	if rejectCount < 10 {
		t.Errorf("n3 rejected %d proposals, expected at least 10", rejectCount)
	}

	if actual := result.Faults[0].FrameCount; actual == 0 {
		t.Error("the isolation fault dropped no frame")
	}
	if actual := result.Scenario.Layout.Neighbors(0); len(actual) != 1 {
		t.Errorf("n0 has the neighbors %v, expected only n1", actual)
	}
	if actual := *result.Chain.PropagationP50Seconds; actual < 0.25 || actual > 1.25 {
		t.Errorf("median propagation is %gs, expected 1 to 5 hops of 0.25s", actual)
	}
}

func TestCheckMethodOfRegisteredKindIsCalled(t *testing.T) {
	source, err := scenario.Parse("extended.yaml", []byte(extendedScenario))
	if err != nil {
		t.Fatal(err)
	}
	_, err = source.Resolve("network.latency.delay=0s")
	if err == nil || !strings.Contains(err.Error(), "delay must be positive") {
		t.Errorf("a delay of 0s gave the error %v, expected that of uniformDelay.Check", err)
	}
}

func TestEveryDocumentedNameIsTested(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.FindRepositoryRoot(t), "docs/stability.md"))
	if err != nil {
		t.Fatal(err)
	}
	signatures, err := os.ReadFile("signatures_test.go")
	if err != nil {
		t.Fatal(err)
	}

	rows := regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|(.*)").FindAllStringSubmatch(string(page), -1)
	if len(rows) < 10 {
		t.Fatalf("docs/stability.md lists %d packages, expected at least 10", len(rows))
	}
	for _, row := range rows {
		packageName := filepath.Base(row[1])
		for _, match := range regexp.MustCompile("`([\\w.]+)`").FindAllStringSubmatch(row[2], -1) {
			// A member, such as Seat.Key, is a method expression or a key of a literal.
			pattern := packageName + `\.` + strings.Replace(match[1], ".", `(\)?\.|\{[^}]*)`, 1) + `\b`
			if !regexp.MustCompile(pattern).Match(signatures) {
				t.Errorf("signatures_test.go does not use %s.%s", packageName, match[1])
			}
		}
	}
}
