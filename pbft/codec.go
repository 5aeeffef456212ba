package pbft

import (
	"encoding/binary"
	"errors"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// MinMessageTag is the lowest first byte of an encoded PBFT message. A protocol that embeds PBFT may use the values below it.
const MinMessageTag = 0x80

// The first byte of an encoded message identifies its type.
const (
	tagProposal = iota + MinMessageTag
	tagVote
	tagViewChange
	tagResend
	tagDecision
	tagFinality
)

var errMalformedMessage = errors.New("the PBFT message is malformed")

// codec either encodes or decodes, so that the layout of each type is written once, as a visit method. When encoding,
// a visit method appends its argument to buffer and does not modify it. When decoding, it fills its argument from buffer.
//
// The codec preserves any value of any field. Validation is left to the replica, which therefore receives the same invalid
// messages whether or not the engine encodes them.
type codec struct {
	// buffer is the output so far when encoding, and the remaining input when decoding.
	buffer     []byte
	isDecoding bool
	// isMalformed is set by the first decoding error, after which nothing more is consumed.
	isMalformed bool
}

// consumeBytes removes the next byteCount bytes from the input and returns them. It returns nil after a decoding error.
func (c *codec) consumeBytes(byteCount int64) []byte {
	if byteCount < 0 || byteCount > int64(len(c.buffer)) {
		c.isMalformed = true
	}
	if c.isMalformed {
		return nil
	}

	consumed := c.buffer[:byteCount]
	c.buffer = c.buffer[byteCount:]
	return consumed
}

// visitInteger encodes or decodes a signed varint. A decoded value that does not fit in T is an error.
func (c *codec) visitInteger[T ~int64 | ~int32 | ~uint8](value *T) {
	if !c.isDecoding {
		c.buffer = binary.AppendVarint(c.buffer, int64(*value))
		return
	}

	decoded, byteCount := binary.Varint(c.buffer)
	*value = T(decoded)
	if byteCount <= 0 || int64(*value) != decoded {
		c.isMalformed = true
	}
	c.consumeBytes(int64(byteCount))
}

func (c *codec) visitBool(value *bool) {
	var integer uint8
	if *value {
		integer = 1
	}
	c.visitInteger(&integer)
	if c.isDecoding {
		*value = integer != 0
	}
}

func (c *codec) visitBlockID(id *chain.ID) {
	if c.isDecoding {
		copy(id[:], c.consumeBytes(int64(len(id))))
	} else {
		c.buffer = append(c.buffer, id[:]...)
	}
}

// visitString encodes or decodes a length and that many bytes.
func (c *codec) visitString[T ~string](value *T) {
	length := int64(len(*value))
	c.visitInteger(&length)
	if c.isDecoding {
		*value = T(c.consumeBytes(length))
	} else {
		c.buffer = append(c.buffer, *value...)
	}
}

// visitList encodes or decodes a count and that many items. Decoding grows the slice one item at a time,
// so a count that exceeds the input does not cause a large allocation.
func (c *codec) visitList[T any](items *[]T, visitItem func(*codec, *T)) {
	itemCount := int64(len(*items))
	c.visitInteger(&itemCount)
	for i := int64(0); i < itemCount && !c.isMalformed; i++ {
		if c.isDecoding {
			var zero T
			*items = append(*items, zero)
		}
		visitItem(c, &(*items)[i])
	}
}

// visitOptional encodes or decodes a presence flag and, if the pointer field is not nil, the value that it points to.
func (c *codec) visitOptional[T any](field **T, visitValue func(*codec, *T)) {
	isPresent := *field != nil
	c.visitBool(&isPresent)
	if !isPresent {
		return
	}

	if c.isDecoding {
		*field = new(T)
	}
	visitValue(c, *field)
}

func (c *codec) visitRound(round *Round) {
	c.visitInteger(&round.Height)
	c.visitInteger(&round.View)
}

func (c *codec) visitHeader(header *Header) {
	c.visitInteger(&header.Height)
	c.visitBlockID(&header.Parent)
	c.visitBlockID(&header.MinedBlock)
	c.visitInteger(&header.ChangeCount)
	c.visitBool(&header.AppliesNextChange)
	c.visitInteger(&header.Nonce)
	c.visitBool(&header.IsFlawed)
	c.visitInteger(&header.BodySizeBytes)
	c.visitBlockID(&header.BodyDigest)
}

// visitBlock encodes or decodes a block, which may be nil. Decoding computes its ID, and verifies its body against its header.
func (c *codec) visitBlock(block **Block) {
	isPresent := *block != nil
	c.visitBool(&isPresent)
	if !isPresent {
		return
	}
	if !c.isDecoding {
		c.visitHeader(&(*block).header)
		c.visitString(&(*block).transactions)
		return
	}

	var header Header
	var body string
	c.visitHeader(&header)
	c.visitString(&body)
	transactions, isValid := units.DecodeIndexSet([]byte(body))
	if !isValid || header.BodySizeBytes < 0 || (transactions != "" && computeBodyDigest(transactions) != header.BodyDigest) {
		c.isMalformed = true
	}
	*block = assembleBlock(header, transactions)
}

func (c *codec) visitEndorsement(endorsement *Endorsement) {
	c.visitInteger(&endorsement.Node)
	c.visitString(&endorsement.Signature)
}

func (c *codec) visitCertificate(certificate *Certificate) {
	c.visitRound(&certificate.Round)
	c.visitBlockID(&certificate.Block)
	c.visitBlock(&certificate.Content)
	c.visitList(&certificate.Signers, (*codec).visitEndorsement)
}

func (c *codec) visitClaim(claim *Claim) {
	c.visitInteger(&claim.Node)
	c.visitString(&claim.Signature)
	c.visitInteger(&claim.PreparedView)
	c.visitBlockID(&claim.Block)
}

func (c *codec) visitBallot(ballot *Ballot) {
	c.visitInteger(&ballot.Step)
	c.visitInteger(&ballot.Node)
	c.visitString(&ballot.Signature)
	c.visitBlockID(&ballot.Block)
}

func (c *codec) visitProposal(proposal *Proposal) {
	c.visitRound(&proposal.Round)
	c.visitBlockID(&proposal.Block)
	c.visitBlock(&proposal.Content)
	c.visitString(&proposal.Signature)
	c.visitList(&proposal.Claims, (*codec).visitClaim)
	c.visitOptional(&proposal.Prepared, (*codec).visitCertificate)
}

func (c *codec) visitVote(vote *Vote) {
	c.visitRound(&vote.Round)
	c.visitBallot(&vote.Ballot)
	c.visitBlock(&vote.Content)
	c.visitString(&vote.Offer)
	c.visitList(&vote.Dissent, (*codec).visitBallot)
}

func (c *codec) visitViewChange(viewChange *ViewChange) {
	c.visitRound(&viewChange.Round)
	c.visitClaim(&viewChange.Claim)
	c.visitInteger(&viewChange.Cause)
	c.visitOptional(&viewChange.Prepared, (*codec).visitCertificate)
}

func (c *codec) visitResend(resend *Resend) {
	c.visitInteger(&resend.Height)
	c.visitInteger(&resend.BodyHeight)
	c.visitOptional(&resend.Change, (*codec).visitViewChange)
	c.visitOptional(&resend.Proposal, (*codec).visitProposal)
	c.visitOptional(&resend.Verdict, (*codec).visitVote)
	c.visitOptional(&resend.Commit, (*codec).visitVote)
}

func (c *codec) visitDecision(decision *Decision) {
	c.visitCertificate(&decision.Certificate)
	c.visitList(&decision.Path, (*codec).visitBlockID)
	c.visitList(&decision.Blocks, (*codec).visitBlock)
	c.visitBool(&decision.More)
}

// decodeValue returns a new T that visitValue has filled from the input.
func (c *codec) decodeValue[T any](visitValue func(*codec, *T)) *T {
	value := new(T)
	visitValue(c, value)
	return value
}

// appendMessage appends tag and the encoding of message to buffer.
func appendMessage[T any](buffer []byte, tag byte, message *T, visitMessage func(*codec, *T)) []byte {
	encoder := codec{buffer: append(buffer, tag)}
	visitMessage(&encoder, message)
	return encoder.buffer
}

// AppendBinary implements [Message].
func (p *Proposal) AppendBinary(buffer []byte) ([]byte, error) {
	return appendMessage(buffer, tagProposal, p, (*codec).visitProposal), nil
}

// AppendBinary implements [Message].
func (v *Vote) AppendBinary(buffer []byte) ([]byte, error) {
	return appendMessage(buffer, tagVote, v, (*codec).visitVote), nil
}

// AppendBinary implements [Message].
func (v *ViewChange) AppendBinary(buffer []byte) ([]byte, error) {
	return appendMessage(buffer, tagViewChange, v, (*codec).visitViewChange), nil
}

// AppendBinary implements [Message].
func (r *Resend) AppendBinary(buffer []byte) ([]byte, error) {
	return appendMessage(buffer, tagResend, r, (*codec).visitResend), nil
}

// AppendBinary implements [Message].
func (d *Decision) AppendBinary(buffer []byte) ([]byte, error) {
	return appendMessage(buffer, tagDecision, d, (*codec).visitDecision), nil
}

// AppendBinary implements [Message].
func (f *Finality) AppendBinary(buffer []byte) ([]byte, error) {
	return appendMessage(buffer, tagFinality, &f.Certificate, (*codec).visitCertificate), nil
}

// DecodeMessage decodes frame, which must contain exactly one message. The result does not reference frame.
func (v CertificateVerifier) DecodeMessage(frame []byte) (Message, error) {
	if len(frame) == 0 {
		return nil, errMalformedMessage
	}
	tag := frame[0]
	decoder := &codec{buffer: frame[1:], isDecoding: true}

	var message Message
	switch tag {
	case tagProposal:
		message = decoder.decodeValue((*codec).visitProposal)
	case tagVote:
		message = decoder.decodeValue((*codec).visitVote)
	case tagViewChange:
		message = decoder.decodeValue((*codec).visitViewChange)
	case tagResend:
		message = decoder.decodeValue((*codec).visitResend)
	case tagDecision:
		message = decoder.decodeValue((*codec).visitDecision)
	case tagFinality:
		certificate := decoder.decodeValue((*codec).visitCertificate)
		message = v.NewFinality(*certificate)
	default:
		return nil, errMalformedMessage
	}

	if decoder.isMalformed || len(decoder.buffer) > 0 {
		return nil, errMalformedMessage
	}
	return message, nil
}
