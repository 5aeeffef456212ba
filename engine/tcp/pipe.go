package tcp

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/units"
)

const (
	// flushIntervalFrames bounds the number of frames in a send buffer. A sender flushes whenever its frame count is a
	// multiple of it, so a receiver can read up to such a multiple without a pull request.
	flushIntervalFrames = 32
	// maxRetainedBufferBytes is the maximum capacity of a send buffer that is reused after a flush.
	maxRetainedBufferBytes = 16 << 10
)

// pipe is the state of one lane of one link. Its frames have sequence numbers from 0, which exclude the frames that the
// emulated network drops. A process uses the sender's fields if it hosts the sender, and the receiver's fields if it hosts
// the receiver.
type pipe struct {
	sender, receiver units.Node
	lane             engine.Lane

	// mutex guards the next two fields, the attachment of streams, and the sender's fields, which the goroutines of a
	// router share with the stepping goroutine.
	mutex sync.Mutex
	// unopenedEndCount is the number of the pipe's local ends whose stream is not yet ready.
	unopenedEndCount int
	// isAwaited is true while the stepping goroutine waits for a condition on this pipe.
	isAwaited bool

	// The sender's fields.

	writer io.Writer
	// sendBuffer contains the frames that have been appended and not yet written.
	sendBuffer []byte
	// appendedCount is the number of frames ever appended to sendBuffer, and writtenCount is the number ever written.
	appendedCount, writtenCount uint32
	// requestedCount is the number of frames, from the start of the stream, that the receiver needs.
	requestedCount uint32
	// pendingOutcomes has one element for each gossip frame that the router has yet to write, in send order.
	pendingOutcomes []deliveryOutcome

	// The receiver's fields. Once the stream is open, only the stepping goroutine modifies them.

	reader *bufio.Reader
	// pullWriter is the reverse direction of the stream, which carries pull requests.
	pullWriter io.Writer
	// expectedCount is the number of calls of ExpectFrame, and readCount is the number of frames read from reader.
	expectedCount, readCount uint32
	// pulledCount is the frame count in the latest pull request.
	pulledCount uint32
	// pendingSequenceNumbers identifies the frames that are expected and neither received nor skipped, in ascending order.
	pendingSequenceNumbers []uint32
	// routerInput passes each due gossip frame to the receiver's router.
	routerInput chan []byte
}

// deliveryOutcome is the emulated network's decision on a gossip frame that a router is about to write.
type deliveryOutcome struct {
	// payload is the encoded message that the frame must contain.
	payload     []byte
	isDelivered bool
}

// String describes p for error messages.
func (p *pipe) String() string {
	return fmt.Sprintf("the %s stream from %s to %s", p.lane, p.sender, p.receiver)
}

// attachSender sets the stream to which the sender writes. It returns false if p already has one.
func (p *pipe) attachSender(stream io.Writer) (isAttached bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if p.writer != nil {
		return false
	}
	p.writer = stream
	return true
}

// attachReceiver sets the stream from which the receiver reads. It returns false if p already has one.
func (p *pipe) attachReceiver(stream io.ReadWriter) (isAttached bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if p.reader != nil {
		return false
	}
	p.pullWriter = stream
	p.reader = p2p.NewFrameReader(stream)
	return true
}

// appendFrame copies frame, which includes its length prefix, to the send buffer. It flushes the buffer at each multiple
// of flushIntervalFrames, or if the receiver has requested the frame. The caller must hold p.mutex.
func (p *pipe) appendFrame(frame []byte) error {
	p.sendBuffer = append(p.sendBuffer, frame...)
	p.appendedCount++

	if p.appendedCount%flushIntervalFrames == 0 {
		return p.flushSendBuffer()
	}
	return p.flushRequestedFrames()
}

// flushRequestedFrames flushes the send buffer if it contains the last frame that the receiver has requested. The caller
// must hold p.mutex.
func (p *pipe) flushRequestedFrames() error {
	if p.writtenCount < p.requestedCount && p.requestedCount <= p.appendedCount {
		return p.flushSendBuffer()
	}
	return nil
}

// flushSendBuffer writes all buffered frames to the socket. The caller must hold p.mutex.
func (p *pipe) flushSendBuffer() error {
	if len(p.sendBuffer) == 0 {
		return nil
	}

	_, err := p.writer.Write(p.sendBuffer)
	p.writtenCount = p.appendedCount

	p.sendBuffer = p.sendBuffer[:0]
	if cap(p.sendBuffer) > maxRetainedBufferBytes {
		p.sendBuffer = nil
	}
	return err
}

// removePendingFrame records that the frame with sequenceNumber was received or skipped.
func (p *pipe) removePendingFrame(sequenceNumber uint32) {
	pending := p.pendingSequenceNumbers
	i := slices.Index(pending, sequenceNumber)

	// Reslicing removes the oldest frame without a copy. For the only element Delete is better, since it keeps the capacity.
	if i == 0 && len(pending) > 1 {
		p.pendingSequenceNumbers = pending[1:]
	} else {
		p.pendingSequenceNumbers = slices.Delete(pending, i, i+1)
	}
}
