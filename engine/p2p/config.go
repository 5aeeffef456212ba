package p2p

import (
	"fmt"
	"net/netip"

	"github.com/libp2p/go-libp2p/core/pnet"

	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// NetworkConfig configures a [HostNetwork]. The zero value hosts all nodes in this process, on 127.0.0.1.
type NetworkConfig struct {
	// IsLocal reports whether this process hosts a node. If it is nil, all nodes are local.
	IsLocal func(units.Node) bool
	// ListenAddress is the IP address on which the hosts listen. The default is 127.0.0.1.
	ListenAddress netip.Addr
	// Secret determines the keys of all hosts. It must be random, and the same in all processes of a run. The default is
	// a new random value.
	Secret []byte
	// PSK is the pre-shared key of a libp2p private network, or nil for none.
	PSK pnet.PSK
	// OnFailure, if set, receives the errors that are passed to [HostNetwork.Fail], on any goroutine. The goroutine that
	// failed then blocks until the network is closed, and the other streams stay open. If they were closed instead, the
	// other processes of the run would report this process as the cause of the failure.
	OnFailure func(error)
}

// includesNode reports whether node is local.
func (c NetworkConfig) includesNode(node units.Node) bool { return c.IsLocal == nil || c.IsLocal(node) }

// checkOpenFileLimit returns an error if the sockets of the local nodes would exceed the process's limit on open files.
// A node needs one listener, and one socket for each of its outbound links.
func (c NetworkConfig) checkOpenFileLimit(layout *netem.Layout) error {
	const reservedFileCount = 64 // for trace files, the network poller and the cluster's control plane

	requiredFileCount := uint64(reservedFileCount)
	for _, node := range units.ListFirstNodes(layout.NodeCount()) {
		if c.includesNode(node) {
			requiredFileCount++
		}
	}
	for link := range layout.LinkCount() {
		if c.includesNode(layout.Sender(link)) {
			requiredFileCount++
		}
	}

	limit := process.ReadOpenFileLimit()
	if requiredFileCount > limit {
		return fmt.Errorf("these peers need %d open files for their sockets, but the limit is %d; raise it (ulimit -n %[1]d), "+
			"distribute the peers with --workers, or use --engine memory, which gives the same trace", requiredFileCount, limit)
	}
	return nil
}
