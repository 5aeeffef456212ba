package node

import (
	"encoding/binary"

	"github.com/wavetank/wavetank/chain"
)

// blockIDSize is the size of an encoded block ID, in bytes.
const blockIDSize = len(chain.ID{})

// BlockAnnouncement contains a new block, which is pushed by gossip or was requested after its header. Only the header is encoded,
// but Size returns the size of a full block, from which netem computes the transmission time.
type BlockAnnouncement struct {
	Block          *chain.Block
	blockSizeBytes int
}

// getBlockAnnouncement returns the message that contains block. It reuses the latest one, so a forward allocates nothing.
func (s *SharedState) getBlockAnnouncement(block *chain.Block) *BlockAnnouncement {
	if s.latestBlockAnnouncement == nil || s.latestBlockAnnouncement.Block != block {
		s.latestBlockAnnouncement = &BlockAnnouncement{Block: block, blockSizeBytes: s.MiningRules.ComputeBlockSize(block)}
	}
	return s.latestBlockAnnouncement
}

// Kind implements [protocol.WireMessage].
func (*BlockAnnouncement) Kind() string { return "block" }

// Subject implements [protocol.WireMessage].
func (m *BlockAnnouncement) Subject() string { return m.Block.Name }

// Size implements [protocol.WireMessage].
func (m *BlockAnnouncement) Size() int { return m.blockSizeBytes }

// GossipID implements [protocol.GossipMessage].
func (m *BlockAnnouncement) GossipID() chain.ID { return m.Block.ID }

// AppendBinary implements [protocol.WireMessage]. The tag is followed by the block's header.
func (m *BlockAnnouncement) AppendBinary(buffer []byte) ([]byte, error) {
	return m.Block.AppendEncoding(append(buffer, tagBlockAnnouncement)), nil
}

// FetchRequest requests a block and those of its ancestors that the sender lacks.
type FetchRequest struct {
	// RequestedID identifies the block. The zero ID requests the receiver's tip.
	RequestedID chain.ID
	// Locator lists blocks that the sender has, at increasing distances from its tip.
	Locator []chain.ID
}

// Kind implements [protocol.WireMessage].
func (*FetchRequest) Kind() string { return "fetch" }

// Subject implements [protocol.WireMessage].
func (m *FetchRequest) Subject() string {
	if m.isTipRequest() {
		return ""
	}
	return m.RequestedID.String()
}

func (m *FetchRequest) isTipRequest() bool { return m.RequestedID == chain.ID{} }

// Size implements [protocol.WireMessage].
func (m *FetchRequest) Size() int { return blockIDSize * (1 + len(m.Locator)) }

// AppendBinary implements [protocol.WireMessage]. The tag is followed by RequestedID and the IDs of Locator.
func (m *FetchRequest) AppendBinary(buffer []byte) ([]byte, error) {
	buffer = append(buffer, tagFetchRequest)
	buffer = append(buffer, m.RequestedID[:]...)
	for _, id := range m.Locator {
		buffer = append(buffer, id[:]...)
	}
	return buffer, nil
}

// FetchResponse is the response to a [FetchRequest]. As for a [BlockAnnouncement], only headers are encoded, but Size
// counts full blocks.
type FetchResponse struct {
	// RequestedID identifies the block that Blocks leads to. If it is not the last element of Blocks, the response is
	// partial, and the receiver requests the remainder.
	RequestedID chain.ID
	// Blocks are consecutive blocks of one chain, oldest first.
	Blocks []*chain.Block
	// totalBlockBytes is the modeled size of all of Blocks.
	totalBlockBytes int
}

func (s *SharedState) newFetchResponse(requestedID chain.ID, blocks []*chain.Block) *FetchResponse {
	response := &FetchResponse{RequestedID: requestedID, Blocks: blocks}
	for _, block := range blocks {
		response.totalBlockBytes += s.MiningRules.ComputeBlockSize(block)
	}
	return response
}

// Kind implements [protocol.WireMessage].
func (*FetchResponse) Kind() string { return "blocks" }

// Subject implements [protocol.WireMessage].
func (m *FetchResponse) Subject() string { return m.RequestedID.String() }

// Size implements [protocol.WireMessage].
func (m *FetchResponse) Size() int { return blockIDSize + m.totalBlockBytes }

// AppendBinary implements [protocol.WireMessage]. The tag is followed by RequestedID, the number
// of blocks as a big-endian uint16, and the headers.
func (m *FetchResponse) AppendBinary(buffer []byte) ([]byte, error) {
	buffer = append(buffer, tagFetchResponse)
	buffer = append(buffer, m.RequestedID[:]...)
	buffer = binary.BigEndian.AppendUint16(buffer, uint16(len(m.Blocks)))
	for _, block := range m.Blocks {
		buffer = block.AppendEncoding(buffer)
	}
	return buffer, nil
}
