package engine

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// sendFrames computes the due time and the delivery outcome of the frames of one message, traces them, passes them to
// the transport and queues them. Each frame must have a different link. startsBurst is as for [netem.Transmission].
func (s *Shard) sendFrames(sender *host, frames []netem.Frame, payload *envelope, startsBurst bool) {
	s.traffic.ScheduleFrames(frames, s.now, netem.Transmission{
		MessageKind: payload.message.Kind(),
		SizeBytes:   payload.sizeBytes,
		ReadyTime:   sender.driver.ComputeReadyTime(s.now),
		StartsBurst: startsBurst,
	})
	s.frameCounts.Sent += int64(len(frames))

	if s.traceMessages {
		for _, frame := range frames {
			sender.Emit(NewMessageRow(s.traffic.Layout, s.now, frame, payload.getLane(), payload.message))
		}
	}
	if s.transport != nil {
		for _, frame := range frames {
			s.transport.SendFrame(frame.Link, payload.getLane(), payload.message, frame.IsDelivered)
		}
	}
	s.enqueueFrames(sender.id, frames, payload)
}

// enqueueFrames adds an event to the queue for each frame that a local node may have to process. It only counts dropped
// frames and certain duplicates, and records the frames for other shards as remote frames.
func (s *Shard) enqueueFrames(sender units.Node, frames []netem.Frame, payload *envelope) {
	layout := s.traffic.Layout
	gossip := payload.gossip
	for i := range frames {
		frame := &frames[i]
		if !frame.IsDelivered {
			s.frameCounts.Dropped++
			continue
		}

		receiver := layout.Receiver(frame.Link)
		if s.hasRemoteNodes && !s.hosts[receiver].driver.HasNode() {
			s.recordRemoteFrame(*frame, payload)
			continue
		}

		// Most gossip frames are already known to be duplicates, so they are counted without an event. One that is due
		// at or after the horizon needs an event, because it is in flight if the run stops there. So does one that occupies a downlink.
		if gossip.isDuplicate(receiver, frame.DueTime) && frame.DueTime < s.horizon && !layout.HasDownlinks() {
			s.frameCounts.Delivered++
			if s.transport != nil {
				sequenceNumber := s.transport.ExpectFrame(frame.Link, GossipLane)
				s.transport.SkipFrame(frame.Link, sequenceNumber)
			}
			continue
		}

		if gossip != nil {
			gossip.recordQueuedFrame(receiver, frame.DueTime)
			if frame.ContinuesBurst {
				gossip.recordBurstArrival(receiver, frame.DueTime)
			}
		}
		frameDelivery := delivery{envelope: payload, link: frame.Link}
		if s.transport != nil {
			frameDelivery.sequenceNumber = s.transport.ExpectFrame(frame.Link, payload.getLane())
		}
		s.enqueuedCountByLink[frame.Link]++
		rank := encodeRank(receiver, sourceFirstSender+int(sender), uint64(s.enqueuedCountByLink[frame.Link]))
		s.queue.Push(event{At: frame.DueTime, Rank: rank, Value: frameDelivery})
	}
}

// NewMessageRow returns the trace row of a frame that was sent at sendTime. The frame's due time and delivery outcome
// must already be set.
func NewMessageRow(layout *netem.Layout, sendTime units.Time, frame netem.Frame, lane Lane, message protocol.WireMessage) *trace.Message {
	return &trace.Message{
		At:      sendTime,
		From:    layout.Sender(frame.Link),
		To:      layout.Receiver(frame.Link),
		Lane:    lane.String(),
		Kind:    message.Kind(),
		Block:   message.Subject(),
		Bytes:   int64(message.Size()),
		DueTime: frame.DueTime,
		Dropped: !frame.IsDelivered,
	}
}
