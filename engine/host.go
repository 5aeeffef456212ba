package engine

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// host is a shard's state for one node. It implements the node's [protocol.Host].
type host struct {
	shard *Shard
	// driver has no node if another shard hosts it.
	driver NodeDriver
	id     units.Node
	// hasDistantTick is true if the node is in Shard.distantTicks.
	hasDistantTick bool
	// deadline is the time at which the node needs its next tick.
	deadline units.Time
	// scheduledTickTime is the time of the node's valid tick event in the queue, or units.Never. It is at most
	// deadline, unless deadline is distant or not before the horizon. Most deadlines change before they expire, so a tick is queued
	// only for a deadline in the current period, and stays in the queue if the deadline is postponed.
	scheduledTickTime units.Time
}

// Emit implements [protocol.Host].
func (h *host) Emit(row trace.Row) {
	s := h.shard
	s.batch.Entries = append(s.batch.Entries, trace.Entry{At: s.now, Node: h.id, Row: row})
}

// RecordArrival implements [protocol.Host].
func (h *host) RecordArrival(block *chain.Block, tipHeight int64) {
	s := h.shard
	s.batch.Arrivals = append(s.batch.Arrivals, trace.Arrival{At: s.now, Block: block.Name, Node: h.id, TipHeight: tipHeight})
}

// Now implements [protocol.Host].
func (h *host) Now() units.Time { return h.shard.now }

// ChargeCPU implements [protocol.Host].
func (h *host) ChargeCPU(duration units.Time) { h.driver.ChargeCPU(h.shard.now, duration) }

// Multicast implements [protocol.Host]. A receiver to which the node has no link fails the run.
func (h *host) Multicast(receivers []units.Node, outgoing protocol.Message) {
	s := h.shard
	message := outgoing.(protocol.WireMessage)
	frames := s.frameBuffer[:0]
	link := netem.NoLink
	for _, receiver := range receivers {
		if receiver == h.id {
			continue
		}

		// Receivers are usually in link order, so trying the next link first avoids most searches.
		link++
		if link == s.traffic.LinkCount() || s.traffic.Receiver(link) != receiver || s.traffic.Sender(link) != h.id {
			link = s.traffic.FindLink(h.id, receiver)
		}
		if link == netem.NoLink {
			s.recordErrorf("in the protocol %s, %s sent a %s message to %s, but there is no link between these nodes",
				s.protocolName, h.id, message.Kind(), receiver)
			return
		}
		frames = append(frames, netem.Frame{Link: link})
	}
	s.sendFrames(h, frames, s.getDirectEnvelope(message), false)
}

// getDirectEnvelope returns an envelope for message on the direct lane. Nodes that download a block all send the same request and
// the same response, so it reuses the latest few envelopes.
func (s *Shard) getDirectEnvelope(message protocol.WireMessage) *envelope {
	for _, cached := range s.directEnvelopes {
		if cached != nil && cached.message == message {
			return cached
		}
	}
	created := &envelope{message: message, sizeBytes: message.Size()}
	copy(s.directEnvelopes[1:], s.directEnvelopes[:])
	s.directEnvelopes[0] = created
	return created
}

// Publish implements [protocol.Host].
func (h *host) Publish(outgoing protocol.Message) {
	s := h.shard
	message := outgoing.(protocol.GossipMessage)

	// A forward excludes the neighbor that sent the message. Any other publication goes to all neighbors.
	gossip, excludedNeighbor := s.receivedGossip, s.receivedGossipSender
	if gossip == nil || gossip.id != message.GossipID() {
		gossip = s.seenCache.activateEntry(message.GossipID())
		excludedNeighbor = units.NoNode
	}
	isFirstPublication := gossip.markForwarded(h.id)
	if !isFirstPublication {
		return
	}
	s.receivedGossip = nil

	if gossip.envelope == nil || gossip.envelope.message != protocol.WireMessage(message) {
		gossip.envelope = &envelope{message: message, gossip: gossip, sizeBytes: message.Size()}
	}

	frames := s.frameBuffer
	frameCount := 0
	firstLink, _ := s.traffic.GossipLinkRange(h.id)
	for i, neighbor := range s.traffic.Neighbors(h.id) {
		// The unconditional store lets the compiler avoid a branch that would be mispredicted once in every call.
		// The next iteration overwrites the link of excludedNeighbor.
		frames[frameCount].Link = firstLink + netem.Link(i)
		if neighbor != excludedNeighbor {
			frameCount++
		}
	}

	// A node forwards what arrived in one burst as one burst. Other messages are forwarded independently, even at equal times.
	isForward := excludedNeighbor != units.NoNode
	startsBurst := isForward && !gossip.isBurstArrival(h.id, s.now)
	s.sendFrames(h, frames[:frameCount], gossip.envelope, startsBurst)

	if s.transport != nil {
		s.transport.PublishGossip(h.id, message, isForward)
	}
}
