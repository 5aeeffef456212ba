package p2p

import (
	"fmt"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"github.com/wavetank/wavetank/units"
)

// DropTracer is a [pubsub.RawTracer] that fails the network when a router drops a frame because a queue is full.
// GossipSub returns no error in that case, so the loss would otherwise go unnoticed.
type DropTracer struct {
	Network *HostNetwork
	// Node is the node whose router is traced.
	Node units.Node
}

// DropRPC implements [pubsub.RawTracer]. The router calls it when the outbound queue for receiver is full.
func (t DropTracer) DropRPC(_ *pubsub.RPC, receiver peer.ID) { t.reportOverflow("for", receiver) }

// RejectMessage implements [pubsub.RawTracer]. Only a full validation queue is a failure.
func (t DropTracer) RejectMessage(message *pubsub.Message, reason string) {
	if reason == pubsub.RejectValidationQueueFull {
		t.reportOverflow("from", message.ReceivedFrom)
	}
}

// reportOverflow fails the network for a dropped frame. direction is "for" if peerID is the frame's receiver, and "from"
// if it is the sender. The frames of an observer are ignored, because it is not part of the run.
func (t DropTracer) reportOverflow(direction string, peerID peer.ID) {
	remoteNode, isNode := t.Network.FindNode(peerID)
	if isNode {
		t.Network.Fail(fmt.Errorf("the router of %s dropped a frame %s %s: its queue overflowed", t.Node, direction, remoteNode))
	}
}

// The remaining methods of [pubsub.RawTracer] do nothing.

func (DropTracer) OnNewOutboundStream(peer.ID, protocol.ID)             {}
func (DropTracer) OnClosedOutboundStream(peer.ID)                       {}
func (DropTracer) Join(string)                                          {}
func (DropTracer) Leave(string)                                         {}
func (DropTracer) Graft(peer.ID, string)                                {}
func (DropTracer) Prune(peer.ID, string)                                {}
func (DropTracer) ValidateMessage(*pubsub.Message)                      {}
func (DropTracer) DeliverMessage(*pubsub.Message)                       {}
func (DropTracer) DuplicateMessage(*pubsub.Message)                     {}
func (DropTracer) ThrottlePeer(peer.ID)                                 {}
func (DropTracer) RecvRPC(*pubsub.RPC)                                  {}
func (DropTracer) SendRPC(*pubsub.RPC, peer.ID)                         {}
func (DropTracer) SendRPCCompleted(*pubsub.RPC, peer.ID, time.Duration) {}
func (DropTracer) UndeliverableMessage(*pubsub.Message)                 {}
