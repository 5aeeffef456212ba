package tcp

import (
	"errors"
	"io"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/sync/errgroup"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// firstLink is the link from n0 to n1 in a line topology.
const firstLink netem.Link = 0

// listenOnLineTopology returns a transport for a line of nodeCount nodes, which is not yet connected.
func listenOnLineTopology(t *testing.T, config Config, nodeCount int) *Transport {
	t.Helper()
	graph, err := new(topologies.Line).Graph(nodeCount, 1)
	if err != nil {
		t.Fatal(err)
	}
	layout, err := netem.NewLayout(netem.DefaultConfig(), graph, nil, nil, 1)
	if err != nil {
		t.Fatal(err)
	}

	sharedState := &node.SharedState{MiningRules: miner.NewRules(miner.DefaultConfig())}
	instance := &protocol.Instance{Protocol: sharedState, Spec: sharedState.Spec()}
	transport, err := Listen(t.Context(), config, engine.Config{Layout: layout, Protocol: instance})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(transport.Close)
	return transport
}

// connectTwoNodes returns a connected transport that hosts the neighbors n0 and n1.
func connectTwoNodes(t *testing.T, config Config) *Transport {
	t.Helper()
	transport := listenOnLineTopology(t, config, 2)
	if err := transport.Connect(t.Context(), transport.ListenAddresses()); err != nil {
		t.Fatal(err)
	}
	return transport
}

func newBlockAnnouncement(transport *Transport) *node.BlockAnnouncement {
	block := transport.protocol.Protocol.(*node.SharedState).MiningRules.Store.InternHeader(chain.Header{Nonce: 1})
	return &node.BlockAnnouncement{Block: block}
}

// waitForFailure waits until transport fails, and checks that its error contains expectedText.
func waitForFailure(t *testing.T, transport *Transport, expectedText string) {
	t.Helper()
	<-transport.Context().Done()
	if actual := transport.Err().Error(); !strings.Contains(actual, expectedText) {
		t.Errorf("transport error = %q, expected it to contain %q", actual, expectedText)
	}
}

func TestHostsListenOnLoopbackAndRejectUnknownPeers(t *testing.T) {
	transport := connectTwoNodes(t, Config{})
	for _, address := range transport.ListenAddresses() {
		if !address.Addr().IsLoopback() {
			t.Errorf("listen address = %s, expected a loopback address", address)
		}
	}

	nodeHost := transport.Host(0)
	unknownHost := listenOnLineTopology(t, Config{Secret: []byte("another run")}, 2).Host(1)
	if err := unknownHost.Connect(t.Context(), peer.AddrInfo{ID: transport.PeerID(0), Addrs: nodeHost.Addrs()}); err != nil {
		t.Fatal(err)
	}
	for _, protocol := range nodeHost.Mux().Protocols() {
		isPubSubProtocol := strings.Contains(string(protocol), "sub/")
		if protocol != p2p.DirectProtocol && !isPubSubProtocol {
			continue
		}

		stream, err := unknownHost.NewStream(t.Context(), transport.PeerID(0), protocol)
		if err == nil {
			_, _ = stream.Write([]byte{1, 2, 3}) // if the stream is already reset, the read fails too
			_, err = io.ReadAll(stream)
		}
		if !errors.Is(err, network.ErrReset) {
			t.Errorf("%s stream of an unknown peer: error = %v, expected %v", protocol, err, network.ErrReset)
		}
	}

	// The rejected streams must not affect the nodes' own streams.
	sent := newBlockAnnouncement(transport)
	transport.SendFrame(firstLink, engine.GossipLane, sent, true)
	sequenceNumber := transport.ExpectFrame(firstLink, engine.GossipLane)
	transport.PublishGossip(0, sent, false)
	transport.PrepareFrame(firstLink, engine.GossipLane, sequenceNumber)
	received := transport.ReceiveFrame(firstLink, engine.GossipLane, sequenceNumber)
	if err := transport.Err(); err != nil {
		t.Fatalf("transport error = %v, expected nil", err)
	}
	if actual := received.(*node.BlockAnnouncement).Block; actual != sent.Block {
		t.Errorf("received block = %v, expected %v", actual, sent.Block)
	}
}

func TestOutboundQueueOverflowFailsTransport(t *testing.T) {
	transport := connectTwoNodes(t, Config{outboundQueueSize: 1})

	// While the pipe is locked, the router's writer goroutine cannot drain its queue.
	p := transport.pipes[engine.GossipLane][firstLink]
	p.mutex.Lock()
	defer p.mutex.Unlock()

	for i := range byte(3) {
		_ = transport.routers[0].topic.Publish(transport.Context(), []byte{i}) // fails once the transport has failed
	}
	waitForFailure(t, transport, "the router of n0 dropped a frame for n1")
}

func TestValidationQueueOverflowFailsTransport(t *testing.T) {
	transport := connectTwoNodes(t, Config{})
	tracer := p2p.DropTracer{Network: transport.HostNetwork, Node: 1}
	nodeMessage := &pubsub.Message{ReceivedFrom: transport.PeerID(0)}
	observerMessage := &pubsub.Message{ReceivedFrom: "an observer"}

	tracer.RejectMessage(nodeMessage, pubsub.RejectValidationIgnored)
	tracer.RejectMessage(observerMessage, pubsub.RejectValidationQueueFull)
	if err := transport.Err(); err != nil {
		t.Fatalf("transport error after an ignored message and an observer's overflow = %v, expected nil", err)
	}

	tracer.RejectMessage(nodeMessage, pubsub.RejectValidationQueueFull)
	waitForFailure(t, transport, "the router of n1 dropped a frame from n0")
}

func TestUnexpectedGossipFrameFailsTransport(t *testing.T) {
	transport := connectTwoNodes(t, Config{})
	_ = transport.routers[1].topic.Publish(transport.Context(), []byte("published without SendFrame"))
	waitForFailure(t, transport, "the gossip stream from n1 to n0: GossipSub wrote a frame other than")
}

func TestWatchdogReportsStalledStream(t *testing.T) {
	transport := connectTwoNodes(t, Config{StallTimeout: time.Second, StartupTimeout: time.Minute})

	sequenceNumber := transport.ExpectFrame(firstLink, engine.DirectLane)
	actual := transport.ReceiveFrame(firstLink, engine.DirectLane, sequenceNumber)
	if actual != nil {
		t.Errorf("ReceiveFrame = %v, expected nil because no frame was sent", actual)
	}
	waitForFailure(t, transport, "the direct stream from n0 to n1: timed out")
}

func TestOnFailureKeepsOtherStreamsOpen(t *testing.T) {
	// Each node of a line has its own transport, as if it were in its own process.
	const nodeCount = 3
	transports := make([]*Transport, nodeCount)
	addresses := make([]netip.AddrPort, nodeCount)
	middleFailures := make(chan error, 16)
	for i := range transports {
		config := Config{IsLocal: func(id units.Node) bool { return int(id) == i }, Secret: []byte("shared")}
		if i == 1 {
			config.OnFailure = func(err error) { middleFailures <- err }
		}
		transports[i] = listenOnLineTopology(t, config, nodeCount)
		addresses[i] = transports[i].ListenAddresses()[i]
	}

	var connectCalls errgroup.Group
	for _, transport := range transports {
		connectCalls.Go(func() error { return transport.Connect(t.Context(), addresses) })
	}
	if err := connectCalls.Wait(); err != nil {
		t.Fatal(err)
	}
	first, middle, last := transports[0], transports[1], transports[2]

	first.Close()
	failure := <-middleFailures
	linkErr, ok := errors.AsType[*p2p.LinkError](failure)
	if !ok || min(linkErr.From, linkErr.To) != 0 {
		t.Fatalf("reported failure = %v, expected a LinkError for a link of n0", failure)
	}

	link := middle.Layout.FindLink(1, 2)
	sent := newBlockAnnouncement(middle)
	middle.SendFrame(link, engine.GossipLane, sent, true)
	middle.PublishGossip(1, sent, false)

	sequenceNumber := last.ExpectFrame(link, engine.GossipLane)
	last.PrepareFrame(link, engine.GossipLane, sequenceNumber)
	received := last.ReceiveFrame(link, engine.GossipLane, sequenceNumber)
	if received == nil {
		t.Errorf("ReceiveFrame at n2 = nil with transport error %v, expected the block from n1", last.Err())
	}
}

func TestLimitToOneCoreRestoresDefaultAndRespectsEnvironment(t *testing.T) {
	originalCoreCount := runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(originalCoreCount)

	t.Setenv("GOMAXPROCS", "")
	runtime.SetDefaultGOMAXPROCS()
	defaultCoreCount := runtime.GOMAXPROCS(0)

	limitedEngine := LimitToOneCore(&engine.Shard{})
	if actual := runtime.GOMAXPROCS(0); actual != 1 {
		t.Errorf("GOMAXPROCS before Close = %d, expected 1", actual)
	}
	limitedEngine.Close()
	if actual := runtime.GOMAXPROCS(0); actual != defaultCoreCount {
		t.Errorf("GOMAXPROCS after Close = %d, expected %d", actual, defaultCoreCount)
	}

	t.Setenv("GOMAXPROCS", "8")
	LimitToOneCore(&engine.Shard{})
	if actual := runtime.GOMAXPROCS(0); actual != defaultCoreCount {
		t.Errorf("GOMAXPROCS with the environment variable set = %d, expected it to stay %d", actual, defaultCoreCount)
	}
}
