package pbft

import (
	"crypto/sha256"
	"maps"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// Header is the part of a [Block] that has a fixed size. Votes and certificates carry it.
type Header struct {
	Height int64
	// Parent is the ID of the previous block. It is zero at height 1, and if MinedBlock is set.
	Parent chain.ID
	// MinedBlock is the mined block that this block makes final, or zero.
	MinedBlock chain.ID
	// ChangeCount is the number of reconfigurations in effect at Height. AppliesNextChange states that one more takes effect at
	// the following height.
	ChangeCount       int32
	AppliesNextChange bool
	// Nonce distinguishes the blocks of one height. It is a keyed draw, so that nobody who reads a trace can test IsFlawed by
	// recomputing the ID.
	Nonce int64
	// IsFlawed stands for any content that makes the block invalid.
	IsFlawed bool
	// BodySizeBytes is the modeled size of the block's transactions, and BodyDigest is their hash. Both are zero if there are none.
	BodySizeBytes int64
	BodyDigest    chain.ID
}

// Block is the value that a committee decides on: a header and, unless it has been omitted, a body of transactions. It is immutable.
type Block struct {
	header       Header
	id           chain.ID
	transactions units.IndexSet
	// headerOnly is this block without its body. It is the block itself if transactions is empty.
	headerOnly *Block
}

// NewBlock returns the block that has header and transactions. It sets header.BodyDigest.
func NewBlock(header Header, transactions units.IndexSet) *Block {
	header.BodyDigest = computeBodyDigest(transactions)
	return assembleBlock(header, transactions)
}

// assembleBlock returns the block that has header. transactions is either its body or empty.
//
// The ID is the hash of the header. If there is a mined block, the ID starts with that block's name, so that a trace has one name
// for both.
func assembleBlock(header Header, transactions units.IndexSet) *Block {
	encoder := codec{buffer: make([]byte, 0, 2*sha256.BlockSize)}
	encoder.visitHeader(&header)
	block := &Block{header: header, id: sha256.Sum256(encoder.buffer)}
	if header.MinedBlock != (chain.ID{}) {
		copy(block.id[:chain.NameBytes], header.MinedBlock[:])
	}

	block.headerOnly = block
	if transactions == "" {
		return block
	}
	return &Block{header: header, id: block.id, transactions: transactions, headerOnly: block}
}

func computeBodyDigest(transactions units.IndexSet) chain.ID {
	if transactions == "" {
		return chain.ID{}
	}
	return sha256.Sum256([]byte(transactions))
}

// ID returns the value that proposals, votes and certificates sign.
func (b *Block) ID() chain.ID { return b.id }

// Header returns a copy of the block's header.
func (b *Block) Header() Header { return b.header }

// WithoutBody returns the block with only its header, or nil if b is nil.
func (b *Block) WithoutBody() *Block {
	if b == nil {
		return nil
	}
	return b.headerOnly
}

// hasID reports whether b, which may be nil, is the block id.
func (b *Block) hasID(id chain.ID) bool { return b != nil && b.id == id }

// isComplete reports whether b, which may be nil, has all its transactions.
func (b *Block) isComplete() bool {
	return b != nil && (b.transactions != "" || b.header.BodyDigest == chain.ID{})
}

// getBodySize returns the modeled size of the transactions that b, which may be nil, carries.
func (b *Block) getBodySize() int {
	if b == nil || b.transactions == "" {
		return 0
	}
	return int(b.header.BodySizeBytes)
}

// retainedHeightCount is the number of committed heights whose blocks a BlockStore keeps, for a twin that is behind the other.
const retainedHeightCount = 2

// BlockStore contains the complete blocks that one validator has created or received, for the heights that it is deciding. It is how
// the methods of a [Ledger], which pass only IDs, get at their values. It survives a crash. The zero value is an empty store.
type BlockStore struct {
	blockByID map[chain.ID]*Block
}

// AddBlock stores block, unless it is nil or lacks its body.
func (s *BlockStore) AddBlock(block *Block) {
	if !block.isComplete() {
		return
	}
	if s.blockByID == nil {
		s.blockByID = map[chain.ID]*Block{}
	}
	s.blockByID[block.id] = block
}

// FindBlock returns the block id, or nil if it is not stored.
func (s *BlockStore) FindBlock(id chain.ID) *Block { return s.blockByID[id] }

// removeOldBlocks removes the blocks that a validator no longer needs when it starts height.
func (s *BlockStore) removeOldBlocks(height int64) {
	maps.DeleteFunc(s.blockByID, func(_ chain.ID, block *Block) bool { return block.header.Height < height-retainedHeightCount })
}

// attachContent returns message, or a copy of it that has the value of its block if it lacks that. So an adversary can build a
// proposal, a vote or a certificate from the ID that its ledger returns.
func (s *BlockStore) attachContent(message Message) Message {
	switch original := message.(type) {
	case *Proposal:
		if !original.Content.hasID(original.Block) {
			completed := *original
			completed.Content = s.FindBlock(original.Block)
			return &completed
		}
	case *Vote:
		if !original.Content.hasID(original.Block) {
			completed := *original
			completed.Content = s.FindBlock(original.Block).WithoutBody()
			return &completed
		}
	case *ViewChange:
		if original.Prepared != nil && !original.Prepared.Content.hasID(original.Prepared.Block) {
			completed := *original
			completed.Prepared = new(*original.Prepared)
			completed.Prepared.Content = s.FindBlock(original.Prepared.Block).WithoutBody()
			return &completed
		}
	case *Decision:
		if !original.Content.hasID(original.Block) {
			completed := *original
			completed.Content = s.FindBlock(original.Block).WithoutBody()
			return &completed
		}
	case *Resend:
		return original.mapParts(s.attachContent)
	}
	return message
}
