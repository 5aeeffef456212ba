package wallclock

import (
	"cmp"
	"fmt"

	pubsub "github.com/libp2p/go-libp2p-pubsub"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// nodeRunner is the engine's state for one node. It executes the node's steps and implements its [protocol.Host].
type nodeRunner struct {
	engine *wallClockEngine
	id     units.Node
	driver engine.NodeDriver
	// topic is nil if the node has no neighbors.
	topic *pubsub.Topic
	// scheduledTickTime is the due time of the node's valid tick task, or units.Never.
	scheduledTickTime units.Time
	// isPublishedByID has a key for each gossip message that the node has received or published. The value is true if the
	// node has published it, which includes forwarding.
	isPublishedByID map[chain.ID]bool
	// receivedGossip is the gossip message that the current step is processing, or nil. The router is waiting for its
	// validation result.
	receivedGossip protocol.GossipMessage
}

// newNodeRunner returns a runner whose driver and topic are not yet set.
func newNodeRunner(e *wallClockEngine, id units.Node) *nodeRunner {
	return &nodeRunner{engine: e, id: id, scheduledTickTime: units.Never, isPublishedByID: map[chain.ID]bool{}}
}

// runStep calls step, which calls the node, and then schedules the node's next tick. A panic fails the engine.
func (r *nodeRunner) runStep(step func()) {
	e := r.engine
	defer func() {
		if panicValue := recover(); panicValue != nil {
			e.Fail(protocol.DescribePanic(e.protocol.Name, fmt.Sprintf("in %s at %s", r.id, e.now), panicValue))
		}
	}()
	step()
	r.scheduleTick()
}

// scheduleTick schedules a tick at the node's deadline, if that precedes the tick already scheduled. The tick is at least
// one microsecond after the current step.
func (r *nodeRunner) scheduleTick() {
	deadline := r.driver.Deadline()
	if deadline >= r.scheduledTickTime {
		return
	}

	dueTime := max(deadline, r.engine.now+1)
	r.scheduledTickTime = dueTime
	r.engine.scheduleTask(dueTime, func() { r.runStep(func() { r.executeTick(dueTime) }) })
}

// executeTick consumes the tick that was scheduled for dueTime. It calls the node only if the deadline has not been
// postponed since then.
func (r *nodeRunner) executeTick(dueTime units.Time) {
	if r.scheduledTickTime != dueTime {
		return // the task is stale: another tick superseded it
	}
	r.scheduledTickTime = units.Never

	e := r.engine
	if r.driver.Deadline() <= e.now {
		e.recordLateness(dueTime, false)
		r.driver.Tick(e.now)
	}
}

// deliverMessage decodes a payload from a socket and passes it to the node, unless it is a duplicate gossip message. It
// reports whether the node forwards the message.
func (r *nodeRunner) deliverMessage(sender units.Node, lane engine.Lane, payload []byte) (isForwarded bool) {
	e := r.engine
	message, err := e.protocol.DecodeMessage(payload)
	if err != nil {
		e.Fail(fmt.Errorf("%s cannot decode a message from %s: %w", r.id, sender, err))
		return false
	}

	gossip, hasGossipType := message.(protocol.GossipMessage)
	isGossip := hasGossipType && lane == engine.GossipLane
	if isGossip {
		if _, isDuplicate := r.isPublishedByID[gossip.GossipID()]; isDuplicate {
			return false
		}
		r.isPublishedByID[gossip.GossipID()] = false
		r.receivedGossip = gossip
	}

	r.runStep(func() { r.driver.Receive(e.now, sender, lane, message) })
	r.receivedGossip = nil
	return isGossip && r.isPublishedByID[gossip.GossipID()]
}

// Publish implements [protocol.Host]. The message that the current step received is only marked as published, because the
// router forwards it when validateMessage accepts it.
func (r *nodeRunner) Publish(message protocol.Message) {
	gossipID := message.(protocol.GossipMessage).GossipID()
	wasPublished := r.isPublishedByID[gossipID]
	r.isPublishedByID[gossipID] = true

	isForward := r.receivedGossip != nil && r.receivedGossip.GossipID() == gossipID
	if wasPublished || isForward || r.topic == nil {
		return
	}

	payload, err := message.AppendBinary(nil)
	if err == nil {
		err = r.topic.Publish(r.engine.Context(), payload)
	}
	if err != nil {
		r.engine.Fail(fmt.Errorf("%s cannot publish: %w", r.id, err))
	}
}

// Now implements [protocol.Host].
func (r *nodeRunner) Now() units.Time { return r.engine.now }

// ChargeCPU implements [protocol.Host].
func (r *nodeRunner) ChargeCPU(duration units.Time) { r.driver.ChargeCPU(r.engine.now, duration) }

// Multicast implements [protocol.Host]. A receiver to which the node has no link fails the run.
func (r *nodeRunner) Multicast(receivers []units.Node, outgoing protocol.Message) {
	e := r.engine
	message := outgoing.(protocol.WireMessage)
	frame, _, encodeErr := p2p.EncodeFrame(message)
	for _, receiver := range receivers {
		if receiver == r.id {
			continue
		}

		link := e.Layout.FindLink(r.id, receiver)
		if encodeErr != nil || link == netem.NoLink {
			cause := cmp.Or(encodeErr, p2p.ErrUnexpectedStream)
			e.Fail(fmt.Errorf("%s cannot send a %s message to %s: %w", r.id, message.Kind(), receiver, cause))
			continue
		}
		e.sendFrame(link, engine.DirectLane, frame, message, e.lanes[engine.DirectLane][link].directStream)
	}
}

// Emit implements [protocol.Host].
func (r *nodeRunner) Emit(row trace.Row) {
	e := r.engine
	e.batch.Entries = append(e.batch.Entries, trace.Entry{At: e.now, Node: r.id, Row: row})
}

// RecordArrival implements [protocol.Host].
func (r *nodeRunner) RecordArrival(block *chain.Block, tipHeight int64) {
	e := r.engine
	e.batch.Arrivals = append(e.batch.Arrivals, trace.Arrival{At: e.now, Block: block.Name, Node: r.id, TipHeight: tipHeight})
}
