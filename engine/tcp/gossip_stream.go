package tcp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
)

// pullRequestBytes is the size of a pull request, which is a big-endian uint32.
const pullRequestBytes = 4

// errUnexpectedFrame reports a frame that does not match the next deliveryOutcome of its pipe.
var errUnexpectedFrame = errors.New("GossipSub wrote a frame other than the one that the emulated network expects")

// outboundGossipStream is the stream on which a router writes to one neighbor. It diverts the frames to a pipe.
type outboundGossipStream struct {
	network.Stream
	transport *Transport
	pipe      *pipe
	// hasWrittenSubscription is set by the first Write. The router calls Write from one goroutine.
	hasWrittenSubscription bool
}

// SetWriteDeadline ignores the router's deadline, because it is in wall-clock time.
func (*outboundGossipStream) SetWriteDeadline(time.Time) error { return nil }

// Write takes one complete frame, which is how GossipSub writes. The first frame is the router's subscription, and goes
// directly to the socket. Each later frame is buffered or discarded according to the pipe's next deliveryOutcome.
func (s *outboundGossipStream) Write(frame []byte) (int, error) {
	t, p := s.transport, s.pipe
	if !s.hasWrittenSubscription {
		defer t.markEndOpen(p)
		s.hasWrittenSubscription = true
		return s.Stream.Write(frame)
	}

	p.mutex.Lock()
	defer p.mutex.Unlock()

	if len(p.pendingOutcomes) == 0 || !bytes.Contains(frame, p.pendingOutcomes[0].payload) {
		t.failOnError(p, errUnexpectedFrame)
		return 0, io.ErrClosedPipe
	}
	if p.pendingOutcomes[0].isDelivered {
		err := p.appendFrame(frame)
		t.failOnError(p, err)
	}

	p.pendingOutcomes = slices.Delete(p.pendingOutcomes, 0, 1)
	t.notifyPipeChanged(p)
	return len(frame), nil
}

// Read serves the pull requests of a receiver in another process, and returns only when the stream fails. GossipSub calls
// it on a dedicated goroutine, only to detect that failure.
func (s *outboundGossipStream) Read([]byte) (int, error) {
	t, p := s.transport, s.pipe
	pullRequest := make([]byte, pullRequestBytes)
	for {
		if _, err := io.ReadFull(s.Stream, pullRequest); err != nil {
			t.failOnError(p, err)
			return 0, err
		}

		p.mutex.Lock()
		p.requestedCount = binary.BigEndian.Uint32(pullRequest)
		err := p.flushRequestedFrames()
		t.failOnError(p, err)
		p.mutex.Unlock()
	}
}

// inboundGossipStream is the stream from which a router reads the frames of one neighbor. The stepping goroutine reads the
// socket, and passes on each frame when it is due.
type inboundGossipStream struct {
	network.Stream
	transport *Transport
	pipe      *pipe
	// unreadBytes is the remainder of the current frame.
	unreadBytes []byte
}

// Read copies bytes of the current frame to buffer, and first waits for a frame if there is none. It returns io.EOF if the
// transport fails or is closed during the wait.
func (s *inboundGossipStream) Read(buffer []byte) (int, error) {
	if len(s.unreadBytes) == 0 {
		select {
		case s.unreadBytes = <-s.pipe.routerInput:
		case <-s.transport.Context().Done():
			return 0, io.EOF
		}
	}

	byteCount := copy(buffer, s.unreadBytes)
	s.unreadBytes = s.unreadBytes[byteCount:]
	return byteCount, nil
}
