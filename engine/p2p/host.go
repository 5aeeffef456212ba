package p2p

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/pnet"
	"github.com/libp2p/go-libp2p/core/sec"
	basichost "github.com/libp2p/go-libp2p/p2p/host/basic"
	"github.com/libp2p/go-libp2p/p2p/host/eventbus"
	"github.com/libp2p/go-libp2p/p2p/host/peerstore/pstoremem"
	"github.com/libp2p/go-libp2p/p2p/muxer/yamux"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/libp2p/go-libp2p/p2p/net/upgrader"
	"github.com/libp2p/go-libp2p/p2p/security/noise"
	libp2ptcp "github.com/libp2p/go-libp2p/p2p/transport/tcp"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/wavetank/wavetank/units"
)

// connectTimeout limits each stage of opening a connection or a stream: dialing, accepting and protocol negotiation.
const connectTimeout = time.Minute

// deriveIdentity derives the libp2p key and peer ID of node from the secret of its run. Every process of the run can
// therefore compute every peer ID, and a process without the secret cannot impersonate a node.
func deriveIdentity(secret []byte, node units.Node) (crypto.PrivKey, peer.ID, error) {
	keyMaterial := binary.BigEndian.AppendUint32(slices.Clip(secret), uint32(node))
	seed := sha256.Sum256(keyMaterial)
	privateKey, err := crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
	if err != nil {
		return nil, "", err
	}

	peerID, err := peer.IDFromPrivateKey(privateKey)
	return privateKey, peerID, err
}

// newHost returns a host that listens on a free port of listenAddress. psk may be nil.
//
// It assembles the host from its components, because the defaults of libp2p.New do not suit an emulator: a resource
// manager that accepts 8 connections from each non-loopback address, a connection manager that closes connections when
// there are more than 192, the relay transport, and listeners on every interface.
func newHost(privateKey crypto.PrivKey, peerID peer.ID, listenAddress netip.Addr, psk pnet.PSK) (_ host.Host, err error) {
	peerStore, err := pstoremem.NewPeerstore()
	if err != nil {
		return nil, err
	}
	if err := peerStore.AddPrivKey(peerID, privateKey); err != nil {
		return nil, err
	}

	eventBus := eventbus.NewBus()
	hostSwarm, err := swarm.NewSwarm(peerID, peerStore, eventBus,
		swarm.WithDialTimeout(connectTimeout),
		swarm.WithDialTimeoutLocal(connectTimeout),
	)
	if err != nil {
		return nil, err
	}

	basicHost, err := basichost.NewHost(hostSwarm, &basichost.HostOpts{
		EventBus:                eventBus,
		UserAgent:               "wavetank",
		NegotiationTimeout:      connectTimeout,
		DisableSignedPeerRecord: true,
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			basicHost.Close()
		}
	}()

	transport, err := newTCPTransport(privateKey, psk)
	if err != nil {
		return nil, err
	}
	if err := hostSwarm.AddTransport(transport); err != nil {
		return nil, err
	}

	anyPort := netip.AddrPortFrom(listenAddress, 0)
	multiaddr, err := manet.FromNetAddr(net.TCPAddrFromAddrPort(anyPort))
	if err != nil {
		return nil, err
	}
	if err := hostSwarm.AddListenAddr(multiaddr); err != nil {
		return nil, err
	}

	basicHost.Start()
	return basicHost, nil
}

// newTCPTransport returns a libp2p transport whose connections use Noise and yamux.
func newTCPTransport(privateKey crypto.PrivKey, psk pnet.PSK) (*libp2ptcp.TcpTransport, error) {
	muxers := []upgrader.StreamMuxer{{ID: yamux.ID, Muxer: newMuxer()}}
	noiseTransport, err := noise.New(noise.ID, privateKey, muxers)
	if err != nil {
		return nil, err
	}

	secureTransports := []sec.SecureTransport{noiseTransport}
	connUpgrader, err := upgrader.New(secureTransports, muxers, psk, nil, nil, upgrader.WithAcceptTimeout(connectTimeout))
	if err != nil {
		return nil, err
	}

	return libp2ptcp.NewTCPTransport(connUpgrader, nil, nil,
		libp2ptcp.DisableReuseport(), // with SO_REUSEPORT, the kernel may assign the same port to two hosts
		libp2ptcp.WithConnectionTimeout(connectTimeout),
	)
}

// newMuxer returns a yamux transport without wall-clock timers, so that a paused process loses no connection.
func newMuxer() *yamux.Transport {
	const (
		// unlimitedDuration disables a timer that yamux has no switch for.
		unlimitedDuration = 24 * 365 * time.Hour
		// streamWindowBytes is so large that a write never blocks until a read. That would be a deadlock, because the
		// goroutine that executes the nodes does both. The window is only a counter, and allocates no memory.
		streamWindowBytes = 1 << 30
	)

	muxer := *yamux.DefaultTransport
	muxer.EnableKeepAlive = false
	muxer.MeasureRTTInterval = unlimitedDuration
	muxer.ConnectionWriteTimeout = unlimitedDuration
	muxer.InitialStreamWindowSize = streamWindowBytes
	muxer.MaxStreamWindowSize = streamWindowBytes
	return &muxer
}
