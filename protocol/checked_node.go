package protocol

import (
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxMessageBytes limits the encoding of a message to half of what a frame on a socket can hold.
	maxMessageBytes = 32 << 20
	// maxModeledBytes limits the modeled size of a message.
	maxModeledBytes = 1 << 30
	// maxValueBytes limits the length of a proposed or committed value.
	maxValueBytes = 256
	// maxOverdueTicks is the number of consecutive ticks after which a deadline that stays in the past fails the run.
	// The engine would otherwise call Tick in every microsecond.
	maxOverdueTicks = 10_000
)

// checkedNode stands between an engine and a node, as the engine's node and as the node's [Host]. It encodes each message and row
// when it is produced, and decodes a message for each receiver. So nodes share no memory through their messages, and a faulty codec
// has the same effect on every engine. It aborts a step that breaks a rule of this package.
type checkedNode struct {
	CompleteNode
	// Host is the engine's.
	Host
	instance *Instance
	env      *Env
	// isRunning is false until time 0 and while the node is crashed. isStopping is true during Stop.
	isRunning, isStopping bool
	overdueTickCount      int
}

func newCheckedNode(instance *Instance, env *Env, newNode NodeFactory) *checkedNode {
	node := &checkedNode{Host: env.host, instance: instance, env: env}
	node.CompleteNode = newNode(env.WithHost(node))
	return node
}

func (n *checkedNode) Crash(now units.Time) {
	n.isRunning = false
	n.CompleteNode.Crash(now)
}

func (n *checkedNode) HandleFaultChange(now units.Time, effects netem.NodeEffects, endedFaults []netem.Fault) {
	n.env.status.clockSkew = effects.ClockSkew
	n.isRunning = !effects.IsDown
	n.CompleteNode.HandleFaultChange(now, effects, endedFaults)
}

func (n *checkedNode) Receive(now units.Time, from units.Node, message Message) {
	encoded := message.(*encodedMessage)
	decoded := encoded.decoded
	if decoded == nil {
		var err error
		decoded, err = n.instance.decodeOwnMessage(slices.Clone(encoded.data))
		if err != nil {
			abortStep("%w (a message of kind %s from %s)", err, encoded.kind, from)
		}
	}

	if encoded.tag != 0 {
		decoded = TaggedMessage{Message: decoded, Tag: encoded.tag}
	}
	n.CompleteNode.Receive(now, from, decoded)
}

func (n *checkedNode) Tick(now units.Time) {
	n.CompleteNode.Tick(now)

	deadline := n.Deadline()
	if deadline > now {
		n.overdueTickCount = 0
		return
	}
	n.overdueTickCount++
	if n.overdueTickCount == maxOverdueTicks {
		abortStep("Deadline still returns %s after %d ticks; return a later time, or units.Never", deadline, maxOverdueTicks)
	}
}

func (n *checkedNode) Stop(now units.Time) {
	n.isStopping = true
	n.CompleteNode.Stop(now)
	n.Host.Emit(&trace.NodeFinalState{Node: n.env.id, Live: n.isRunning, Refused: n.env.status.rejectedCount})
}

func (n *checkedNode) Multicast(receivers []units.Node, message Message) {
	n.Host.Multicast(receivers, n.encodeMessage(message))
}

func (n *checkedNode) Publish(message Message) {
	if !n.instance.usesGossip {
		abortStep("it published a message, but its Config does not implement protocol.Gossiper")
	}
	n.Host.Publish(n.encodeMessage(message))
}

// encodeMessage validates an outgoing message, and returns its carrier.
func (n *checkedNode) encodeMessage(message Message) *encodedMessage {
	if !n.isRunning || n.isStopping {
		abortStep("it sent a message of kind %s before Start, while crashed, or in Stop", message.Kind())
	}

	data, err := message.AppendBinary(nil)
	if err != nil {
		abortStep("it cannot encode a message of kind %s: %w", message.Kind(), err)
	}
	encoded := newEncodedMessage(message, data)
	switch kinds := n.instance.Spec.MessageKinds; {
	case !slices.Contains(kinds, encoded.kind):
		abortStep("it sent a message of kind %q, which is not in Spec.MessageKinds %q", encoded.kind, kinds)
	case len(data) > maxMessageBytes:
		abortStep("a message of kind %s encodes to %d bytes (maximum %d)", encoded.kind, len(data), maxMessageBytes)
	case encoded.sizeBytes < 0 || encoded.sizeBytes > maxModeledBytes:
		abortStep("a message of kind %s has the size %d (valid range 0 to %d)", encoded.kind, encoded.sizeBytes, maxModeledBytes)
	}
	return encoded
}

func (n *checkedNode) Emit(row trace.Row) {
	if !n.isRunning && !n.isStopping {
		abortStep("it recorded a row of type %T before Start or while crashed", row)
	}

	switch row := row.(type) {
	case *trace.Proposal:
		checkValue(row.Block)
		n.Host.Emit(row)
	case *trace.Commit:
		checkValue(row.Block)
		n.Host.Emit(row)
	case *trace.BlockBody:
		checkValue(row.Block)
		n.Host.Emit(row)
	default:
		n.Host.Emit(n.encodeRow(row))
	}
}

// checkValue aborts the step unless value can be stored without loss.
func checkValue(value string) {
	if value == "" || len(value) > maxValueBytes || !utf8.ValidString(value) {
		abortStep("it recorded the value %.40q; a value has 1 to %d bytes of UTF-8, such as a hash in hexadecimal", value, maxValueBytes)
	}
}

// encodeRow validates a row of one of the protocol's own tables, and returns its encoding.
func (n *checkedNode) encodeRow(row trace.Row) *trace.EncodedRow {
	hasSameType := func(declared trace.Row) bool {
		return reflect.TypeOf(declared) == reflect.TypeOf(row) && declared.Table() == row.Table()
	}
	if !slices.ContainsFunc(n.instance.Spec.Tables, hasSameType) {
		abortStep("it emitted a row of type %T, which is not in Spec.Tables", row)
	}
	encoded, err := trace.EncodeRow(row)
	if err != nil {
		abortStep("it cannot encode a row of type %T: %w", row, err)
	}
	return encoded
}
