package p2p

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// EngineName is the name, in flags and manifests, of every engine that runs on libp2p hosts.
const EngineName = "tcp"

// errNetworkClosed is the result of [HostNetwork.Err] if the network was closed before any failure.
var errNetworkClosed = errors.New("the network was closed")

// HostNetwork contains the libp2p hosts of one process, and records the first failure of any of their streams. Its
// methods are safe for concurrent use.
type HostNetwork struct {
	// Layout contains the nodes and links of the whole run. It must not be reassigned.
	Layout *netem.Layout

	// hosts is indexed by node, and is nil for the nodes of other processes.
	hosts []host.Host
	// peerIDs and nodeByPeerID include the nodes of other processes.
	peerIDs      []peer.ID
	nodeByPeerID map[peer.ID]units.Node

	ctx       context.Context
	cancel    context.CancelCauseFunc
	onFailure func(error) // see [NetworkConfig.OnFailure]
	closeOnce sync.Once
}

// NewHostNetwork starts a listening host for each local node of layout. Canceling ctx aborts only this call; see
// [HostNetwork.FailOnCancel].
func NewHostNetwork(ctx context.Context, config NetworkConfig, layout *netem.Layout) (*HostNetwork, error) {
	if err := config.checkOpenFileLimit(layout); err != nil {
		return nil, err
	}
	if config.Secret == nil {
		config.Secret = []byte(rand.Text())
	}
	if !config.ListenAddress.IsValid() {
		config.ListenAddress = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}

	nodeCount := layout.NodeCount()
	n := &HostNetwork{
		Layout:       layout,
		hosts:        make([]host.Host, nodeCount),
		peerIDs:      make([]peer.ID, nodeCount),
		nodeByPeerID: make(map[peer.ID]units.Node, nodeCount),
		onFailure:    config.OnFailure,
	}
	n.ctx, n.cancel = context.WithCancelCause(context.Background())

	for _, node := range units.ListFirstNodes(nodeCount) {
		if err := n.addNode(ctx, config, node); err != nil {
			n.Close()
			return nil, fmt.Errorf("%s cannot listen: %w", node, err)
		}
	}
	return n, nil
}

// addNode records the peer ID of node, and starts its host if it is local.
func (n *HostNetwork) addNode(ctx context.Context, config NetworkConfig, node units.Node) error {
	privateKey, peerID, err := deriveIdentity(config.Secret, node)
	if err != nil {
		return err
	}
	n.peerIDs[node] = peerID
	n.nodeByPeerID[peerID] = node

	if err := ctx.Err(); err != nil {
		return err
	}
	if !config.includesNode(node) {
		return nil
	}
	n.hosts[node], err = newHost(privateKey, peerID, config.ListenAddress, config.PSK)
	return err
}

// IsLocal reports whether this process hosts node.
func (n *HostNetwork) IsLocal(node units.Node) bool { return n.hosts[node] != nil }

// Host returns the libp2p host of node, or nil if node is not local.
func (n *HostNetwork) Host(node units.Node) host.Host { return n.hosts[node] }

// PeerID returns the peer ID of node, which need not be local.
func (n *HostNetwork) PeerID(node units.Node) peer.ID { return n.peerIDs[node] }

// FindNode returns the node that has peerID. isNode is false for an observer.
func (n *HostNetwork) FindNode(peerID peer.ID) (node units.Node, isNode bool) {
	node, isNode = n.nodeByPeerID[peerID]
	return node, isNode
}

// FindLinks returns the link from node to the peer peerID and the link in the opposite direction. Both are
// [netem.NoLink] if that peer is an observer, or if the layout does not connect the two nodes.
func (n *HostNetwork) FindLinks(node units.Node, peerID peer.ID) (outbound, inbound netem.Link) {
	remoteNode, isNode := n.FindNode(peerID)
	if !isNode {
		return netem.NoLink, netem.NoLink
	}
	return n.Layout.FindLink(node, remoteNode), n.Layout.FindLink(remoteNode, node)
}

// ListenAddresses returns the address of each host, indexed by node. It is the zero value for a node that is not local.
func (n *HostNetwork) ListenAddresses() []netip.AddrPort {
	addresses := make([]netip.AddrPort, len(n.hosts))
	for node, nodeHost := range n.hosts {
		if nodeHost == nil {
			continue
		}
		multiaddr := nodeHost.Network().ListenAddresses()[0]
		address, _ := manet.ToNetAddr(multiaddr) // cannot fail: newHost created multiaddr from a TCP address
		addresses[node] = address.(*net.TCPAddr).AddrPort()
	}
	return addresses
}

// Context returns a context that is canceled when the network fails or is closed. Its cause is [HostNetwork.Err].
func (n *HostNetwork) Context() context.Context { return n.ctx }

// Err returns the first failure that Fail recorded. Without one it returns nil until Close, and an error after it.
func (n *HostNetwork) Err() error { return context.Cause(n.ctx) }

// Fail records err as the network's failure, and closes the sockets so that no goroutine stays blocked on one. If
// [NetworkConfig.OnFailure] is set, it passes err to that function instead, and blocks until Close. It does nothing if the
// network has already failed or been closed.
func (n *HostNetwork) Fail(err error) {
	if n.ctx.Err() != nil {
		return
	}
	if n.onFailure != nil {
		n.onFailure(err)
		<-n.ctx.Done()
		return
	}
	n.cancel(err)
	go n.Close()
}

// FailOnCancel arranges for Fail to be called with the cause of ctx, if ctx is canceled before stop is called.
func (n *HostNetwork) FailOnCancel(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { n.Fail(context.Cause(ctx)) })
}

// Close closes all hosts and waits until they have stopped. It may be called more than once.
func (n *HostNetwork) Close() {
	n.cancel(errNetworkClosed)
	n.closeOnce.Do(func() {
		var closers sync.WaitGroup
		for _, nodeHost := range n.hosts {
			if nodeHost != nil {
				closers.Go(func() { nodeHost.Close() })
			}
		}
		closers.Wait()
	})
}

// LinkError is a failure of the connection between two nodes. A cluster uses the nodes to identify the workers involved.
type LinkError struct {
	From, To units.Node
	// Err is the failure. Its message already names both nodes.
	Err error
}

// Error returns the message of e.Err.
func (e *LinkError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e *LinkError) Unwrap() error { return e.Err }
