package protocol

import (
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/cpu"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// Register adds a protocol that a scenario selects with `consensus: name`, or with `consensus: {kind: name, ...}` to set its keys.
// help is its description in the key reference, and newDefaultConfig returns a new Config with the default values.
// Call it from init. It panics if name is taken, or if the struct breaks a rule of package config.
func Register(name, help string, newDefaultConfig func() Config) {
	config.Register(name, help, newDefaultConfig)
}

// Config is the struct of a protocol's scenario keys. It may also implement [config.Checker], [Gossiper] and [MemberSelector].
type Config interface {
	// NewProtocol is called once when the scenario is validated, and once in each process of each run. Runs may be concurrent, so
	// it must not modify the Config. An error is reported as a problem of the scenario.
	NewProtocol(params RunParams) (Protocol, error)
}

// Gossiper is a [Config] whose nodes call [Env.Publish]. Its scenarios have the key network.topology.
type Gossiper interface {
	// UsesGossip is a marker, and is never called.
	UsesGossip()
}

// MemberSelector is a [Config] under which only some nodes are members. By default all are.
type MemberSelector interface {
	// SelectMembers returns the members of a run that has nodeCount nodes.
	SelectMembers(nodeCount int) ([]units.Node, error)
}

// Protocol holds the state that the nodes of one process share.
type Protocol interface {
	// Spec returns the properties that the checks and the fault search rely on.
	Spec() Spec
	// NewNode returns the node env.ID(). It must produce no output before [Node.Start].
	NewNode(env *Env) Node
	// DecodeMessage is the inverse of a message's AppendBinary method. It may keep data.
	DecodeMessage(data []byte) (Message, error)
}

// RunParams describes the run for which a [Protocol] is created.
type RunParams struct {
	Seed      int64
	NodeCount int
	// Members is sorted, and must not be modified.
	Members []units.Node
	// Layout contains the links of the run and its fault schedule.
	Layout *netem.Layout
	// CPU contains the costs of each member. Other nodes have none.
	CPU cpu.Costs
	// Workload describes the transactions: see [Env.TakeBatch] and [RunParams.MaxBatchSize].
	Workload workload.Config
	// UsesSockets is true if messages cross sockets. The behavior of a node must not depend on it.
	UsesSockets bool
	// BuiltinSettings contains the top-level sections of the scenario that configure pow, pbft and hybrid.
	BuiltinSettings any
}

// ComputeSlowDelay returns a time that a message of sizeBytes rarely exceeds without faults, even if every member sends one to every
// other: the 99th percentile of the slowest link, and the queues of the slowest uplink or downlink and of the processor.
// Deriving timeouts from it makes them fit any network.
func (p RunParams) ComputeSlowDelay(sizeBytes int) units.Time {
	queuedFrameCount := max(len(p.Members)-2, 0)
	queueingDelay := p.Layout.ComputeQueueingDelay(sizeBytes, queuedFrameCount) + p.CPU.ComputePhaseTime(len(p.Members))
	return p.Layout.ComputeDelayQuantile(0.99, sizeBytes) + queueingDelay
}

func (p RunParams) getCPUCosts(id units.Node) cpu.Costs {
	if _, isMember := slices.BinarySearch(p.Members, id); isMember {
		return p.CPU
	}
	return cpu.Costs{}
}

// NewKey returns a key for random draws that are equal at all nodes, such as a common coin or a leader schedule.
func (p RunParams) NewKey(purpose string) Key { return keyed.New(p.Seed, "protocol").For(purpose) }

// Key identifies a deterministic sequence of random draws. For(purpose) and With(id) derive subkeys,
// Float(counter) returns one draw between 0 and 1, and Stream() returns the draws sequentially.
type Key = keyed.Key

// Stream returns the draws of a [Key] sequentially, through Float(), Between(low, high), IntN(n), Uint64(), Normal() and Exp().
type Stream = keyed.Stream
