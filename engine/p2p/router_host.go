package p2p

import (
	"cmp"
	"context"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
)

// RouterHost is the host that an engine gives to a GossipSub router. It prevents the router from dialing, because the
// [HostNetwork] opens all connections, and it lets the engine wrap or reject each gossip stream. All fields are required.
type RouterHost struct {
	host.Host
	// IsPeerAllowed reports whether the router may open a stream to a peer.
	IsPeerAllowed func(peer.ID) bool
	// WrapOutbound receives the result of opening a stream to an allowed peer: either stream or openErr. It returns the
	// stream that the router will use, or nil to reject it.
	WrapOutbound func(stream network.Stream, peerID peer.ID, openErr error) network.Stream
	// WrapInbound receives a stream that a remote peer opened. It returns the stream that the router will use, or nil to
	// reject it.
	WrapInbound func(stream network.Stream) network.Stream
}

// Connect implements [host.Host]. It does nothing.
func (*RouterHost) Connect(context.Context, peer.AddrInfo) error { return nil }

// NewStream implements [host.Host]. It opens a stream on an existing connection, and passes it through WrapOutbound.
func (h *RouterHost) NewStream(ctx context.Context, peerID peer.ID, protocols ...protocol.ID) (network.Stream, error) {
	if !h.IsPeerAllowed(peerID) {
		return nil, ErrUnexpectedStream
	}

	noDialCtx := network.WithNoDial(ctx, "the host network opens all connections")
	stream, err := h.Host.NewStream(noDialCtx, peerID, protocols...)
	wrappedStream := h.WrapOutbound(stream, peerID, err)
	if wrappedStream == nil {
		return nil, cmp.Or(err, ErrUnexpectedStream)
	}
	return wrappedStream, nil
}

// SetStreamHandler implements [host.Host]. Each stream passes through WrapInbound before it reaches handleStream.
func (h *RouterHost) SetStreamHandler(protocolID protocol.ID, handleStream network.StreamHandler) {
	h.Host.SetStreamHandler(protocolID, func(stream network.Stream) {
		wrappedStream := h.WrapInbound(stream)
		if wrappedStream == nil {
			_ = stream.Reset() // the stream is rejected even if the reset fails
			return
		}
		handleStream(wrappedStream)
	})
}
