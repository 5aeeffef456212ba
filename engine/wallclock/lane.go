package wallclock

import (
	"fmt"
	"io"
	"slices"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// warmUpDueTime is the due time of a frame that is sent during the warm-up. Such a frame is neither delayed nor counted.
const warmUpDueTime units.Time = -1

// laneState is the state of one lane of one link.
type laneState struct {
	// directStream is the sender's end of the stream. It is set only on the direct lane.
	directStream io.Writer
	// unreceivedDueTimes contains the due times of the frames that have been written to the socket and not yet received,
	// oldest first.
	unreceivedDueTimes []units.Time
}

// controlMessage represents a GossipSub frame without a node's message, such as a subscription or an IHAVE, in the
// emulated network and in the trace. It implements [protocol.WireMessage].
type controlMessage struct{ sizeBytes int }

func (controlMessage) Kind() string                               { return "control" }
func (controlMessage) Subject() string                            { return "" }
func (m controlMessage) Size() int                                { return m.sizeBytes }
func (controlMessage) AppendBinary(buffer []byte) ([]byte, error) { return buffer, nil }

// sendFrame passes frame through the emulated network and, unless that drops it, writes it to stream at its due time.
// message is the message in frame, or nil for a GossipSub control frame.
func (e *wallClockEngine) sendFrame(link netem.Link, lane engine.Lane, frame []byte, message protocol.WireMessage, stream io.Writer) {
	if e.startTime.IsZero() {
		e.writeFrame(link, lane, frame, warmUpDueTime, stream)
		return
	}
	if message == nil {
		message = controlMessage{sizeBytes: len(frame)}
	}

	sender := e.runners[e.Layout.Sender(link)]
	readyTime := sender.driver.ComputeReadyTime(e.now)
	outcomes := []netem.Frame{{Link: link}}
	e.traffic.ScheduleFrames(outcomes, e.now, netem.Transmission{MessageKind: message.Kind(), SizeBytes: message.Size(), ReadyTime: readyTime})
	outcome := outcomes[0]

	e.frameCounts.Sent++
	if e.traceMessages {
		sender.Emit(engine.NewMessageRow(e.Layout, e.now, outcome, lane, message))
	}
	if !outcome.IsDelivered {
		e.frameCounts.Dropped++
		return
	}

	e.frameCounts.InFlight++
	e.frameCounts.TCPBytes += int64(len(frame))
	scheduleWrite := func(dueTime units.Time) {
		e.scheduleTask(dueTime, func() { e.writeFrame(link, lane, frame, dueTime, stream) })
	}
	if e.Layout.HasDownlinks() {
		e.scheduleTask(outcome.DueTime, func() { scheduleWrite(e.traffic.ReserveDownlink(link, outcome.DueTime, message.Size())) })
	} else {
		scheduleWrite(outcome.DueTime)
	}
}

// writeFrame writes frame to stream, and stores dueTime for recordFrameReceived. An error fails the engine.
func (e *wallClockEngine) writeFrame(link netem.Link, lane engine.Lane, frame []byte, dueTime units.Time, stream io.Writer) {
	state := &e.lanes[lane][link]
	state.unreceivedDueTimes = append(state.unreceivedDueTimes, dueTime)

	if _, err := stream.Write(frame); err != nil {
		e.reportStreamError(link, lane, err)
	}
}

// recordFrameReceived records that the oldest written frame of a lane has reached its receiver.
func (e *wallClockEngine) recordFrameReceived(link netem.Link, lane engine.Lane) {
	state := &e.lanes[lane][link]
	dueTime := state.unreceivedDueTimes[0]
	state.unreceivedDueTimes = state.unreceivedDueTimes[1:]
	if dueTime == warmUpDueTime {
		return
	}

	e.frameCounts.InFlight--
	e.frameCounts.Delivered++
	e.recordLateness(dueTime, false)
}

// findOldestUnreceivedDueTime returns the earliest due time of a frame that has been written and not yet received, or the
// time on the virtual clock if there is none.
func (e *wallClockEngine) findOldestUnreceivedDueTime() units.Time {
	oldest := e.readVirtualClock()
	for _, state := range slices.Concat(e.lanes[:]...) {
		dueTimes := state.unreceivedDueTimes
		if len(dueTimes) > 0 && dueTimes[0] != warmUpDueTime {
			oldest = min(oldest, dueTimes[0])
		}
	}
	return oldest
}

// attachDirectStream is the engine's [p2p.DirectStreamHandler]. It accepts every stream.
func (e *wallClockEngine) attachDirectStream(outbound, inbound netem.Link, stream network.Stream) (isAccepted bool) {
	e.postTask(func() { e.lanes[engine.DirectLane][outbound].directStream = stream })
	go e.readDirectStream(inbound, stream)
	return true
}

// readDirectStream posts a task that delivers each frame of link, until a read from stream fails.
func (e *wallClockEngine) readDirectStream(link netem.Link, stream io.Reader) {
	defer process.ExitOnPanic()

	sender, receiver := e.Layout.Sender(link), e.Layout.Receiver(link)
	reader := p2p.NewFrameReader(stream)
	for {
		frame, bodyOffset, err := p2p.ReadFrame(reader, nil)
		if err != nil {
			e.reportStreamError(link, engine.DirectLane, err)
			return
		}

		e.postTask(func() {
			e.recordFrameReceived(link, engine.DirectLane)
			e.runners[receiver].deliverMessage(sender, engine.DirectLane, frame[bodyOffset:])
		})
	}
}

// reportStreamError fails the engine with an error that names the stream of link and lane.
func (e *wallClockEngine) reportStreamError(link netem.Link, lane engine.Lane, err error) {
	e.Fail(fmt.Errorf("the %s stream from %s to %s: %w", lane, e.Layout.Sender(link), e.Layout.Receiver(link), err))
}
