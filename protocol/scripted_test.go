package protocol_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func init() {
	protocol.Register("scripted", "Runs the callbacks of a test.", func() protocol.Config { return &scriptedConfig{} })
	protocol.Register("scripted_gossip", "The same, with gossip.", func() protocol.Config { return &scriptedGossipConfig{} })
}

// script contains the callbacks of the protocol "scripted", which are all optional. Each node ticks once per second.
type script struct {
	editSpec  func(*protocol.Spec)
	onCreate  func(env *protocol.Env)
	onStart   func(env *protocol.Env)
	onTick    func(env *protocol.Env)
	onReceive func(env *protocol.Env, from units.Node, message *textMessage)
	onCrash   func(env *protocol.Env)
	// isDeadlineStuck makes Deadline always return 0.
	isDeadlineStuck bool
}

// scriptByName lets a scenario refer to a script, so that the workers of a cluster find it too.
var scriptByName sync.Map

// registerScript returns the value of the key consensus that runs s under the protocol kind.
func registerScript(t *testing.T, kind string, s script) string {
	t.Helper()
	scriptByName.Store(t.Name(), s)
	return "{kind: " + kind + ", script: '" + t.Name() + "'}"
}

type scriptedConfig struct {
	Script string `yaml:"script" help:"The name of the test."`
}

type scriptedGossipConfig struct {
	scriptedConfig `yaml:",inline"`
}

func (*scriptedGossipConfig) UsesGossip() {}

func (*scriptedGossipConfig) SelectMembers(int) ([]units.Node, error) { return nil, nil }

func (c *scriptedConfig) NewProtocol(protocol.RunParams) (protocol.Protocol, error) {
	s, _ := scriptByName.Load(c.Script)
	return s.(script), nil
}

func (s script) Spec() protocol.Spec {
	spec := protocol.Spec{Period: units.Second, NeverCommits: true, MessageKinds: []string{"text"}, Tables: []trace.Row{&logRow{}}}
	if s.editSpec != nil {
		s.editSpec(&spec)
	}
	return spec
}

func (s script) NewNode(env *protocol.Env) protocol.Node {
	node := &scriptedNode{script: s, env: env}
	node.runCallback(s.onCreate)
	return node
}

// The texts of the messages for which DecodeMessage returns an error, and panics.
const (
	undecodableText = "undecodable"
	panickingText   = "panicking"
)

func (script) DecodeMessage(data []byte) (protocol.Message, error) {
	switch string(data) {
	case undecodableText:
		return nil, errors.New("unknown tag")
	case panickingText:
		panic("truncated")
	}
	return &textMessage{text: data, kind: "text"}, nil
}

type textMessage struct {
	text []byte
	kind string
}

func newTextMessage(text string) *textMessage { return &textMessage{text: []byte(text), kind: "text"} }

func (m *textMessage) Kind() string { return m.kind }

func (m *textMessage) AppendBinary(buffer []byte) ([]byte, error) {
	return append(buffer, m.text...), nil
}

type logRow struct {
	protocol.RowHeader
	Text string `json:"text"`
	// Count is a pointer, whose zero value gob would not carry from a worker.
	Count *int `json:"count"`
}

func (*logRow) Table() trace.Table { return "log" }

type scriptedNode struct {
	script
	env      *protocol.Env
	nextTick units.Time
}

func (n *scriptedNode) runCallback(callback func(*protocol.Env)) {
	if callback != nil {
		callback(n.env)
	}
}

func (n *scriptedNode) Start(now units.Time) {
	n.nextTick = now + units.Second
	n.runCallback(n.onStart)
}

func (n *scriptedNode) Crash(units.Time) { n.runCallback(n.onCrash) }

func (n *scriptedNode) Deadline() units.Time {
	if n.isDeadlineStuck {
		return 0
	}
	return n.nextTick
}

func (n *scriptedNode) Tick(now units.Time) {
	n.nextTick = now + units.Second
	n.runCallback(n.onTick)
}

func (n *scriptedNode) Receive(_ units.Time, from units.Node, message protocol.Message) {
	if n.onReceive != nil {
		n.onReceive(n.env, from, message.(*textMessage))
	}
}
