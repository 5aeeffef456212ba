package wallclock

import (
	"bytes"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/topologies"
)

// The stepping goroutine waits for a router's event loop when it publishes, so that loop must never wait for the stepping
// goroutine. If inspectRPC blocks, this test times out.
func TestInspectRPCDoesNotBlockOnFullTaskQueue(t *testing.T) {
	graph, err := new(topologies.Line).Graph(2, 1)
	if err != nil {
		t.Fatal(err)
	}
	layout, err := netem.NewLayout(netem.DefaultConfig(), graph, nil, nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	hostNetwork, err := p2p.NewHostNetwork(t.Context(), p2p.NetworkConfig{}, layout)
	if err != nil {
		t.Fatal(err)
	}
	defer hostNetwork.Close()

	// An unbuffered channel without a receiver behaves like a full queue.
	e := &wallClockEngine{HostNetwork: hostNetwork, postedTasks: make(chan func())}
	runner := newNodeRunner(e, 1)
	if err := runner.inspectRPC(e.PeerID(0), &pubsub.RPC{}); err != nil {
		t.Fatalf("inspectRPC returned %v, expected nil", err)
	}
	<-e.postedTasks
}

func TestGossipSubTimersFollowEverySpeed(t *testing.T) {
	intervalBySpeed := map[float64]time.Duration{0.25: 4 * time.Second, 1: time.Second, 400: 2500 * time.Microsecond}
	for speed, expected := range intervalBySpeed {
		e := &wallClockEngine{speed: speed}
		params := e.buildGossipSubParams()
		if params.HeartbeatInterval != expected || params.PruneBackoff != 60*expected {
			t.Errorf("at speed %g the heartbeat is %s and the prune backoff %s, expected %s and 60 times that",
				speed, params.HeartbeatInterval, params.PruneBackoff, expected)
		}
	}
}

func TestSplitGossipFrameGivesEachMessageItsOwnFrame(t *testing.T) {
	payloads := []string{"first block", "second block", "third block"}
	batch := &pb.RPC{Control: &pb.ControlMessage{Graft: []*pb.ControlGraft{{TopicID: new(p2p.Topic)}}}}
	for _, payload := range payloads {
		batch.Publish = append(batch.Publish, &pb.Message{Data: []byte(payload), Signature: []byte("signature")})
	}
	var frame bytes.Buffer
	if _, err := protodelim.MarshalTo(&frame, batch); err != nil {
		t.Fatal(err)
	}

	parts, err := splitGossipFrame(frame.Bytes())
	if err != nil || len(parts) != len(payloads) {
		t.Fatalf("splitGossipFrame returned %d frames and %v, expected %d", len(parts), err, len(payloads))
	}
	merged := new(pb.RPC)
	for i, part := range parts {
		var rpc pb.RPC
		if err := protodelim.UnmarshalFrom(bytes.NewReader(part.frame), &rpc); err != nil {
			t.Fatal(err)
		}
		if len(rpc.Publish) != 1 || string(part.payload) != payloads[i] {
			t.Errorf("frame %d has %d messages and the payload %q, expected only %q", i, len(rpc.Publish), part.payload, payloads[i])
		}
		proto.Merge(merged, &rpc)
	}
	if !proto.Equal(merged, batch) {
		t.Errorf("the frames contain %v, expected %v", merged, batch)
	}
}

func TestLargeMessageThresholdAppliesToModeledBlockSize(t *testing.T) {
	const headerBytes = 100
	for blockSize, expected := range map[int]bool{1023: false, 1024: true, 2_000_000: true} {
		e := &wallClockEngine{speed: 1, blockSizeBytes: blockSize}
		if actual := headerBytes >= e.buildGossipSubParams().IDontWantMessageThreshold; actual != expected {
			t.Errorf("for blocks of %d bytes, sending IDONTWANT is %t, expected %t", blockSize, actual, expected)
		}
	}
}
