package chain

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/units"
)

// MaxMinerNameBytes is the maximum length of Header.Miner in an encoded header.
const MaxMinerNameBytes = 255

// Vote is the set of flags that a miner signals in its block. As with Bitcoin's version bits, any value is valid and
// unknown bits are ignored.
type Vote uint8

// The flags of a Vote.
const (
	// Approve supports the parameter proposal that is open on the block's chain.
	Approve Vote = 1 << iota
	// RollBack supports a return to the parameters from before the last proposal.
	RollBack
)

// Header is the part of a block that nodes send each other.
type Header struct {
	Parent ID
	Height int64
	// Time is the timestamp that the miner claims, in seconds from the start of the run.
	Time int64
	Target
	Nonce uint64
	Vote  Vote
	// Miner is the name of the mining operator. It is not authenticated, so a miner can claim any name.
	Miner string
	// Transactions contains the indexes of the workload's transactions in the block. It stands for the body and its Merkle root.
	Transactions units.IndexSet
}

// The offsets of the fields of an encoded header. Integers are big-endian, and the fixed-size part is followed by the miner's
// name, the length of Transactions as a varint, and its bytes.
const (
	parentOffset          = 0
	heightOffset          = parentOffset + len(ID{})
	timeOffset            = heightOffset + 8
	bitsOffset            = timeOffset + 8
	workOffset            = bitsOffset + 4
	nonceOffset           = workOffset + 32
	voteOffset            = nonceOffset + 8
	minerNameLengthOffset = voteOffset + 1
	minerNameOffset       = minerNameLengthOffset + 1
)

// AppendEncoding appends the binary encoding of h to buffer. It truncates h.Miner to MaxMinerNameBytes.
func (h *Header) AppendEncoding(buffer []byte) []byte {
	buffer = binary.AppendUvarint(h.appendWithoutTransactions(buffer), uint64(len(h.Transactions)))
	return append(buffer, h.Transactions...)
}

// ComputeID returns the ID of the block that has the header h.
func (h *Header) ComputeID() ID {
	return sha256.Sum256(h.appendPreimage(nil))
}

// appendPreimage appends the bytes whose hash is the block's ID. They omit the length of h.Transactions, which comes last.
func (h *Header) appendPreimage(buffer []byte) []byte {
	return append(h.appendWithoutTransactions(buffer), h.Transactions...)
}

func (h *Header) appendWithoutTransactions(buffer []byte) []byte {
	work := h.Work.Bytes32()
	minerName := h.Miner[:min(len(h.Miner), MaxMinerNameBytes)]

	buffer = append(buffer, h.Parent[:]...)
	buffer = binary.BigEndian.AppendUint64(buffer, uint64(h.Height))
	buffer = binary.BigEndian.AppendUint64(buffer, uint64(h.Time))
	buffer = binary.BigEndian.AppendUint32(buffer, h.Bits)
	buffer = append(buffer, work[:]...)
	buffer = binary.BigEndian.AppendUint64(buffer, h.Nonce)
	buffer = append(buffer, byte(h.Vote), byte(len(minerName)))
	return append(buffer, minerName...)
}

// DecodeHeader decodes the header at the start of data, and returns it with the bytes that follow it.
func DecodeHeader(data []byte) (header Header, remaining []byte, err error) {
	headerSize := minerNameOffset
	if len(data) > minerNameLengthOffset {
		headerSize += int(data[minerNameLengthOffset])
	}
	if len(data) < headerSize {
		return Header{}, nil, fmt.Errorf("the block header is truncated: %d bytes, expected at least %d", len(data), headerSize)
	}

	header.Parent = ID(data[parentOffset:])
	header.Height = int64(binary.BigEndian.Uint64(data[heightOffset:]))
	header.Time = int64(binary.BigEndian.Uint64(data[timeOffset:]))
	header.Bits = binary.BigEndian.Uint32(data[bitsOffset:])
	header.Work.SetBytes32(data[workOffset:])
	header.Nonce = binary.BigEndian.Uint64(data[nonceOffset:])
	header.Vote = Vote(data[voteOffset])
	header.Miner = string(data[minerNameOffset:headerSize])
	header.Transactions, remaining, err = decodeTransactions(data[headerSize:])
	return header, remaining, err
}

// decodeTransactions decodes the length and the bytes of Header.Transactions at the start of data.
func decodeTransactions(data []byte) (transactions units.IndexSet, remaining []byte, err error) {
	length, lengthSize := binary.Uvarint(data)
	if lengthSize <= 0 || length > uint64(len(data)-lengthSize) {
		return "", nil, errors.New("the block header is truncated in its transactions")
	}
	end := lengthSize + int(length)
	transactions, isValid := units.DecodeIndexSet(data[lengthSize:end])
	if !isValid {
		return "", nil, errors.New("the transactions of the block header are malformed")
	}
	return transactions, data[end:], nil
}
