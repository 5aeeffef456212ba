// Command toy is wavetank with one more protocol, paxos, which decides one value in each time slot.
// It has a deliberate bug, which docs/guides/protocol.md finds and fixes.
package main

import (
	"encoding/json/v2"
	"os"

	"github.com/wavetank/wavetank/cli"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

func main() { os.Exit(cli.Main()) }

func init() {
	protocol.Register("paxos", "Paxos with a rotating leader.", func() protocol.Config { return &config{} })
}

// config would hold the protocol's scenario keys.
type config struct{}

func (*config) NewProtocol(params protocol.RunParams) (protocol.Protocol, error) {
	slotDuration := 4*params.ComputeSlowDelay(1000) + units.Millisecond // a slot needs three message delays
	return &paxos{slotDuration: slotDuration, memberCount: len(params.Members)}, nil
}

type paxos struct {
	slotDuration units.Time
	memberCount  int
}

func (p *paxos) Spec() protocol.Spec {
	return protocol.Spec{
		Period:           p.slotDuration,
		ProgressTimeout:  units.Time(4*p.memberCount) * p.slotDuration,
		HasFixedTimeouts: true,
		FaultTolerance:   (p.memberCount - 1) / 2,
		MessageKinds:     []string{"promise", "propose", "accept", "decided"},
	}
}

func (p *paxos) NewNode(env *protocol.Env) protocol.Node { return &node{paxos: p, env: env} }

func (*paxos) DecodeMessage(data []byte) (protocol.Message, error) {
	decoded := &message{}
	return decoded, json.Unmarshal(data, decoded)
}

// vote is a value, with the slot in which it was proposed.
type vote struct {
	Slot  int
	Value string
}

type message struct {
	Type         string
	Slot, Height int
	Vote         vote
	Decided      []string // the values from Height on
}

func (m *message) Kind() string { return m.Type }

func (m *message) AppendBinary(buffer []byte) ([]byte, error) {
	data, err := json.Marshal(m)
	return append(buffer, data...), err
}
