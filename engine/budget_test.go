package engine

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// floodingNode sends a frame to the other of two nodes in every microsecond.
type floodingNode struct {
	protocol.Node
	host      protocol.Host
	receivers []units.Node
}

func (*floodingNode) Start(units.Time)     {}
func (*floodingNode) Deadline() units.Time { return 0 }

func (n *floodingNode) Tick(units.Time) { n.host.Multicast(n.receivers, &pbft.Resend{}) }

func TestShardFailsWhenFramesInFlightExceedLimit(t *testing.T) {
	layout, err := netem.NewLayout(netem.DefaultConfig(), &topologies.Graph{Nodes: 2}, units.ListFirstNodes(2), nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	newNode := func(id units.Node, host protocol.Host) protocol.CompleteNode {
		return protocol.AddDefaultMethods(&floodingNode{host: host, receivers: []units.Node{1 - id}})
	}
	shard := New(Config{Layout: layout, Protocol: &protocol.Instance{}, NewNode: newNode}, nil)
	shard.budget.maxQueuedFrames = 10_000

	const horizon = 100 * units.Millisecond
	shard.BeginPeriod(horizon, nil)
	for nextTime := units.Time(0); nextTime < horizon && err == nil; {
		_, nextTime, err = shard.Advance(horizon)
	}

	if err == nil || !strings.Contains(err.Error(), "frames are in flight") {
		t.Errorf("error = %v, expected one about the frames in flight", err)
	}
	if actual, limit := shard.queue.Len(), shard.budget.maxQueuedFrames+memoryBudgetSize; actual > limit {
		t.Errorf("queued events = %d, expected at most %d", actual, limit)
	}
}
