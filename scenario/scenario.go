package scenario

import (
	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/cpu"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/expectation"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/trustagent"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// Scenario is a resolved scenario: it is valid, every default is filled in, and every selection names its nodes.
// It is immutable, so runs may share it.
type Scenario struct {
	Version  int        `yaml:"version" min:"1" max:"1" help:"The version of the scenario format."`
	Name     string     `yaml:"name" help:"A name for reports and the run directory. Default: the file's name."`
	Seed     int64      `yaml:"seed" min:"0" max:"9007199254740991" help:"The seed of every random draw."`
	Nodes    int        `yaml:"nodes" min:"1" max:"100000" help:"The number of nodes. They are named n0, n1 and so on."`
	Duration units.Span `yaml:"duration" required:"true" help:"When the run ends: at a time, at a height (144 blocks) or after a number of PBFT rounds (600 rounds)."`
	Warmup   units.Span `yaml:"warmup,omitempty" help:"A time or a number of blocks at the start of duration, which no metric of profit, waiting or throughput counts. Default: 0."`

	Consensus config.Choice[protocol.Config] `yaml:"consensus" shorthand:"true" help:"The protocol: its name, or a mapping with its kind and its keys."`

	Network netem.Config `yaml:"network" help:"The links between the nodes."`
	Mining  miner.Config `yaml:"mining" only:"pow,hybrid" help:"Proof of work."`
	PBFT    pbft.Config  `yaml:"pbft" only:"pbft,hybrid" help:"The committee of validators."`

	CPU config.Choice[cpu.Model] `yaml:"cpu" shorthand:"true" only:"pbft,hybrid" or_with:"registered" help:"The time that a validator needs for each operation, or none."`

	Workload workload.Config `yaml:"workload,omitempty" help:"The transactions that clients submit."`

	Adversaries map[string]config.Choice[adversary.Config] `yaml:"adversaries,omitempty" help:"The attackers, each under a name of your choice."`
	Faults      []config.Choice[netem.Fault]               `yaml:"faults,omitempty" help:"The scheduled faults of nodes and links."`

	Defense defenseagent.Config `yaml:"defense" only:"pow,hybrid" help:"The defense against wave attacks."`
	Trust   trustagent.Config   `yaml:"trust" only:"pbft,hybrid" help:"The model that gives each validator a trust score."`
	Trace   TraceConfig         `yaml:"trace" help:"The optional tables of the trace, and its observer."`
	Expect  []string            `yaml:"expect,omitempty" help:"Conditions on the summary that must be true, such as chain.stale_rate < 0.02."`

	// Graph is the gossip topology, and Layout has the links with their delays and faults.
	Graph  *topologies.Graph `yaml:"-"`
	Layout *netem.Layout     `yaml:"-"`
	// StoredNetworkError is non-nil if [LoadStored] could not rebuild the network, so that Graph and Layout are placeholders.
	StoredNetworkError error `yaml:"-"`
	// HashrateShares is each node's share of the hashrate when every miner is running.
	HashrateShares []float64 `yaml:"-"`
	// ProtocolSpec describes the protocol on this network.
	ProtocolSpec protocol.Spec `yaml:"-"`
	// Period is the virtual time between the steps of the agents, which the protocol sets: the block time, or at least one height.
	// A run can stop only at a multiple of it, or at its duration.
	Period units.Time `yaml:"-"`

	members        []units.Node
	expectations   expectation.List
	unusedKeyNotes []string
}

// TraceConfig holds the keys under trace.
type TraceConfig struct {
	Arrivals bool            `yaml:"arrivals" only:"pow,hybrid" help:"Store arrivals.jsonl, which has a row for each block and node."`
	Messages bool            `yaml:"messages" help:"Store messages.jsonl, which has a row for each frame."`
	Observer units.Selection `yaml:"observer" only:"pow,hybrid" help:"The node whose best chain is recorded in tips.jsonl and evaluated by the defense. No mining adversary may control it. Default: the first that no fault or eclipse targets."`
}

func newDefaultScenario(name string) *Scenario {
	return &Scenario{
		Version:   1,
		Name:      name,
		Seed:      1,
		Nodes:     128,
		Consensus: config.NewChoice[protocol.Config](node.PoW),
		Network:   netem.DefaultConfig(),
		Mining:    miner.DefaultConfig(),
		PBFT:      pbft.DefaultConfig(),
		CPU:       config.NewChoice[cpu.Model](cpu.KindModeled),
		Defense:   defenseagent.DefaultConfig(),
		Trust:     trustagent.DefaultConfig(),
	}
}
