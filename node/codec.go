package node

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
)

// The first byte of an encoded message is a tag that identifies its type. The tags of PBFT messages are above these.
// Observers of a wall-clock run depend on the value of tagBlockAnnouncement.
const (
	tagBlockAnnouncement byte = iota + 1
	tagFetchRequest
	tagFetchResponse
	tagRelayMessage
)

// DecodeMessage implements [protocol.Protocol]. It is safe to call with arbitrary data, and the result keeps no
// reference to data. It rejects the messages of a protocol that the run does not use.
func (s *SharedState) DecodeMessage(data []byte) (protocol.Message, error) {
	if len(data) == 0 {
		return nil, errors.New("the message is empty")
	}

	tag, body := data[0], data[1:]
	switch {
	case tag >= pbft.MinMessageTag && s.Keyring != nil:
		return s.Keyring.DecodeMessage(data)
	case tag == tagBlockAnnouncement && s.MiningRules != nil:
		blocks, err := s.decodeHeaders(body, 1)
		if err != nil {
			return nil, err
		}
		return s.getBlockAnnouncement(blocks[0]), nil
	case tag == tagFetchRequest && s.MiningRules != nil:
		return decodeFetchRequest(body)
	case tag == tagFetchResponse && s.MiningRules != nil:
		return s.decodeFetchResponse(body)
	case tag == tagRelayMessage && s.isAnnounced:
		return s.decodeRelayMessage(body)
	}
	return nil, fmt.Errorf("the message tag %d is unknown, or belongs to a protocol that this run does not use", tag)
}

func decodeFetchRequest(data []byte) (*FetchRequest, error) {
	if len(data) < blockIDSize || len(data)%blockIDSize != 0 {
		return nil, fmt.Errorf("the fetch request has %d bytes; expected a positive multiple of %d", len(data), blockIDSize)
	}
	request := &FetchRequest{RequestedID: chain.ID(data)}
	for offset := blockIDSize; offset < len(data); offset += blockIDSize {
		request.Locator = append(request.Locator, chain.ID(data[offset:]))
	}
	return request, nil
}

func (s *SharedState) decodeFetchResponse(data []byte) (*FetchResponse, error) {
	const headersOffset = blockIDSize + 2 // after RequestedID and the block count
	if len(data) < headersOffset {
		return nil, fmt.Errorf("the fetch response is truncated: it has %d bytes (minimum %d)", len(data), headersOffset)
	}
	blockCount := int(binary.BigEndian.Uint16(data[blockIDSize:]))
	blocks, err := s.decodeHeaders(data[headersOffset:], blockCount)
	return s.newFetchResponse(chain.ID(data), blocks), err
}

// decodeHeaders decodes data, which must contain exactly headerCount headers. It does not add the blocks to the store.
func (s *SharedState) decodeHeaders(data []byte, headerCount int) ([]*chain.Block, error) {
	var blocks []*chain.Block
	for range headerCount {
		header, remainder, err := chain.DecodeHeader(data)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, s.MiningRules.Store.LookupHeader(header))
		data = remainder
	}
	if len(data) > 0 {
		return nil, fmt.Errorf("the message has %d unexpected bytes after its last header", len(data))
	}
	return blocks, nil
}
