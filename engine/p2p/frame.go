package p2p

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/wavetank/wavetank/protocol"
)

const (
	// MaxFrameBytes is the maximum length of a frame's body. It is far above the size of the largest message, which is a
	// PBFT new-view message of the largest committee.
	MaxFrameBytes = 64 << 20
	// maxPrefixBytes is the length of MaxFrameBytes as a varint.
	maxPrefixBytes = 4
	// initialPayloadCapacity is the number of bytes that are allocated for a message before it is encoded.
	initialPayloadCapacity = 192
)

// EncodeFrame encodes message. payload is the encoded message, and frame is a copy of payload with a length prefix,
// which is also how GossipSub delimits its RPCs.
func EncodeFrame(message protocol.WireMessage) (frame, payload []byte, err error) {
	payload, err = message.AppendBinary(make([]byte, 0, initialPayloadCapacity))

	frame = make([]byte, 0, maxPrefixBytes+len(payload))
	frame = binary.AppendUvarint(frame, uint64(len(payload)))
	frame = append(frame, payload...)
	return frame, payload, err
}

// ReadFrame reads the next frame, including its length prefix, into the storage of buffer, which may be nil. The body is
// frame[bodyOffset:].
func ReadFrame(reader *bufio.Reader, buffer []byte) (frame []byte, bodyOffset int, err error) {
	frame = buffer[:0]
	bodyBytes, err := binary.ReadUvarint(reader)
	if err != nil {
		return frame, 0, err
	}
	if bodyBytes > MaxFrameBytes {
		return frame, 0, fmt.Errorf("a frame of %d bytes exceeds the limit of %d bytes", bodyBytes, MaxFrameBytes)
	}

	frame = binary.AppendUvarint(frame, bodyBytes)
	bodyOffset = len(frame)
	frame = slices.Grow(frame, int(bodyBytes))
	frame = frame[:bodyOffset+int(bodyBytes)]
	_, err = io.ReadFull(reader, frame[bodyOffset:])
	return frame, bodyOffset, err
}

// NewFrameReader returns a reader of stream for [ReadFrame]. Its buffer is small, because yamux already has the received
// bytes in memory.
func NewFrameReader(stream io.Reader) *bufio.Reader {
	const bufferBytes = 512
	return bufio.NewReaderSize(stream, bufferBytes)
}
