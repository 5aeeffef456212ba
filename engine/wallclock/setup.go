package wallclock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/nodefactory"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

const (
	// connectionPollInterval is the time between two checks whether all streams are open.
	connectionPollInterval = 50 * time.Millisecond
	// maxConnectionPollCount is the number of those checks after which the warm-up fails.
	maxConnectionPollCount = int(time.Minute / connectionPollInterval)
	// meshFormationHeartbeats is the number of heartbeats for which the warm-up continues once all streams are open.
	meshFormationHeartbeats = 3
)

// startEngine starts all the nodes of s in this process, runs the warm-up, calls onReady, and starts virtual time.
func startEngine(ctx context.Context, s *scenario.Scenario, speed float64, onReady func(address string)) (engine.Engine, error) {
	const usesSockets = true
	engineConfig, err := nodefactory.NewEngineConfig(s, usesSockets)
	if err != nil {
		return nil, err
	}

	hostNetwork, err := p2p.NewHostNetwork(ctx, p2p.NetworkConfig{}, s.Layout)
	if err != nil {
		return nil, err
	}
	// Canceling ctx interrupts the engine for its whole lifetime, because one period can take minutes.
	stopFailOnCancel := hostNetwork.FailOnCancel(ctx)
	context.AfterFunc(hostNetwork.Context(), func() { stopFailOnCancel() })

	e := newWallClockEngine(hostNetwork, engineConfig, speed)
	if s.HasMining() && !s.Mining.IsAnnounced() {
		e.blockSizeBytes = int(s.Mining.BlockSize)
	}
	for _, id := range units.ListFirstNodes(e.Layout.NodeCount()) {
		runner := newNodeRunner(e, id)
		runner.runStep(func() { runner.driver = engine.NewNodeDriver(engineConfig, id, runner) })
		e.runners = append(e.runners, runner)
		if err := runner.startGossipSub(); err != nil {
			e.Fail(fmt.Errorf("%s cannot start GossipSub: %w", id, err))
		}
	}

	e.runWarmUp()
	if e.Err() != nil {
		defer e.Close()
		return nil, e.Err()
	}
	onReady(e.formatPeerAddress(s.Trace.Observer.Nodes[0]))

	e.startTime = time.Now()
	return e, nil
}

// newWallClockEngine returns an engine that has no node runners yet.
func newWallClockEngine(hostNetwork *p2p.HostNetwork, config engine.Config, speed float64) *wallClockEngine {
	layout := config.Layout
	return &wallClockEngine{
		HostNetwork: hostNetwork,
		protocol:    config.Protocol,
		traffic:     netem.NewTraffic(layout),
		speed:       speed,
		lanes: [2][]laneState{
			engine.GossipLane: make([]laneState, layout.LinkCount()),
			engine.DirectLane: make([]laneState, layout.LinkCount()),
		},
		postedTasks:    make(chan func(), maxPostedTaskCount),
		scheduledTasks: netem.NewQueue[func()](layout),
		traceMessages:  config.TraceMessages,
		lateness:       latenessTracker{linkDelay: layout.ComputeDelayQuantile(0.5, 0)},
	}
}

// formatPeerAddress returns the multiaddress of the node id, including its peer ID.
func (e *wallClockEngine) formatPeerAddress(id units.Node) string {
	info := &peer.AddrInfo{ID: e.PeerID(id), Addrs: e.Host(id).Network().ListenAddresses()}
	multiaddrs, _ := peer.AddrInfoToP2pAddrs(info) // fails only for an invalid peer ID
	return multiaddrs[0].String()
}

// runWarmUp connects the nodes and gives their routers time to form a mesh. An error fails the engine.
func (e *wallClockEngine) runWarmUp() {
	e.AcceptDirectStreams(e.attachDirectStream)
	dialsDone := make(chan time.Time)
	go func() {
		defer close(dialsDone)
		e.DialLinks(e.ListenAddresses(), e.attachDirectStream)
	}()
	e.executePostedTasksUntil(dialsDone)

	for pollCount := 0; e.Err() == nil && !e.isFullyConnected(); pollCount++ {
		if pollCount == maxConnectionPollCount {
			e.Fail(errors.New("the GossipSub routers did not connect to all their neighbors within one minute"))
		}
		e.executePostedTasksUntil(time.After(connectionPollInterval))
	}

	meshFormationTime := meshFormationHeartbeats * e.buildGossipSubParams().HeartbeatInterval
	// At a high speed, a few heartbeats are too short for the routers' grafts to cross the sockets.
	e.executePostedTasksUntil(time.After(max(meshFormationTime, connectionPollInterval)))
}

// executePostedTasksUntil executes posted tasks until done is ready or the engine fails.
func (e *wallClockEngine) executePostedTasksUntil(done <-chan time.Time) {
	for {
		select {
		case task := <-e.postedTasks:
			task()
		case <-done:
			return
		case <-e.Context().Done():
			return
		}
	}
}

// isFullyConnected reports whether every direct stream is open and every router has the subscriptions of all its neighbors.
func (e *wallClockEngine) isFullyConnected() bool {
	for _, state := range e.lanes[engine.DirectLane] {
		if state.directStream == nil {
			return false
		}
	}

	for _, runner := range e.runners {
		if runner.topic == nil {
			continue
		}
		subscribers := runner.topic.ListPeers()
		for _, neighbor := range e.Layout.Neighbors(runner.id) {
			if !slices.Contains(subscribers, e.PeerID(neighbor)) {
				return false
			}
		}
	}
	return true
}
