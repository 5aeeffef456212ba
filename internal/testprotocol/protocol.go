package testprotocol

import (
	"encoding/json/v2"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Name is the value of the key consensus that selects the protocol.
const Name = "slots"

// delaysPerSlot is the four message delays of a slot, and one as a margin.
const delaysPerSlot = 5

func init() {
	protocol.Register(Name, "A small BFT protocol for tests.", func() protocol.Config { return &Config{} })
}

// Config contains the keys of the protocol.
type Config struct {
	Quorum       int  `yaml:"quorum,omitempty" min:"1" help:"The size of a quorum. Default: more than two thirds of the nodes."`
	ForgetsLocks bool `yaml:"forgets_locks" help:"A crash discards the node's lock, which is unsafe."`
	SkipsCatchUp bool `yaml:"skips_catch_up" help:"Nodes never send decided values, so one that falls behind stalls."`
}

// NewProtocol implements [protocol.Config].
func (c *Config) NewProtocol(params protocol.RunParams) (protocol.Protocol, error) {
	const maxMessageBytes = 1000
	p := &slotProtocol{
		Config:       *c,
		slotDuration: delaysPerSlot * params.ComputeSlowDelay(maxMessageBytes+params.MaxBatchSize()),
		maxFaulty:    (len(params.Members) - 1) / 3,
	}
	if p.Quorum == 0 {
		p.Quorum = 2*len(params.Members)/3 + 1
	}
	return p, nil
}

type slotProtocol struct {
	Config
	slotDuration units.Time
	maxFaulty    int
}

func (p *slotProtocol) Spec() protocol.Spec {
	return protocol.Spec{
		Period:             p.slotDuration,
		ProgressTimeout:    units.Time(p.maxFaulty+10) * p.slotDuration,
		HasFixedTimeouts:   true,
		FaultTolerance:     p.maxFaulty,
		ToleratesByzantine: true,
		TakesBatches:       true,
		MessageKinds:       []string{kindStatus, kindPropose, kindPrepare, kindCommit, kindDecided},
		Tables:             []trace.Row{&Lock{}},
	}
}

func (p *slotProtocol) NewNode(env *protocol.Env) protocol.Node {
	return &replica{slotProtocol: p, env: env}
}

func (*slotProtocol) DecodeMessage(data []byte) (protocol.Message, error) {
	decoded := &message{}
	return decoded, json.Unmarshal(data, decoded)
}

const (
	kindStatus  = "status"
	kindPropose = "propose"
	kindPrepare = "prepare"
	kindCommit  = "commit"
	kindDecided = "decided"
)

// proposal is a value and its transactions.
type proposal struct {
	Name  string
	Batch protocol.Batch `json:",omitzero"`
}

type message struct {
	Type         string
	Slot, Height int64
	// Value is the proposed value or, in a status, the value that was locked in LockSlot.
	Value    proposal `json:",omitzero"`
	LockSlot int64    `json:",omitzero"`
	// Decided contains the values of consecutive heights, from Height.
	Decided []proposal `json:",omitempty"`
}

func (m *message) Kind() string    { return m.Type }
func (m *message) Subject() string { return m.Value.Name }

// Size implements [protocol.Sizer].
func (m *message) Size() int {
	const headerBytes, nameBytes = 64, 20
	size := headerBytes + m.Value.Batch.Size()
	for _, value := range m.Decided {
		size += nameBytes + value.Batch.Size()
	}
	return size
}

func (m *message) AppendBinary(buffer []byte) ([]byte, error) {
	data, err := json.Marshal(m)
	return append(buffer, data...), err
}

// Lock is the row that a node emits when it locks a value.
type Lock struct {
	protocol.RowHeader
	Height int64  `json:"height"`
	Slot   int64  `json:"slot"`
	Value  string `json:"value"`
}

// Table implements [trace.Row].
func (*Lock) Table() trace.Table { return "locks" }
