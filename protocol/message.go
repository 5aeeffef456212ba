package protocol

import (
	"crypto/sha256"

	"github.com/wavetank/wavetank/chain"
)

// Message is a message between nodes. It may also implement [Sizer] and [SubjectNamer].
//
// On every engine a message is encoded when it is sent, and each receiver decodes its own copy. It must not be modified after it
// is sent, because an adversary may send it later.
type Message interface {
	// Kind returns the name of the message's type in traces and in faults: one of Spec.MessageKinds.
	Kind() string
	// AppendBinary appends the encoding that [Protocol.DecodeMessage] reads to buffer. Equal messages must have equal encodings.
	AppendBinary(buffer []byte) ([]byte, error)
}

// Sizer is a [Message] that stands for more bytes than it encodes, such as a block without its transactions.
type Sizer interface {
	// Size returns the modeled size of the message on a link, in bytes. The default is the length of its encoding.
	Size() int
}

// SubjectNamer is a [Message] that refers to a value.
type SubjectNamer interface {
	// Subject returns the text of the column block in messages.jsonl. The default is the empty string.
	Subject() string
}

// TaggedMessage lets the nodes of an adversary attach a value to a message of a registered protocol. A node that is sent one receives
// one, so it must be sent only to nodes that expect it. The tag takes no space on the modeled link.
type TaggedMessage struct {
	Message
	// Tag must not be 0.
	Tag uint8
}

// WireMessage is the form in which an engine carries a message. Every implementation is a pointer.
type WireMessage interface {
	Message
	Sizer
	SubjectNamer
}

// GossipMessage is a [WireMessage] that can be published.
type GossipMessage interface {
	WireMessage
	// GossipID returns the key by which duplicates are detected. A node receives only the first message with that key that reaches it
	// by gossip, and publishes at most one.
	GossipID() chain.ID
}

// encodedMessage is the [GossipMessage] that carries a message of a protocol that does not bypass the checks.
type encodedMessage struct {
	kind, subject string
	sizeBytes     int
	// tag is that of a TaggedMessage, or 0. On a socket it precedes data.
	tag  uint8
	data []byte
	// decoded is set if the message was read from a socket, and so has only one receiver.
	decoded Message
}

// newEncodedMessage returns the carrier of message, whose encoding is data.
func newEncodedMessage(message Message, data []byte) *encodedMessage {
	encoded := &encodedMessage{kind: message.Kind(), sizeBytes: len(data), data: data}
	if tagged, ok := message.(TaggedMessage); ok {
		message, encoded.tag = tagged.Message, tagged.Tag
	}
	if sizer, ok := message.(Sizer); ok {
		encoded.sizeBytes = sizer.Size()
	}
	if namer, ok := message.(SubjectNamer); ok {
		encoded.subject = namer.Subject()
	}
	return encoded
}

func (m *encodedMessage) Kind() string    { return m.kind }
func (m *encodedMessage) Subject() string { return m.subject }
func (m *encodedMessage) Size() int       { return m.sizeBytes }

func (m *encodedMessage) GossipID() chain.ID { return sha256.Sum256(m.data) }

func (m *encodedMessage) AppendBinary(buffer []byte) ([]byte, error) {
	return append(append(buffer, m.tag), m.data...), nil
}
