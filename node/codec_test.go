package node_test

import (
	"bytes"
	"testing"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/nodefactory"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// recordingHost is a [protocol.Host] that records the encoding of every message that a node sends, and the last row that it emits.
type recordingHost struct {
	protocol.Host
	frames  [][]byte
	lastRow trace.Row
}

func (h *recordingHost) Publish(message protocol.Message) {
	h.frames = append(h.frames, mustEncodeMessage(message))
}

func (h *recordingHost) Multicast(_ []units.Node, message protocol.Message) { h.Publish(message) }
func (h *recordingHost) Emit(row trace.Row)                                 { h.lastRow = row }
func (*recordingHost) ChargeCPU(units.Time)                                 {}
func (*recordingHost) RecordArrival(*chain.Block, int64)                    {}

// mustEncodeMessage returns the wire encoding of message, and panics on an error.
func mustEncodeMessage(message protocol.Message) []byte {
	frame, err := message.AppendBinary(nil)
	if err != nil {
		panic(err)
	}
	return frame
}

// newEngineConfig returns new state for a run of s on sockets.
func newEngineConfig(t testing.TB, s *scenario.Scenario) engine.Config {
	t.Helper()
	engineConfig, err := nodefactory.NewEngineConfig(s, true)
	if err != nil {
		t.Fatal(err)
	}
	return engineConfig
}

func newNodeDriver(engineConfig engine.Config, id units.Node, host protocol.Host) *engine.NodeDriver {
	return new(engine.NewNodeDriver(engineConfig, id, host))
}

// FuzzFrames checks that no frame makes a validator or any other node panic, and that every decoded message survives a
// round trip through the codec.
func FuzzFrames(f *testing.F) {
	const nodeCount = 3
	s := runtest.Resolve(f, "{duration: 1d, nodes: 3, consensus: hybrid, pbft: {validators: n0-n1}, mining: {relay: announce}}")

	// The seed corpus is the traffic of one hour, in which every frame reaches both other nodes, up to 30 s late.
	engineConfig := newEngineConfig(f, s)
	var hosts [nodeCount]recordingHost
	var peers [nodeCount]*engine.NodeDriver
	for i := range peers {
		peers[i] = newNodeDriver(engineConfig, units.Node(i), &hosts[i])
	}
	for now := units.Time(0); now < units.Hour; now += 30 * units.Second {
		for sender, peer := range peers {
			peer.Tick(now)
			for _, frame := range hosts[sender].frames {
				f.Add(uint8(sender), frame)
				message, err := engineConfig.Protocol.DecodeMessage(frame)
				if err != nil {
					f.Fatal(err)
				}
				peers[(sender+1)%nodeCount].Receive(now, units.Node(sender), engine.DirectLane, message)
				peers[(sender+2)%nodeCount].Receive(now, units.Node(sender), engine.DirectLane, message)
			}
			hosts[sender].frames = nil
		}
	}

	f.Fuzz(func(t *testing.T, senderIndex uint8, frame []byte) {
		engineConfig := newEngineConfig(t, s)
		message, err := engineConfig.Protocol.DecodeMessage(frame)
		if err != nil {
			return
		}

		expectedEncoding := mustEncodeMessage(message)
		decodedAgain, err := engineConfig.Protocol.DecodeMessage(expectedEncoding)
		if err != nil {
			t.Fatal(err)
		}
		if actual := mustEncodeMessage(decodedAgain); !bytes.Equal(actual, expectedEncoding) {
			t.Fatalf("encoding after a round trip = %x, expected %x", actual, expectedEncoding)
		}

		sender := units.Node(senderIndex % nodeCount)
		for _, receiver := range []units.Node{(sender + 1) % nodeCount, (sender + 2) % nodeCount} {
			peer := newNodeDriver(engineConfig, receiver, &recordingHost{})
			peer.Tick(0)
			peer.Receive(1, sender, engine.DirectLane, message)
			for range 4 {
				peer.Tick(peer.Deadline())
			}
		}
	})
}

func TestNodeNeverStoresInvalidOrOrphanHeaders(t *testing.T) {
	const headerCount = 2000
	engineConfig := newEngineConfig(t, runtest.Resolve(t, "{nodes: 2, duration: 1d}"))
	shared := engineConfig.Protocol.Protocol.(*node.SharedState)
	host := &recordingHost{}
	peer := newNodeDriver(engineConfig, 0, host)
	genesis := shared.MiningRules.Genesis

	for nonce := range uint64(headerCount) {
		// A header with an even nonce is rejected for its target. One with an odd nonce has an unknown parent, and stays pending.
		header := chain.Header{Parent: genesis.ID, Height: 1, Time: 600, Nonce: nonce}
		header.Parent[20] ^= byte(nonce % 2)
		frame := mustEncodeMessage(&node.BlockAnnouncement{Block: &chain.Block{Header: header}})
		message, err := engineConfig.Protocol.DecodeMessage(frame)
		if err != nil {
			t.Fatal(err)
		}

		peer.Receive(1, 1, engine.DirectLane, message)
		blockID := message.(*node.BlockAnnouncement).Block.ID
		if stored := shared.MiningRules.Store.Get(blockID); stored != nil {
			t.Fatalf("header with nonce %d: the store contains %s, expected no block", nonce, stored.Name)
		}
	}

	peer.Stop(2)
	finalState := host.lastRow.(*trace.NodeFinalState)
	if finalState.Refused != headerCount/2 {
		t.Errorf("rejected count = %d, expected %d", finalState.Refused, headerCount/2)
	}
	if finalState.Tip != genesis.Name {
		t.Errorf("tip = %s, expected the genesis block %s", finalState.Tip, genesis.Name)
	}
}
