package engine

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// Lane identifies one of the two streams of a link.
type Lane uint8

const (
	// GossipLane carries the messages that a node publishes, through GossipSub.
	GossipLane Lane = iota
	// DirectLane carries the messages that a node addresses to specific peers, on a plain stream.
	DirectLane
)

// String returns the name of the lane in [trace.Message] rows.
func (l Lane) String() string { return [...]string{"gossip", "direct"}[l] }

// Transport carries frames over real connections. A shard calls it from one goroutine, and stops at the first error
// that Err returns. The delivered frames of each link and lane have consecutive sequence numbers, starting at 0.
type Transport interface {
	// SendFrame takes one frame that a node sends. isDelivered is false if the emulated network drops it. For a
	// gossip message the shard calls SendFrame once for each receiving neighbor, and then calls PublishGossip.
	SendFrame(link netem.Link, lane Lane, message protocol.WireMessage, isDelivered bool)
	// PublishGossip makes the GossipSub router of the node from send message to its neighbors. If isForward is true,
	// message is the one that ReceiveFrame has just returned. Otherwise the router publishes it as a new message.
	PublishGossip(from units.Node, message protocol.GossipMessage, isForward bool)
	// ExpectFrame registers the next frame to be delivered on link and lane, and returns its sequence number. Exactly
	// one call of ReceiveFrame or SkipFrame follows for that frame, unless it is in flight at the end of the run.
	ExpectFrame(link netem.Link, lane Lane) (sequenceNumber uint32)
	// PrepareFrame signals that ReceiveFrame will soon be called for a frame, so that its sender can write it to the
	// socket in advance.
	PrepareFrame(link netem.Link, lane Lane, sequenceNumber uint32)
	// ReceiveFrame waits for a frame and returns the message that was decoded from the socket's bytes.
	ReceiveFrame(link netem.Link, lane Lane, sequenceNumber uint32) protocol.WireMessage
	// FinishReceive is called after the node's step for the message that ReceiveFrame returned.
	FinishReceive()
	// SkipFrame discards a duplicate on the gossip lane. Its bytes still cross the socket, with those of a later frame.
	SkipFrame(link netem.Link, sequenceNumber uint32)
	// DrainFrames writes and reads all remaining frames.
	DrainFrames()
	// BytesRead returns the number of bytes that have been read from the sockets.
	BytesRead() int64
	// Err returns the transport's first error, or nil.
	Err() error
	// Close closes the connections.
	Close()
}
