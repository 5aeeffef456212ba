package node

import (
	"encoding/binary"
	"fmt"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
)

// relayStep is the purpose of a [RelayMessage].
type relayStep uint8

// The steps of a download. Under announce, the response to stepGetBlock is a [BlockAnnouncement].
const (
	stepHeader relayStep = iota
	stepGetHeader
	stepGetBlock
	stepCompactBlock
	stepGetTransactions
	stepTransactions
	relayStepCount
)

// relayKinds contains the message kind of each relayStep.
var relayKinds = [relayStepCount]string{"header", "get_header", "get_block", "compact_block", "get_transactions", "transactions"}

// The sizes of the fields of BIP 152, in bytes. A transaction index is a difference from the previous one, so it is mostly one byte.
const (
	compactNonceSize     = 8
	shortIDSize          = 6
	transactionIndexSize = 1
)

// RelayMessage is a message of the relay modes announce and compact. Every step encodes the block's header, but Size returns the
// size of what the step stands for.
type RelayMessage struct {
	step  relayStep
	block *chain.Block
	// missingCount is the number of transactions that stepGetTransactions requests or stepTransactions contains, and otherwise 0.
	missingCount uint32
	sizeBytes    int
}

// getRelayMessage returns the message with the given fields. Most nodes send the same few messages at about the same time, so it
// reuses the latest one of each step.
func (s *SharedState) getRelayMessage(step relayStep, block *chain.Block, missingCount uint32) *RelayMessage {
	message := s.latestRelayMessages[step]
	if message == nil || message.block != block || message.missingCount != missingCount {
		message = &RelayMessage{step: step, block: block, missingCount: missingCount}
		message.sizeBytes = s.computeRelayMessageSize(message)
		s.latestRelayMessages[step] = message
	}
	return message
}

func (s *SharedState) computeRelayMessageSize(message *RelayMessage) int {
	switch message.step {
	case stepHeader:
		return miner.HeaderSizeBytes
	case stepCompactBlock:
		return miner.HeaderSizeBytes + compactNonceSize + shortIDSize*s.MiningRules.CountTransactions(message.block)
	case stepGetTransactions:
		return blockIDSize + transactionIndexSize*int(message.missingCount)
	case stepTransactions:
		return blockIDSize + s.MiningRules.GetTransactionSize()*int(message.missingCount)
	default:
		return blockIDSize
	}
}

// Kind implements [protocol.WireMessage].
func (m *RelayMessage) Kind() string { return relayKinds[m.step] }

// Subject implements [protocol.WireMessage].
func (m *RelayMessage) Subject() string { return m.block.Name }

// Size implements [protocol.WireMessage].
func (m *RelayMessage) Size() int { return m.sizeBytes }

// GossipID implements [protocol.GossipMessage]. Only stepHeader is published.
func (m *RelayMessage) GossipID() chain.ID { return m.block.ID }

// AppendBinary implements [protocol.WireMessage]. The tag is followed by the step, missingCount as a big-endian uint32, and the header.
func (m *RelayMessage) AppendBinary(buffer []byte) ([]byte, error) {
	buffer = append(buffer, tagRelayMessage, byte(m.step))
	buffer = binary.BigEndian.AppendUint32(buffer, m.missingCount)
	return m.block.AppendEncoding(buffer), nil
}

func (s *SharedState) decodeRelayMessage(data []byte) (*RelayMessage, error) {
	const headerOffset = 1 + 4 // after the step and missingCount
	if len(data) < headerOffset {
		return nil, fmt.Errorf("the relay message is truncated: it has %d bytes (minimum %d)", len(data), headerOffset)
	}
	step := relayStep(data[0])
	if step >= relayStepCount {
		return nil, fmt.Errorf("the relay message has the step %d (maximum %d)", step, relayStepCount-1)
	}
	blocks, err := s.decodeHeaders(data[headerOffset:], 1)
	if err != nil {
		return nil, err
	}
	return s.getRelayMessage(step, blocks[0], binary.BigEndian.Uint32(data[1:])), nil
}
