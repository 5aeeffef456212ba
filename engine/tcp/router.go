package tcp

import (
	"crypto/sha256"
	"errors"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

var (
	// errNotForwarded makes GossipSub discard an RPC.
	errNotForwarded = errors.New("the node does not forward the message")
	// errStreamReopened reports a second outbound stream to one neighbor, which GossipSub opens only if the first has failed.
	errStreamReopened = errors.New("the stream failed, and GossipSub tried to reopen it")
)

// gossipRouter connects the GossipSub router of one local node to the transport.
type gossipRouter struct {
	transport *Transport
	node      units.Node
	// topic is nil if the node has no neighbors.
	topic *pubsub.Topic
	// forwardDecisions carries one value for each payload that inspectRPC sends to the stepping goroutine: whether the node
	// forwards that message.
	forwardDecisions chan bool
}

func newGossipRouter(transport *Transport, node units.Node) *gossipRouter {
	return &gossipRouter{transport: transport, node: node, forwardDecisions: make(chan bool, 1)}
}

// startGossipSub starts the router and sets r.topic, unless the node has no neighbors.
//
// The neighbors are GossipSub direct peers, and the mesh is empty. The router therefore forwards only along the scenario's
// graph, and its heartbeat, which runs on the wall clock, has nothing to send.
func (r *gossipRouter) startGossipSub() error {
	t := r.transport
	var neighbors []peer.AddrInfo
	for _, neighbor := range t.Layout.Neighbors(r.node) {
		neighbors = append(neighbors, peer.AddrInfo{ID: t.PeerID(neighbor)})
	}
	if len(neighbors) == 0 {
		return nil
	}

	routerHost := &p2p.RouterHost{
		Host:          t.Host(r.node),
		IsPeerAllowed: r.isNeighbor,
		WrapOutbound:  r.wrapOutboundStream,
		WrapInbound:   r.acceptInboundStream,
	}
	gossipSub, err := pubsub.NewGossipSub(t.Context(), routerHost,
		pubsub.WithGossipSubParams(newGossipSubParams()),
		pubsub.WithDirectPeers(neighbors),
		pubsub.WithNoAuthor(),
		pubsub.WithMessageIdFn(computeMessageID),
		pubsub.WithMaxMessageSize(p2p.MaxFrameBytes),
		// The shard detects duplicates, in virtual time. GossipSub's own cache is redundant, so its entries expire early.
		pubsub.WithSeenMessagesTTL(time.Second),
		pubsub.WithAppSpecificRpcInspector(r.inspectRPC),
		pubsub.WithValidateWorkers(1),
		pubsub.WithPeerOutboundQueueSize(t.config.outboundQueueSize),
		pubsub.WithRawTracer(p2p.DropTracer{Network: t.HostNetwork, Node: r.node}),
	)
	if err != nil {
		return err
	}

	r.topic, err = p2p.JoinTopic(gossipSub)
	return err
}

// newGossipSubParams returns parameters with which a router sends only its subscription and the nodes' messages.
func newGossipSubParams() pubsub.GossipSubParams {
	params := pubsub.DefaultGossipSubParams()

	// The mesh is empty.
	params.D = 0
	params.Dlo = 0
	params.Dhi = 0
	params.Dout = 0
	params.Dscore = 0

	// No peer requests past messages, so the message cache covers only one heartbeat.
	params.HistoryLength = 1
	params.HistoryGossip = 1

	// The router's own connection attempts do nothing: see [p2p.RouterHost.Connect].
	params.Connectors = 1
	params.DirectConnectInitialDelay = 0

	// No message is large enough to cause an IDONTWANT.
	params.IDontWantMessageThreshold = p2p.MaxFrameBytes
	return params
}

// computeMessageID identifies a message by a hash of its content, because it has no author and no sequence number.
func computeMessageID(message *pb.Message) string {
	const idBytes = 16
	hash := sha256.Sum256(message.Data)
	return string(hash[:idBytes])
}

// inspectRPC passes the payload of a received RPC to the stepping goroutine, and returns nil if the node forwards the
// message. It runs in the router's event loop, so forwards are sent in the order of the steps. A topic validator runs
// outside that loop, and would not preserve the order.
func (r *gossipRouter) inspectRPC(sender peer.ID, rpc *pubsub.RPC) error {
	t := r.transport
	if len(rpc.Publish) == 0 {
		// The RPC is the neighbor's subscription. The event loop records it before it processes any other event.
		_, inboundPipe := r.findPipes(sender)
		t.markEndOpen(inboundPipe)
		return nil
	}

	t.parsedPayloads <- rpc.Publish[0].Data
	select {
	case isForward := <-r.forwardDecisions:
		if isForward {
			return nil
		}
	case <-t.Context().Done():
	}
	return errNotForwarded
}

// findPipes returns the node's gossip pipes to and from peerID. Both are nil if that peer is not a neighbor.
func (r *gossipRouter) findPipes(peerID peer.ID) (outboundPipe, inboundPipe *pipe) {
	outbound, inbound := r.transport.FindLinks(r.node, peerID)
	if outbound == netem.NoLink {
		return nil, nil
	}
	gossipPipes := r.transport.pipes[engine.GossipLane]
	return gossipPipes[outbound], gossipPipes[inbound]
}

func (r *gossipRouter) isNeighbor(peerID peer.ID) bool {
	outboundPipe, _ := r.findPipes(peerID)
	return outboundPipe != nil
}

// wrapOutboundStream attaches the router's stream to the pipe to neighbor. Any error fails the transport.
func (r *gossipRouter) wrapOutboundStream(stream network.Stream, neighbor peer.ID, openErr error) network.Stream {
	p, _ := r.findPipes(neighbor)
	if openErr != nil {
		r.transport.failOnError(p, openErr)
		return nil
	}
	if !p.attachSender(stream) {
		r.transport.failOnError(p, errStreamReopened)
		return nil
	}
	return &outboundGossipStream{Stream: stream, transport: r.transport, pipe: p}
}

// acceptInboundStream attaches a neighbor's stream to its pipe, and reads the first frame, which is the neighbor's
// subscription. It rejects a stream from any other peer, and a second stream from a neighbor.
func (r *gossipRouter) acceptInboundStream(stream network.Stream) network.Stream {
	_, p := r.findPipes(stream.Conn().RemotePeer())
	if p == nil {
		return nil
	}
	if !p.attachReceiver(stream) {
		return nil
	}
	p.routerInput = make(chan []byte, 1)

	subscription, _, err := p2p.ReadFrame(p.reader, nil)
	r.transport.failOnError(p, err)
	return &inboundGossipStream{Stream: stream, transport: r.transport, pipe: p, unreadBytes: subscription}
}
