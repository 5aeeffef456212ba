package engine

import (
	"fmt"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Shard executes the events of the nodes of one process. A shard that hosts all the nodes of a run is an [Engine]. The
// shards of a cluster are driven through BeginPeriod, ScheduleRemoteFrames, RunWindow and TakeOutput instead of Advance.
type Shard struct {
	protocolName string
	// members are the nodes whose CPU time is charged.
	members []units.Node
	traffic *netem.Traffic
	// transport is nil in the memory engine.
	transport Transport
	// hosts is indexed by node, and includes the nodes of other shards.
	hosts []host
	queue *netem.Queue[delivery]
	// enqueuedCountByLink is the number of frames ever queued on each link. It is the index in a frame's rank, which keeps
	// frames with the same link and due time in send order.
	enqueuedCountByLink []uint32
	// frameBuffer is scratch space for the frames of one message.
	frameBuffer []netem.Frame
	seenCache   seenCache
	// directEnvelopes is the cache of getDirectEnvelope, newest first.
	directEnvelopes [2]*envelope
	distantTicks    distantTicks

	// now is the time of the current step.
	now units.Time
	// currentNode is the node that makes the current step.
	currentNode units.Node
	// horizon is the end of the current period.
	horizon units.Time
	// lookahead is the maximum length of a window.
	lookahead units.Time
	// windowEnd is the end of the latest window. The transport has prepared the frames that are due before it.
	windowEnd units.Time
	budget    eventBudget
	// commands are those of the current period. The rank of a command's event contains its index.
	commands []Command

	// receivedGossip is the gossip message that the current step is processing, and receivedGossipSender is the neighbor
	// that sent it. The step's first publication resets receivedGossip to nil, so only that one can be a forward.
	receivedGossip       *gossipState
	receivedGossipSender units.Node

	// hasRemoteNodes is true if other shards host some of the nodes.
	hasRemoteNodes bool
	// remoteFrames are the frames sent to those nodes since the last TakeOutput.
	remoteFrames []RemoteFrame

	traceMessages bool
	batch         trace.Batch
	frameCounts   FrameCounts
	// err is the first error. No event is executed once it is set.
	err error
}

// New returns a shard at time 0. transport is nil for the memory engine.
func New(config Config, transport Transport) *Shard {
	layout := config.Layout
	s := &Shard{
		protocolName:        config.Protocol.Name,
		members:             config.Protocol.GetMembers(),
		traffic:             netem.NewTraffic(layout),
		transport:           transport,
		hosts:               make([]host, layout.NodeCount()),
		queue:               netem.NewQueue[delivery](layout),
		enqueuedCountByLink: make([]uint32, layout.LinkCount()),
		frameBuffer:         make([]netem.Frame, layout.NodeCount()),
		seenCache:           newSeenCache(layout.NodeCount()),
		distantTicks:        newDistantTicks(layout),
		lookahead:           layout.ComputeLookahead(),
		budget:              newEventBudget(transport),
		traceMessages:       config.TraceMessages,
	}

	s.createNodes(config)
	return s
}

func (s *Shard) createNodes(config Config) {
	defer s.recoverFromPanic()
	for i := range s.hosts {
		s.hosts[i] = host{shard: s, id: units.Node(i), deadline: units.Never, scheduledTickTime: units.Never}
	}
	for i := range s.hosts {
		h := &s.hosts[i]
		s.currentNode = h.id
		h.driver = NewNodeDriver(config, h.id, h)
		if !h.driver.HasNode() {
			s.hasRemoteNodes = true
			continue
		}
		h.deadline = h.driver.Deadline()
	}
}

// recoverFromPanic turns a panic of the current step into the shard's error. It must be deferred.
func (s *Shard) recoverFromPanic() {
	if panicValue := recover(); panicValue != nil {
		s.recordErrorf("%w", protocol.DescribePanic(s.protocolName, fmt.Sprintf("in %s at %s", s.currentNode, s.now), panicValue))
	}
}

// Advance implements [Engine].
func (s *Shard) Advance(until units.Time) (batch *trace.Batch, nextTime units.Time, err error) {
	s.resetBatch()
	for s.NextEventTime() < until && s.err == nil {
		isBudgetExhausted := s.RunWindow(until)
		if isBudgetExhausted {
			break
		}
	}
	return &s.batch, s.NextEventTime(), s.err
}

// BeginPeriod implements [Engine].
func (s *Shard) BeginPeriod(horizon units.Time, commands []Command) {
	s.now = s.horizon
	s.horizon = horizon

	s.commands = commands
	for i, command := range commands {
		s.queue.Push(event{At: s.now, Rank: encodeRank(command.To, sourceCommand, uint64(i))})
	}
	for i := range s.hosts {
		s.scheduleTick(&s.hosts[i])
	}
	s.seenCache.releaseIdleEntries()
}

// resetBatch empties the batch and keeps its capacity.
func (s *Shard) resetBatch() {
	clear(s.batch.Entries) // lets the garbage collector free the rows
	s.batch.Entries = s.batch.Entries[:0]
	s.batch.Arrivals = s.batch.Arrivals[:0]
}

// NextEventTime returns the time of the earliest queued event, which may be past the horizon.
func (s *Shard) NextEventTime() units.Time { return s.queue.NextTime() }

// RunWindow executes events whose time is before until, which must not exceed the horizon. With a transport it executes at
// most one window, so that all the frames to be received are already queued. It returns true if it has exhausted the event
// budget, and the next call then continues with a new one.
func (s *Shard) RunWindow(until units.Time) (isBudgetExhausted bool) {
	if s.transport != nil {
		if s.NextEventTime() >= s.windowEnd {
			s.windowEnd = min(s.NextEventTime()+s.lookahead, until)
			s.prepareFrames(s.windowEnd)
		}
		until = min(until, s.windowEnd)
	}

	s.executeEvents(until)
	s.recordTransportError()

	isBudgetExhausted = s.isBudgetExhausted()
	if isBudgetExhausted {
		s.resetBudget()
	}
	return isBudgetExhausted
}

// executeEvents executes the events whose time is before until, while the event budget lasts.
func (s *Shard) executeEvents(until units.Time) {
	defer s.recoverFromPanic()
	for s.queue.NextTime() < until && s.err == nil && !s.isBudgetExhausted() {
		s.budget.remainingCost--
		next := s.queue.Pop()
		s.now = next.At
		id, source, index := decodeRank(next.Rank)
		s.currentNode = id
		h := &s.hosts[id]

		switch source {
		case sourceCommand:
			h.driver.HandleCommand(s.now, s.commands[index].Row)
			h.deadline = max(h.driver.Deadline(), s.now)
		case sourceTickScan:
			s.queueDistantTicks()
			continue
		case sourceTick:
			if h.scheduledTickTime != s.now {
				continue // the event is stale: an earlier tick superseded it
			}
			s.executeTick(h)
		default:
			if s.traffic.HasDownlinks() {
				isDeferred := s.deferForDownlink(next)
				if isDeferred {
					continue
				}
			}
			isNew := s.deliverFrame(h, units.Node(source-sourceFirstSender), next.Value)
			if !isNew {
				continue
			}
			h.deadline = max(h.driver.Deadline(), s.now)
		}
		s.scheduleTick(h)
	}
}

// prepareFrames calls [Transport.PrepareFrame] for each frame that is due before until and is not a known duplicate.
func (s *Shard) prepareFrames(until units.Time) {
	s.queue.ForEachBefore(until, func(queued *event) {
		frame := queued.Value
		if frame.envelope != nil && !frame.envelope.gossip.isDuplicate(s.traffic.Receiver(frame.link), queued.At) {
			s.transport.PrepareFrame(frame.link, frame.envelope.getLane(), frame.sequenceNumber)
		}
	})
}

// deferForDownlink queues a frame that has just become due on its receiver's downlink. If the frame must wait there, it schedules a
// second event for it and returns true.
func (s *Shard) deferForDownlink(frameEvent event) (isDeferred bool) {
	payload := *frameEvent.Value.envelope
	if payload.hasPassedDownlink {
		return false
	}
	frameEvent.At = s.traffic.ReserveDownlink(frameEvent.Value.link, s.now, payload.sizeBytes)
	if frameEvent.At == s.now {
		return false
	}

	payload.hasPassedDownlink = true
	frameEvent.Value.envelope = new(payload)
	s.queue.Push(frameEvent)
	return true
}

// deliverFrame passes the message of frame to the node of h. For a duplicate gossip message it returns false and does
// not call the node.
func (s *Shard) deliverFrame(h *host, sender units.Node, frame delivery) (isNew bool) {
	s.frameCounts.Delivered++

	if gossip := frame.envelope.gossip; gossip != nil {
		gossip.queuedFrameCount--
		isFirstCopy := gossip.markReceived(h.id)
		if !isFirstCopy {
			if s.transport != nil {
				s.transport.SkipFrame(frame.link, frame.sequenceNumber)
			}
			return false
		}
		s.receivedGossip, s.receivedGossipSender = gossip, sender
	}

	if s.transport == nil {
		h.driver.Receive(s.now, sender, frame.envelope.getLane(), frame.envelope.message)
	} else {
		s.deliverFromTransport(h, sender, frame)
	}
	s.receivedGossip = nil
	return true
}

// deliverFromTransport reads the message of frame from the transport and passes it to the node of h, unless the
// transport has failed.
func (s *Shard) deliverFromTransport(h *host, sender units.Node, frame delivery) {
	message := s.transport.ReceiveFrame(frame.link, frame.envelope.getLane(), frame.sequenceNumber)
	s.recordTransportError()
	if s.err != nil {
		return
	}
	h.driver.Receive(s.now, sender, frame.envelope.getLane(), message)
	s.transport.FinishReceive()
}

// recordTransportError copies the transport's error to s.err, unless s.err is already set.
func (s *Shard) recordTransportError() {
	if s.transport != nil && s.err == nil {
		s.err = s.transport.Err()
	}
}

// recordErrorf sets s.err to a formatted error, unless it is already set.
func (s *Shard) recordErrorf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

// Finish implements [Engine].
func (s *Shard) Finish(stopTime units.Time, isInterrupted bool) (*trace.Batch, FrameCounts, error) {
	s.now = max(s.now, stopTime) // the shard of an interrupted cluster can be ahead of the others
	s.resetBatch()
	s.stopNodes()

	counts := &s.frameCounts
	counts.AffectedByFault = s.traffic.AffectedByFault
	counts.BusyTimes = CollectBusyTimes(s.traffic, s.now, func(id units.Node) *NodeDriver { return &s.hosts[id].driver })
	if isInterrupted {
		counts.InFlight = counts.Sent - counts.Delivered - counts.Dropped
	} else {
		s.countQueuedFrames()
	}

	if s.transport != nil && s.err == nil {
		if !isInterrupted {
			s.transport.DrainFrames()
		}
		counts.TCPBytes = s.transport.BytesRead()
		s.recordTransportError()
	}
	return &s.batch, *counts, s.err
}

func (s *Shard) stopNodes() {
	defer s.recoverFromPanic()
	for i := range s.hosts {
		s.currentNode = units.Node(i)
		s.hosts[i].driver.Stop(s.now)
	}
}

// countQueuedFrames adds the frames that are still in the queue to s.frameCounts.
func (s *Shard) countQueuedFrames() {
	s.queue.ForEachBefore(units.Never, func(queued *event) {
		switch payload := queued.Value.envelope; {
		case payload == nil:
		case queued.At < s.horizon && payload.gossip != nil:
			s.frameCounts.Delivered++ // like the duplicates that were never queued, whose number depends on the engine
		default:
			s.frameCounts.InFlight++
		}
	})
}

// Close implements [Engine].
func (s *Shard) Close() {
	if s.transport != nil {
		s.transport.Close()
	}
}
