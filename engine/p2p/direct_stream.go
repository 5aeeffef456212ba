package p2p

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/event"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peerstore"
	manet "github.com/multiformats/go-multiaddr/net"
	"golang.org/x/sync/errgroup"

	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// DirectProtocol is the libp2p protocol of votes and block sync. After a one-byte handshake in each direction, its
// streams carry the frames of [EncodeFrame].
const DirectProtocol = "/wavetank/direct/1"

// maxConcurrentDials is low so that no handshake times out while it waits for a CPU.
const maxConcurrentDials = 8

// ErrUnexpectedStream is the error for a stream that the layout does not allow, or that duplicates an open one.
var ErrUnexpectedStream = errors.New("the layout has no such link, or its stream is already open")

// DirectStreamHandler takes ownership of a local node's end of a direct stream. outbound is the link from that node to
// the remote node, and inbound is the opposite link. It returns false if these links already have a stream. It may be
// called from any goroutine.
type DirectStreamHandler func(outbound, inbound netem.Link, stream network.Stream) (isAccepted bool)

// AcceptDirectStreams makes each host accept direct streams from the nodes to which it has a link, and pass them to
// handleStream. Any other direct stream is reset.
func (n *HostNetwork) AcceptDirectStreams(handleStream DirectStreamHandler) {
	for node, nodeHost := range n.hosts {
		if nodeHost == nil {
			continue
		}
		nodeHost.SetStreamHandler(DirectProtocol, func(stream network.Stream) {
			if !n.acceptDirectStream(units.Node(node), stream, handleStream) {
				_ = stream.Reset() // the dialer is either not a linked node, or reports the error itself
			}
		})
	}
}

// acceptDirectStream sets up a direct stream that a remote peer opened to node.
func (n *HostNetwork) acceptDirectStream(node units.Node, stream network.Stream, handleStream DirectStreamHandler) (isAccepted bool) {
	outbound, inbound := n.FindLinks(node, stream.Conn().RemotePeer())
	if outbound == netem.NoLink {
		return false
	}
	if err := exchangeHandshake(stream); err != nil {
		return false
	}
	if !handleStream(outbound, inbound, stream) {
		return false
	}

	n.notifyRouterOfPeer(node, n.Layout.Receiver(outbound))
	return true
}

// DialLinks connects each local node to the higher-numbered nodes to which it has a link, and passes the direct stream of
// each connection to handleStream. The routers then open the gossip streams. addresses is indexed by node.
//
// It returns when all dials have finished. An error is passed to [HostNetwork.Fail] as a [LinkError].
func (n *HostNetwork) DialLinks(addresses []netip.AddrPort, handleStream DirectStreamHandler) {
	var dials errgroup.Group
	dials.SetLimit(maxConcurrentDials)

	for link := range n.Layout.LinkCount() {
		from, to := n.Layout.Sender(link), n.Layout.Receiver(link)
		isDialer := from < to && n.IsLocal(from)
		if !isDialer || n.Err() != nil {
			continue
		}

		dials.Go(func() error {
			defer process.ExitOnPanic()

			if err := n.dialNode(from, to, addresses[to], handleStream); err != nil {
				n.Fail(&LinkError{From: from, To: to, Err: fmt.Errorf("%s cannot connect to %s: %w", from, to, err)})
			}
			return nil
		})
	}
	_ = dials.Wait() // always nil: the errors went to Fail
}

// dialNode connects the local node from to the node to, which listens at address.
func (n *HostNetwork) dialNode(from, to units.Node, address netip.AddrPort, handleStream DirectStreamHandler) error {
	multiaddr, err := manet.FromNetAddr(net.TCPAddrFromAddrPort(address))
	if err != nil {
		return err
	}
	n.hosts[from].Peerstore().AddAddr(n.peerIDs[to], multiaddr, peerstore.PermanentAddrTTL)

	err = n.openDirectStream(from, to, handleStream)
	n.notifyRouterOfPeer(from, to)
	return err
}

// openDirectStream opens the direct stream from the local node from to the node to, and passes it to handleStream.
func (n *HostNetwork) openDirectStream(from, to units.Node, handleStream DirectStreamHandler) error {
	stream, err := n.hosts[from].NewStream(n.ctx, n.peerIDs[to], DirectProtocol)
	if err != nil {
		return err
	}
	if err := exchangeHandshake(stream); err != nil {
		return err
	}

	outbound, inbound := n.Layout.FindLink(from, to), n.Layout.FindLink(to, from)
	if !handleStream(outbound, inbound, stream) {
		return ErrUnexpectedStream
	}
	return nil
}

// exchangeHandshake writes one byte and reads one. Both ends call it, because libp2p defers a stream's protocol
// negotiation until the first read or write.
func exchangeHandshake(stream network.Stream) error {
	if _, err := stream.Write([]byte{0}); err != nil {
		return err
	}
	_, err := io.ReadFull(stream, make([]byte, 1))
	return err
}

// notifyRouterOfPeer emits the event that makes the router of node open a gossip stream to remoteNode. The router
// otherwise depends on libp2p's identify protocol, which times out after five seconds and is not retried, so on an
// overloaded machine the two nodes would never gossip.
func (n *HostNetwork) notifyRouterOfPeer(node, remoteNode units.Node) {
	emitter, err := n.hosts[node].EventBus().Emitter(new(event.EvtPeerProtocolsUpdated))
	if err != nil {
		n.Fail(err)
		return
	}
	defer emitter.Close()

	update := event.EvtPeerProtocolsUpdated{Peer: n.peerIDs[remoteNode], Added: pubsub.GossipSubDefaultProtocols}
	if err := emitter.Emit(update); err != nil {
		n.Fail(err)
	}
}
