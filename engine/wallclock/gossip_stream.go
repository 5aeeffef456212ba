package wallclock

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/network"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
)

// delayedGossipStream is the stream on which a router writes to one neighbor. It passes the frames through the emulated
// network.
type delayedGossipStream struct {
	network.Stream
	engine *wallClockEngine
	link   netem.Link
}

// SetWriteDeadline ignores the router's deadline, which could expire before a frame with a long delay is written.
func (*delayedGossipStream) SetWriteDeadline(time.Time) error { return nil }

// Write takes one complete frame, which is how GossipSub writes, and posts a task that sends its content.
func (s *delayedGossipStream) Write(frame []byte) (int, error) {
	parts, err := splitGossipFrame(frame)
	if err != nil {
		return 0, err
	}

	e := s.engine
	e.postTask(func() {
		for _, part := range parts {
			var message protocol.WireMessage
			if part.payload != nil {
				message, _ = e.protocol.DecodeMessage(part.payload) // the receiver reports a decoding error
			}
			e.sendFrame(s.link, engine.GossipLane, part.frame, message, s.Stream)
		}
	})
	return len(frame), nil
}

// gossipFrame is a length-prefixed GossipSub RPC that publishes at most one message.
type gossipFrame struct {
	frame []byte
	// payload is the published message, or nil.
	payload []byte
}

// splitGossipFrame returns one frame for each message that frame publishes, and at least one. The first has the control messages.
// GossipSub puts all replies to an IWANT into one RPC, but the emulated network must delay, drop and trace each block by itself.
// The result shares no memory with frame, which GossipSub reuses.
func splitGossipFrame(frame []byte) ([]gossipFrame, error) {
	rpc := new(pb.RPC)
	_, bodyOffset := binary.Uvarint(frame)
	if err := proto.Unmarshal(frame[bodyOffset:], rpc); err != nil {
		return nil, err
	}
	messages := rpc.Publish
	if len(messages) == 0 {
		return []gossipFrame{{frame: slices.Clone(frame)}}, nil
	}

	var parts []gossipFrame
	for _, message := range messages {
		rpc.Publish = []*pb.Message{message}
		var encoded bytes.Buffer
		if _, err := protodelim.MarshalTo(&encoded, rpc); err != nil {
			return nil, err
		}
		parts = append(parts, gossipFrame{frame: encoded.Bytes(), payload: message.Data})
		rpc = new(pb.RPC)
	}
	return parts, nil
}
