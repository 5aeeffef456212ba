package engine

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// event is an element of a shard's queue: a command, a frame or a tick. Its rank encodes the node and the kind.
type event = netem.Event[delivery]

// delivery is the value of a frame's event. Commands and ticks have the zero value.
type delivery struct {
	envelope *envelope
	link     netem.Link
	// sequenceNumber is the result of [Transport.ExpectFrame], or 0 without a transport.
	sequenceNumber uint32
}

// envelope contains a sent message and its size. All the frames of the message share it.
type envelope struct {
	// message is nil if another shard sent it. The transport then supplies it on delivery.
	message protocol.WireMessage
	// gossip is nil on the direct lane.
	gossip    *gossipState
	sizeBytes int
	// hasPassedDownlink is true in the copy that the second event of a frame has, after its wait for the receiver's downlink.
	hasPassedDownlink bool
}

func (e *envelope) getLane() Lane {
	if e.gossip != nil {
		return GossipLane
	}
	return DirectLane
}

// The rank orders events that have the same time. From the most to the least significant bits it contains the node,
// the source and an index. The source values make a node process commands first, then frames by sender, then its tick.
// The index orders the commands of a period, and the frames of a link.
const (
	rankIndexBits  = 30
	rankSourceBits = 17
	rankIndexMask  = 1<<rankIndexBits - 1
	rankSourceMask = 1<<rankSourceBits - 1

	sourceCommand = 0
	// sourceFirstSender is the source of a frame from node 0. The other senders follow in node order.
	sourceFirstSender = 1
	// sourceTickScan is the source of the scan of distantTicks, which belongs to no node.
	sourceTickScan = rankSourceMask - 1
	sourceTick     = rankSourceMask
)

// encodeRank returns the rank of an event for the node to. It keeps the low rankIndexBits bits of index.
func encodeRank(to units.Node, source int, index uint64) uint64 {
	return (uint64(to)<<rankSourceBits|uint64(source))<<rankIndexBits | index&rankIndexMask
}

// decodeRank is the inverse of encodeRank.
func decodeRank(rank uint64) (to units.Node, source int, index uint64) {
	to = units.Node(rank >> (rankSourceBits + rankIndexBits))
	source = int(rank >> rankIndexBits & rankSourceMask)
	return to, source, rank & rankIndexMask
}
