package dbft

import (
	"encoding/binary"
	"errors"
	"slices"

	neodbft "github.com/nspcc-dev/dbft"

	"github.com/wavetank/wavetank/protocol"
)

// An encoding is a sequence of varints and length-prefixed byte strings. It begins with the library's MessageType, or with one of these.
const (
	tagBlockRequest = 0x70
	tagBlockBatch   = 0x71
)

// payloadBufferBytes is enough for any payload but a recovery message.
const payloadBufferBytes = 96

var errMalformedMessage = errors.New("the message is truncated, too long or of an unknown type")

func appendIntegers(buffer []byte, values ...uint64) []byte {
	for _, value := range values {
		buffer = binary.AppendUvarint(buffer, value)
	}
	return buffer
}

func appendBytes(buffer, data []byte) []byte {
	return append(appendIntegers(buffer, uint64(len(data))), data...)
}

func appendRequest(buffer []byte, request prepareRequest) []byte {
	batchData, _ := request.batch.MarshalBinary() // never fails
	return appendBytes(appendIntegers(buffer, request.nonce), batchData)
}

// Size implements [protocol.Sizer].
func (p *payload) Size() int {
	return len(p.appendEncoding(make([]byte, 0, payloadBufferBytes))) + p.sumTransactionBytes()
}

func (p *payload) sumTransactionBytes() (size int) {
	switch body := p.body.(type) {
	case prepareRequest:
		size = body.batch.Size()
	case *recovery:
		for _, recovered := range body.payloads {
			size += recovered.sumTransactionBytes()
		}
	}
	return size
}

// Size implements [protocol.Sizer].
func (b *blockBatch) Size() int {
	data, _ := b.AppendBinary(nil) // never fails
	size := len(data)
	for _, signed := range b.blocks {
		size += signed.batch.Size()
	}
	return size
}

func (p *payload) AppendBinary(buffer []byte) ([]byte, error) {
	return p.appendEncoding(slices.Grow(buffer, payloadBufferBytes)), nil
}

func (p *payload) appendEncoding(buffer []byte) []byte {
	buffer = appendIntegers(buffer, uint64(p.messageType), uint64(p.height), uint64(p.view), uint64(p.validator))
	switch body := p.body.(type) {
	case prepareRequest:
		buffer = appendRequest(buffer, body)
	case prepareResponse:
		buffer = appendIntegers(buffer, uint64(body.requestHash))
	case commit:
		buffer = appendBytes(buffer, body.signature)
	case changeView:
		buffer = appendIntegers(buffer, uint64(body.newView), uint64(body.reason))
	case *recovery:
		buffer = appendIntegers(buffer, uint64(len(body.payloads)))
		for _, recovered := range body.payloads {
			buffer = recovered.appendEncoding(buffer)
		}
	}
	return buffer
}

func (r *blockRequest) AppendBinary(buffer []byte) ([]byte, error) {
	return appendIntegers(buffer, tagBlockRequest, uint64(r.firstHeight)), nil
}

func (b *blockBatch) AppendBinary(buffer []byte) ([]byte, error) {
	buffer = appendIntegers(buffer, tagBlockBatch, uint64(b.firstHeight), uint64(len(b.blocks)))
	for _, signed := range b.blocks {
		buffer = appendIntegers(appendRequest(buffer, signed.prepareRequest), uint64(len(signed.signatures)))
		for _, signature := range signed.signatures {
			buffer = appendBytes(buffer, signature)
		}
	}
	return buffer, nil
}

func decodeMessage(data []byte) (protocol.Message, error) {
	d := decoder{data: data}
	var message protocol.Message
	switch tag := d.readInteger(); tag {
	case tagBlockRequest:
		message = &blockRequest{firstHeight: uint32(d.readInteger())}
	case tagBlockBatch:
		message = d.readBatch()
	default:
		message = d.readPayload(tag)
	}

	if d.hasFailed || len(d.data) > 0 {
		return nil, errMalformedMessage
	}
	return message, nil
}

// decoder consumes data. A read that fails sets hasFailed, and returns a zero value.
type decoder struct {
	data      []byte
	hasFailed bool
}

func (d *decoder) readInteger() uint64 {
	value, byteCount := binary.Uvarint(d.data)
	if byteCount <= 0 {
		d.hasFailed = true
		return 0
	}
	d.data = d.data[byteCount:]
	return value
}

// readLength reads the length of a sequence whose elements have at least one byte each.
func (d *decoder) readLength() int {
	length := d.readInteger()
	if length > uint64(len(d.data)) {
		d.hasFailed = true
		return 0
	}
	return int(length)
}

func (d *decoder) readBytes() []byte {
	length := d.readLength()
	data := d.data[:length]
	d.data = d.data[length:]
	return data
}

func (d *decoder) readRequest() prepareRequest {
	request := prepareRequest{nonce: d.readInteger()}
	err := request.batch.UnmarshalBinary(d.readBytes())
	d.hasFailed = d.hasFailed || err != nil
	return request
}

func (d *decoder) readPayload(tag uint64) *payload {
	p := &payload{
		messageType: neodbft.MessageType(tag),
		height:      uint32(d.readInteger()),
		view:        byte(d.readInteger()),
		validator:   uint16(d.readInteger()),
	}
	switch p.messageType {
	case neodbft.PrepareRequestType:
		p.body = d.readRequest()
	case neodbft.PrepareResponseType:
		p.body = prepareResponse{requestHash: hash(d.readInteger())}
	case neodbft.CommitType:
		p.body = commit{signature: d.readBytes()}
	case neodbft.ChangeViewType:
		p.body = changeView{newView: byte(d.readInteger()), reason: neodbft.ChangeViewReason(d.readInteger())}
	case neodbft.RecoveryRequestType:
		p.body = recoveryRequest{}
	case neodbft.RecoveryMessageType:
		body := &recovery{payloads: make([]*payload, d.readLength())}
		for i := range body.payloads {
			body.payloads[i] = d.readPayload(d.readInteger())
		}
		p.body = body
	default:
		d.hasFailed = true
	}
	return p
}

func (d *decoder) readBatch() *blockBatch {
	batch := &blockBatch{firstHeight: uint32(d.readInteger()), blocks: make([]signedBlock, d.readLength())}
	for i := range batch.blocks {
		signed := signedBlock{prepareRequest: d.readRequest(), signatures: make([][]byte, d.readLength())}
		for j := range signed.signatures {
			signed.signatures[j] = d.readBytes()
		}
		batch.blocks[i] = signed
	}
	return batch
}
