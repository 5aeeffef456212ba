package engine

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// RemoteFrame describes a frame whose sender and receiver are in different shards. The message itself travels over
// the [Transport]. No frame is due in the window in which it was sent, so after ScheduleRemoteFrames the receiving
// shard has all the frames of its next window in its queue, and waits for the bytes of each one.
type RemoteFrame struct {
	Link netem.Link
	// Due is the arrival time at the receiver.
	Due units.Time
	// GossipID is the ID of the gossip message. It is empty on the direct lane.
	GossipID []byte
	// ContinuesBurst is [netem.Frame.ContinuesBurst].
	ContinuesBurst bool
	// SizeBytes is the modeled size of the message.
	SizeBytes int
}

// recordRemoteFrame adds a frame for a node of another shard to the output.
func (s *Shard) recordRemoteFrame(frame netem.Frame, payload *envelope) {
	remoteFrame := RemoteFrame{Link: frame.Link, Due: frame.DueTime, ContinuesBurst: frame.ContinuesBurst, SizeBytes: payload.sizeBytes}
	if payload.gossip != nil {
		remoteFrame.GossipID = payload.gossip.id[:]
	}
	s.remoteFrames = append(s.remoteFrames, remoteFrame)
}

// ScheduleRemoteFrames queues frames that other shards sent to the nodes of s. The frames of each link must be in
// send order.
func (s *Shard) ScheduleRemoteFrames(remoteFrames []RemoteFrame) {
	for _, remoteFrame := range remoteFrames {
		payload := &envelope{sizeBytes: remoteFrame.SizeBytes}
		if len(remoteFrame.GossipID) > 0 {
			payload.gossip = s.seenCache.activateEntry(chain.ID(remoteFrame.GossipID))
		}
		frame := netem.Frame{Link: remoteFrame.Link, DueTime: remoteFrame.Due, IsDelivered: true, ContinuesBurst: remoteFrame.ContinuesBurst}
		s.enqueueFrames(s.traffic.Sender(frame.Link), []netem.Frame{frame}, payload)
	}
}

// TakeOutput returns the rows and the frames for other shards that s has produced since the previous call, and the
// shard's first error. The returned slices are reused, so they are valid only until the next call of a method of s.
func (s *Shard) TakeOutput() (trace.Batch, []RemoteFrame, error) {
	batch, remoteFrames := s.batch, s.remoteFrames
	s.batch.Entries = batch.Entries[:0]
	s.batch.Arrivals = batch.Arrivals[:0]
	s.remoteFrames = remoteFrames[:0]

	s.recordTransportError()
	return batch, remoteFrames, s.err
}
