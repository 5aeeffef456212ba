package wallclock

import (
	"context"
	"errors"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
)

const (
	// targetMeshSize and minMeshSize are GossipSub's D and Dlo, with the values of Ethereum's consensus layer. The library's
	// defaults, 6 and 5, leave so many links of a graph of degree 8 unused that blocks propagate 12% more slowly than in
	// virtual time.
	targetMeshSize = 8
	minMeshSize    = 6
	// routerQueueSize is the capacity of a router's validation queue and of each outbound queue. It is larger than the
	// default, because a router drops frames when a queue is full.
	routerQueueSize = 4096
)

// errObserverPublished makes GossipSub discard an RPC in which an observer publishes a message.
var errObserverPublished = errors.New("observers may not publish")

// buildGossipSubParams returns the parameters under which a router acts as it would in real time, on blocks of the modeled size.
func (e *wallClockEngine) buildGossipSubParams() pubsub.GossipSubParams {
	params := pubsub.DefaultGossipSubParams()
	params.D = targetMeshSize
	params.Dlo = minMeshSize
	params.SlowHeartbeatWarning = 0 // disables the warning

	for _, duration := range []*time.Duration{
		&params.HeartbeatInterval, &params.PruneBackoff, &params.GraftFloodThreshold, &params.IWantFollowupTime,
	} {
		*duration = time.Duration(float64(*duration) / e.speed)
	}

	// The router compares the threshold with a message's real length, and only a block's header is sent.
	if e.blockSizeBytes >= params.IDontWantMessageThreshold {
		params.IDontWantMessageThreshold = 0
	}
	return params
}

// startGossipSub starts the node's router and sets r.topic, unless the node has no neighbors. The router signs its messages
// and selects its own mesh, as it does by default.
func (r *nodeRunner) startGossipSub() error {
	e := r.engine
	if len(e.Layout.Neighbors(r.id)) == 0 {
		return nil
	}

	routerHost := &p2p.RouterHost{
		Host:          e.Host(r.id),
		IsPeerAllowed: r.isGossipAllowed,
		WrapOutbound:  r.wrapOutboundStream,
		WrapInbound:   func(stream network.Stream) network.Stream { return stream },
	}
	gossipSub, err := pubsub.NewGossipSub(e.Context(), routerHost,
		pubsub.WithGossipSubParams(e.buildGossipSubParams()),
		pubsub.WithPeerOutboundQueueSize(routerQueueSize),
		pubsub.WithValidateQueueSize(routerQueueSize),
		pubsub.WithAppSpecificRpcInspector(r.inspectRPC),
		pubsub.WithRawTracer(p2p.DropTracer{Network: e.HostNetwork, Node: r.id}),
	)
	if err != nil {
		return err
	}
	if err := gossipSub.RegisterTopicValidator(p2p.Topic, r.validateMessage, pubsub.WithValidatorInline(true)); err != nil {
		return err
	}

	r.topic, err = p2p.JoinTopic(gossipSub)
	return err
}

// inspectRPC counts each RPC from a node as a received frame. It lets an observer subscribe, but not publish.
func (r *nodeRunner) inspectRPC(sender peer.ID, rpc *pubsub.RPC) error {
	e := r.engine
	_, inbound := e.FindLinks(r.id, sender)
	if inbound == netem.NoLink {
		if len(rpc.Publish) > 0 {
			return errObserverPublished
		}
		return nil
	}

	// This is the router's event loop, for which the stepping goroutine waits when it publishes. Blocking here on a full
	// task queue would be a deadlock.
	go e.postTask(func() { e.recordFrameReceived(inbound, engine.GossipLane) })
	return nil
}

// validateMessage passes a received gossip message to the node, and accepts it if the node forwards it. The node's own
// publications are always accepted.
func (r *nodeRunner) validateMessage(_ context.Context, senderID peer.ID, message *pubsub.Message) pubsub.ValidationResult {
	e := r.engine
	if senderID == e.PeerID(r.id) {
		return pubsub.ValidationAccept
	}

	sender, _ := e.FindNode(senderID) // inspectRPC has discarded the messages of observers
	forwardDecision := make(chan bool, 1)
	e.postTask(func() { forwardDecision <- r.deliverMessage(sender, engine.GossipLane, message.Data) })

	select {
	case isForwarded := <-forwardDecision:
		if isForwarded {
			return pubsub.ValidationAccept
		}
	case <-e.Context().Done():
	}
	return pubsub.ValidationIgnore
}

// isGossipAllowed reports whether the router may open a stream to peerID. It may to a neighbor and to an observer, but not
// to a node whose link has only the direct lane.
func (r *nodeRunner) isGossipAllowed(peerID peer.ID) bool {
	outbound, _ := r.engine.FindLinks(r.id, peerID)
	return outbound == netem.NoLink || r.engine.Layout.IsGossipLink(outbound)
}

// wrapOutboundStream adds the emulated delay to a stream to a neighbor. A stream to an observer has no delay.
func (r *nodeRunner) wrapOutboundStream(stream network.Stream, peerID peer.ID, openErr error) network.Stream {
	outbound, _ := r.engine.FindLinks(r.id, peerID)
	if openErr != nil || outbound == netem.NoLink {
		return stream
	}
	return &delayedGossipStream{Stream: stream, engine: r.engine, link: outbound}
}
