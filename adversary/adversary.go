package adversary

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// Config is the struct of scenario keys of one adversary. A mining adversary embeds [Mining] and
// implements [Miner]. Any other embeds [Base], and implements [Voter], [NodeWrapper] or both.
type Config interface {
	// Common returns the keys that all adversaries have. Embedding [Base] or [Mining] provides it.
	Common() *Base
}

// Register adds a kind of adversary that scenarios can select by name. help is its description in
// the key reference, and newDefaultConfig returns a new Config with the kind's default values.
//
// Register panics unless the Config implements either [Miner] or one of the other two, because a method
// with the wrong signature would otherwise leave the nodes honest but labeled as attackers. It also
// panics if a Miner's default hashrate is not positive.
func Register(name, help string, newDefaultConfig func() Config) {
	defaultConfig := newDefaultConfig()
	minerConfig, isMiner := defaultConfig.(Miner)
	_, isVoter := defaultConfig.(Voter)
	_, isWrapper := defaultConfig.(NodeWrapper)
	if isMiner == (isVoter || isWrapper) {
		panic(fmt.Sprintf("adversary: the kind %q (%T) must implement exactly one of adversary.Miner and adversary.Voter or NodeWrapper",
			name, defaultConfig))
	}
	if isMiner && minerConfig.Holds().Hashrate <= 0 {
		panic(fmt.Sprintf("adversary: the kind %q has no hashrate by default; initialize its Mining with adversary.DefaultMining()", name))
	}

	config.Register(name, help, newDefaultConfig)
}

// Base contains the scenario keys that all adversaries have: their nodes and their attack intervals.
// Read the times through its methods, since a scenario sets either From and Until, or Intervals.
type Base struct {
	Nodes     units.Selection `yaml:"nodes" help:"The adversary's nodes, or the number of nodes to draw from the seed. Default: 1."`
	From      units.Time      `yaml:"from,omitempty" help:"The start time of the attack. Before it, the nodes behave honestly."`
	Until     units.Time      `yaml:"until,omitempty" above:"0s" help:"The end time of the attack. After it, the nodes behave honestly. Default: never."`
	Intervals []Interval      `yaml:"intervals,omitempty" help:"Replaces from and until for an attack that starts and stops more than once."`
}

// Common implements [Config].
func (b *Base) Common() *Base { return b }

// listOutsiders returns a new slice with those of nodes that the adversary does not control.
func (b *Base) listOutsiders(nodes []units.Node) []units.Node {
	return slices.DeleteFunc(slices.Clone(nodes), b.Nodes.Contains)
}

// Voter is an adversary whose nodes are Byzantine validators.
type Voter interface {
	Config
	// Vote returns the function that builds the replica of nodeContext.Node, given the function that builds
	// an honest one. The replica is used for the entire run, so it must check [Base.Attacks] before it deviates.
	Vote(nodeContext Seat, honest node.Voting) node.Voting
}

// NodeWrapper is an adversary that needs no knowledge of the protocol, because it only handles the messages of whole nodes.
// Under pbft and hybrid it wraps the validator's replica, unless it is also a [Voter].
type NodeWrapper interface {
	Config
	// WrapNode returns the function that builds nodeContext.Node, given the function that builds an honest node of the protocol that spec
	// describes. The node is used for the entire run, so it must check [Base.Attacks] before it deviates.
	WrapNode(nodeContext Seat, spec protocol.Spec, newHonestNode protocol.NodeFactory) protocol.NodeFactory
}

// Seat is the context of one of an adversary's nodes. The nodes may run in different processes, so they
// cannot share memory. They coordinate through messages, and by making identical draws from Key.
type Seat struct {
	// Node is the node whose behavior is being built.
	Node units.Node
	// Layout contains the links of the run and its fault schedule.
	Layout *netem.Layout
	// Mining is the section mining. It is nil unless the consensus is pow or hybrid.
	Mining *miner.Config
	// PBFT is the resolved section pbft. It is nil unless the consensus is pbft or hybrid.
	PBFT *pbft.Config
	// Key is the same for all nodes of the adversary. Key.With(int64(Node)) is specific to this node.
	Key Key
	// PoolSchedule is the same for all nodes of the adversary in this process, so that it is computed once.
	PoolSchedule *PoolSchedule
}

// Key identifies a deterministic sequence of random draws. For(purpose) and With(id) derive subkeys,
// Float(counter) returns one draw between 0 and 1, and Stream() returns the draws sequentially.
type Key = keyed.Key

// Stream returns the draws of a [Key] sequentially, through Float(), Between(low, high), IntN(n), Normal() and Exp().
type Stream = keyed.Stream
