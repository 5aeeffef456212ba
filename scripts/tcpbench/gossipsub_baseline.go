package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/libp2p/go-libp2p"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/topologies"
)

const (
	payloadSizeBytes = 200
	baselineTimeout  = 20 * time.Minute
	// meshFormationHeartbeatCount is the number of heartbeats to wait before the first message. Each heartbeat extends the mesh.
	meshFormationHeartbeatCount = 3
)

// gossipPeer is a libp2p host with a GossipSub router that subscribes to one topic.
type gossipPeer struct {
	host         host.Host
	topic        *pubsub.Topic
	subscription *pubsub.Subscription
}

// measureGossipSubBaseline returns the mean CPU time that go-libp2p with default options takes to deliver one signed message
// to every node of graph, over loopback with no added delay. It sends messageCount messages, one at a time, from each node in turn.
// The CPU time of starting and connecting the peers is excluded.
func measureGossipSubBaseline(graph *topologies.Graph, messageCount int) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(context.Background(), baselineTimeout)
	defer cancel()

	peers := make([]gossipPeer, graph.Nodes)
	for i := range peers {
		peerHost, err := libp2p.New(libp2p.ListenAddrStrings("/ip4/127.0.0.1/tcp/0"))
		if err != nil {
			return 0, err
		}
		defer peerHost.Close()
		peers[i], err = newGossipPeer(ctx, peerHost)
		if err != nil {
			return 0, err
		}
	}
	if err := connectPeers(ctx, peers, graph.Edges); err != nil {
		return 0, err
	}
	time.Sleep(meshFormationHeartbeatCount * pubsub.GossipSubHeartbeatInterval)

	startCPUTime, _ := process.ReadResourceUsage()
	for messageIndex := range messageCount {
		sender := peers[messageIndex%len(peers)]
		if err := broadcastMessage(ctx, sender, peers); err != nil {
			return 0, fmt.Errorf("baseline message %d: %w", messageIndex, err)
		}
	}
	endCPUTime, _ := process.ReadResourceUsage()
	return (endCPUTime - startCPUTime) / time.Duration(messageCount), nil
}

func newGossipPeer(ctx context.Context, peerHost host.Host) (gossipPeer, error) {
	router, err := pubsub.NewGossipSub(ctx, peerHost)
	if err != nil {
		return gossipPeer{}, err
	}
	topic, err := router.Join("blocks")
	if err != nil {
		return gossipPeer{}, err
	}
	subscription, err := topic.Subscribe()
	if err != nil {
		return gossipPeer{}, err
	}
	return gossipPeer{host: peerHost, topic: topic, subscription: subscription}, nil
}

// connectPeers opens one connection for each of edges, whose endpoints are indexes into peers.
func connectPeers(ctx context.Context, peers []gossipPeer, edges []topologies.Edge) error {
	for _, edge := range edges {
		dialer := peers[edge.A].host
		listener := peers[edge.B].host
		if err := dialer.Connect(ctx, peer.AddrInfo{ID: listener.ID(), Addrs: listener.Addrs()}); err != nil {
			return err
		}
	}
	return nil
}

// broadcastMessage publishes a random payload from sender, and returns when each of receivers has received it.
func broadcastMessage(ctx context.Context, sender gossipPeer, receivers []gossipPeer) error {
	payload := make([]byte, payloadSizeBytes)
	rand.Read(payload)
	if err := sender.topic.Publish(ctx, payload); err != nil {
		return err
	}
	for _, receiver := range receivers {
		if _, err := receiver.subscription.Next(ctx); err != nil {
			return err
		}
	}
	return nil
}
