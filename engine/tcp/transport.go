package tcp

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// Transport implements [engine.Transport] on the libp2p hosts of one process. [Listen] creates it. The embedded network
// provides Err and Close.
type Transport struct {
	*p2p.HostNetwork
	config   Config
	protocol *protocol.Instance

	// routers is indexed by node, and is nil for the nodes of other processes.
	routers []*gossipRouter
	// pipes is indexed by lane and link. It is nil where the link has no local end or does not have the lane.
	pipes [2][]*pipe
	// allPipes lists the non-nil elements of pipes.
	allPipes []*pipe
	// unflushedRemotePipes lists the direct pipes that have buffered a frame for another process since the last
	// FlushRemoteFrames.
	unflushedRemotePipes []*pipe

	// parsedPayloads carries the payload of a gossip frame from the router that parsed it to the stepping goroutine.
	parsedPayloads chan []byte
	// blockedRouter is the router that is waiting for the decision whether to forward that message, or nil.
	blockedRouter *gossipRouter

	// pipeChanged wakes the stepping goroutine in waitUntil.
	pipeChanged chan struct{}
	// blockingPipe is the pipe for which the stepping goroutine is waiting, or nil. The watchdog reads it.
	blockingPipe atomic.Pointer[pipe]
	// progressCount increases whenever a wait ends or a stream opens. The watchdog reads it.
	progressCount atomic.Uint64

	// lastEncoded is the most recently sent message, so that all its frames share one encoding.
	lastEncoded encodedMessage
	// readBuffer is reused for every frame that the stepping goroutine reads.
	readBuffer     []byte
	totalBytesRead int64
}

// encodedMessage is a message with the results of [p2p.EncodeFrame].
type encodedMessage struct {
	message        protocol.WireMessage
	frame, payload []byte
}

// SendFrame implements [engine.Transport].
func (t *Transport) SendFrame(link netem.Link, lane engine.Lane, message protocol.WireMessage, isDelivered bool) {
	p := t.pipes[lane][link]
	encoded := t.encodeMessage(message)

	p.mutex.Lock()
	defer p.mutex.Unlock()

	if lane == engine.GossipLane {
		p.pendingOutcomes = append(p.pendingOutcomes, deliveryOutcome{payload: encoded.payload, isDelivered: isDelivered})
		return
	}
	if !isDelivered {
		return
	}

	if len(p.sendBuffer) == 0 && !t.IsLocal(p.receiver) {
		t.unflushedRemotePipes = append(t.unflushedRemotePipes, p)
	}
	err := p.appendFrame(encoded.frame)
	t.failOnError(p, err)
}

// encodeMessage returns the encoding of message, which is valid until the next call. An error fails the transport.
func (t *Transport) encodeMessage(message protocol.WireMessage) *encodedMessage {
	if message != t.lastEncoded.message {
		frame, payload, err := p2p.EncodeFrame(message)
		if err != nil {
			t.Fail(fmt.Errorf("a %s message cannot be encoded: %w", message.Kind(), err))
		}
		t.lastEncoded = encodedMessage{message: message, frame: frame, payload: payload}
	}
	return &t.lastEncoded
}

// PublishGossip implements [engine.Transport].
func (t *Transport) PublishGossip(from units.Node, message protocol.GossipMessage, isForward bool) {
	topic := t.routers[from].topic
	t.unblockRouter(isForward)
	if isForward || topic == nil {
		return
	}

	encoded := t.encodeMessage(message)
	if err := topic.Publish(t.Context(), encoded.payload); err != nil {
		t.Fail(fmt.Errorf("%s cannot publish: %w", from, err))
	}

	// The router takes published and received messages from two queues, in either order. Without this wait, the forward of
	// a later step could be written before this message.
	firstLink, endLink := t.Layout.GossipLinkRange(from)
	for link := firstLink; link < endLink; link++ {
		t.waitForRouterWrites(t.pipes[engine.GossipLane][link])
	}
}

// waitForRouterWrites blocks until the sender's router has written all the frames that SendFrame recorded on p.
func (t *Transport) waitForRouterWrites(p *pipe) {
	t.waitUntil(p, func() bool { return len(p.pendingOutcomes) == 0 })
}

// unblockRouter sends the decision whether to forward its message to t.blockedRouter, if there is one.
func (t *Transport) unblockRouter(isForward bool) {
	if t.blockedRouter != nil {
		t.blockedRouter.forwardDecisions <- isForward
		t.blockedRouter = nil
	}
}

// FlushRemoteFrames writes the buffered direct frames whose receivers are in other processes. Those receivers send no pull
// requests, so a worker must call it after it has executed a window and before another worker can need the frames.
func (t *Transport) FlushRemoteFrames() {
	for _, p := range t.unflushedRemotePipes {
		t.flushPipe(p)
	}
	t.unflushedRemotePipes = t.unflushedRemotePipes[:0]
}

// flushPipe writes all the buffered frames of p. An error fails the transport.
func (t *Transport) flushPipe(p *pipe) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	err := p.flushSendBuffer()
	t.failOnError(p, err)
}

// ExpectFrame implements [engine.Transport].
func (t *Transport) ExpectFrame(link netem.Link, lane engine.Lane) (sequenceNumber uint32) {
	p := t.pipes[lane][link]
	sequenceNumber = p.expectedCount
	p.pendingSequenceNumbers = append(p.pendingSequenceNumbers, sequenceNumber)
	p.expectedCount++
	return sequenceNumber
}

// PrepareFrame implements [engine.Transport].
//
// Only the receiver's shard can determine which gossip frames are not duplicates. If the sender is in another process, the
// receiver therefore sends a pull request, which covers all the frames that are expected so far.
func (t *Transport) PrepareFrame(link netem.Link, lane engine.Lane, sequenceNumber uint32) {
	p := t.pipes[lane][link]
	switch {
	case t.IsLocal(p.sender):
		p.mutex.Lock()
		p.requestedCount = max(p.requestedCount, sequenceNumber+1)
		err := p.flushRequestedFrames()
		t.failOnError(p, err)
		p.mutex.Unlock()

	case lane == engine.GossipLane && sequenceNumber >= p.pulledCount:
		p.pulledCount = p.expectedCount
		pullRequest := binary.BigEndian.AppendUint32(nil, p.pulledCount)
		_, err := p.pullWriter.Write(pullRequest)
		t.failOnError(p, err)
	}
}

// ReceiveFrame implements [engine.Transport]. PrepareFrame must have been called for the frame. The result is nil if the
// transport fails before the frame is read.
func (t *Transport) ReceiveFrame(link netem.Link, lane engine.Lane, sequenceNumber uint32) protocol.WireMessage {
	p := t.pipes[lane][link]
	p.removePendingFrame(sequenceNumber)
	frame, bodyOffset := t.readFramesUpTo(p, sequenceNumber+1)
	if t.Err() != nil {
		return nil
	}

	payload := frame[bodyOffset:]
	if lane == engine.GossipLane {
		// The body is a GossipSub RPC, from which the receiver's router extracts the payload.
		t.blockingPipe.Store(p)
		p.routerInput <- frame
		select {
		case payload = <-t.parsedPayloads:
			t.blockedRouter = t.routers[p.receiver]
		case <-t.Context().Done():
			return nil
		}
		t.blockingPipe.Store(nil)
	}

	message, err := t.protocol.DecodeMessage(payload)
	t.failOnError(p, err)
	return message
}

// FinishReceive implements [engine.Transport]. If the router is still blocked, the node has not forwarded the message.
func (t *Transport) FinishReceive() { t.unblockRouter(false) }

// SkipFrame implements [engine.Transport]. It reads the skipped frames that the sender writes without a request, so that
// they do not accumulate in memory.
func (t *Transport) SkipFrame(link netem.Link, sequenceNumber uint32) {
	p := t.pipes[engine.GossipLane][link]
	p.removePendingFrame(sequenceNumber)

	// The latest frame is excluded, because PublishGossip may not have been called for it yet.
	discardableCount := p.expectedCount - 1
	if len(p.pendingSequenceNumbers) > 0 {
		discardableCount = min(discardableCount, p.pendingSequenceNumbers[0])
	}
	flushedCount := discardableCount - discardableCount%flushIntervalFrames
	t.readFramesUpTo(p, flushedCount)
}

// readFramesUpTo reads from the socket until p.readCount reaches frameCount or the transport fails. It returns the last
// frame that it read, if any, which is valid until the next call.
func (t *Transport) readFramesUpTo(p *pipe, frameCount uint32) (frame []byte, bodyOffset int) {
	if p.readCount >= frameCount {
		return nil, 0
	}

	t.blockingPipe.Store(p)
	for p.readCount < frameCount && t.Err() == nil {
		var err error
		frame, bodyOffset, err = p2p.ReadFrame(p.reader, t.readBuffer)
		t.readBuffer = frame
		t.totalBytesRead += int64(len(frame))
		t.failOnError(p, err)
		p.readCount++
	}
	t.progressCount.Add(1)
	t.blockingPipe.Store(nil)
	return frame, bodyOffset
}

// DrainFrames implements [engine.Transport].
func (t *Transport) DrainFrames() {
	for _, p := range t.allPipes {
		if t.IsLocal(p.sender) {
			t.waitForRouterWrites(p)
			t.flushPipe(p)
		}
	}
	for _, p := range t.allPipes {
		if t.IsLocal(p.receiver) {
			t.readFramesUpTo(p, p.expectedCount)
		}
	}
}

// BytesRead implements [engine.Transport].
func (t *Transport) BytesRead() int64 { return t.totalBytesRead }

// failOnError fails the transport with a [p2p.LinkError] for p, unless err is nil.
func (t *Transport) failOnError(p *pipe, err error) {
	if err != nil {
		t.Fail(&p2p.LinkError{From: p.sender, To: p.receiver, Err: fmt.Errorf("%s: %w", p, err)})
	}
}
