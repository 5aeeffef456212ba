package tcp

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

const (
	defaultStallTimeout      = time.Minute
	defaultOutboundQueueSize = 1 << 16
	// startupTimeoutPerLink extends the timeout of Connect for each link of the layout, because a process may be idle
	// while other processes dial the links of a large graph.
	startupTimeoutPerLink = 20 * time.Millisecond
)

// Config configures a [Transport]. The zero value hosts all nodes in this process, on loopback.
type Config struct {
	p2p.NetworkConfig
	// StallTimeout is how long the stepping goroutine may be blocked on one stream before the transport fails. The default
	// is one minute.
	StallTimeout time.Duration
	// StartupTimeout is added to StallTimeout during [Transport.Connect].
	StartupTimeout time.Duration

	// outboundQueueSize is the capacity, in RPCs, of a router's queue for one neighbor. Tests reduce it to cause an overflow.
	outboundQueueSize int
}

// Listen starts the hosts and routers of the local nodes. [Transport.Connect] must be called next, once every process of
// the run is listening.
func Listen(ctx context.Context, config Config, engineConfig engine.Config) (*Transport, error) {
	layout := engineConfig.Layout
	hostNetwork, err := p2p.NewHostNetwork(ctx, config.NetworkConfig, layout)
	if err != nil {
		return nil, err
	}

	config.StallTimeout = cmp.Or(config.StallTimeout, defaultStallTimeout)
	config.outboundQueueSize = cmp.Or(config.outboundQueueSize, defaultOutboundQueueSize)
	t := &Transport{
		HostNetwork:    hostNetwork,
		config:         config,
		protocol:       engineConfig.Protocol,
		routers:        make([]*gossipRouter, layout.NodeCount()),
		parsedPayloads: make(chan []byte, 1),
		pipeChanged:    make(chan struct{}, 1),
	}
	t.createPipes()
	t.AcceptDirectStreams(t.attachDirectStream)

	for _, id := range units.ListFirstNodes(layout.NodeCount()) {
		if !t.IsLocal(id) {
			continue
		}
		t.routers[id] = newGossipRouter(t, id)
		if err := t.routers[id].startGossipSub(); err != nil {
			t.Close()
			return nil, fmt.Errorf("%s cannot start GossipSub: %w", id, err)
		}
	}
	return t, nil
}

// Connect dials the links of the layout. addresses contains the listen address of every node of the run.
//
// It returns once every stream of this process is open and every router has received the subscriptions of its neighbors,
// so the connections match the layout before virtual time starts.
func (t *Transport) Connect(ctx context.Context, addresses []netip.AddrPort) error {
	stopFailOnCancel := t.FailOnCancel(ctx)
	defer stopFailOnCancel()

	t.DialLinks(addresses, t.attachDirectStream)

	dialTimeout := time.Duration(t.Layout.LinkCount()) * startupTimeoutPerLink
	stopStartupWatchdog := t.startWatchdog(t.config.StallTimeout + t.config.StartupTimeout + dialTimeout)
	for _, p := range t.allPipes {
		t.waitUntil(p, func() bool { return p.unopenedEndCount == 0 })
	}
	stopStartupWatchdog()

	t.startWatchdog(t.config.StallTimeout) // runs until t fails or is closed
	return t.Err()
}

// createPipes creates a pipe for each lane of each link that has a local end. Only a gossip link has a gossip lane.
func (t *Transport) createPipes() {
	for _, lane := range []engine.Lane{engine.GossipLane, engine.DirectLane} {
		t.pipes[lane] = make([]*pipe, t.Layout.LinkCount())
		for link := range t.Layout.LinkCount() {
			p := &pipe{sender: t.Layout.Sender(link), receiver: t.Layout.Receiver(link), lane: lane}
			for _, end := range []units.Node{p.sender, p.receiver} {
				if t.IsLocal(end) {
					p.unopenedEndCount++
				}
			}

			hasLane := lane == engine.DirectLane || t.Layout.IsGossipLink(link)
			if hasLane && p.unopenedEndCount > 0 {
				t.pipes[lane][link] = p
				t.allPipes = append(t.allPipes, p)
			}
		}
	}
}

// attachDirectStream is the transport's [p2p.DirectStreamHandler].
func (t *Transport) attachDirectStream(outbound, inbound netem.Link, stream network.Stream) (isAccepted bool) {
	outboundPipe := t.pipes[engine.DirectLane][outbound]
	inboundPipe := t.pipes[engine.DirectLane][inbound]
	if !outboundPipe.attachSender(stream) {
		return false
	}
	if !inboundPipe.attachReceiver(stream) {
		return false
	}

	t.markEndOpen(outboundPipe)
	t.markEndOpen(inboundPipe)
	return true
}

// markEndOpen records that one local end of p is ready.
func (t *Transport) markEndOpen(p *pipe) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	p.unopenedEndCount--
	t.notifyPipeChanged(p)
	t.progressCount.Add(1)
}
