package chain

import (
	"cmp"
	"crypto/sha256"
	"math"
)

// unstoredIndex is the Index of a block that is in no store, and therefore in no view.
const unstoredIndex = math.MaxInt

// Store contains one copy of each block that the nodes of a process have mined or accepted. It is not safe for concurrent use.
//
// A store contains more blocks than any one node has received, so a node must check its own [View] for what it has.
type Store struct {
	blockByID map[ID]*Block
	// encodingBuffer is reused to hash headers without allocating.
	encodingBuffer []byte
}

// NewStore returns a store that contains only the root block, which has rootHeader, and that block.
func NewStore(rootHeader Header) (store *Store, root *Block) {
	store = &Store{blockByID: map[ID]*Block{}}
	root = store.InternHeader(rootHeader)
	root.linkToParent(nil)
	return store, root
}

// InternHeader returns the stored block that has header, and inserts it first if it is new.
func (s *Store) InternHeader(header Header) *Block {
	block := s.LookupHeader(header)
	s.InsertBlock(block)
	return block
}

// LookupHeader returns the stored block that has header, or else a new block that it does not insert.
// It is for headers received from peers, so that invalid ones do not make the store grow.
func (s *Store) LookupHeader(header Header) *Block {
	s.encodingBuffer = header.appendPreimage(s.encodingBuffer[:0])
	id := ID(sha256.Sum256(s.encodingBuffer))

	if block := s.blockByID[id]; block != nil {
		return block
	}
	return &Block{Header: header, ID: id, Name: id.String(), Index: unstoredIndex}
}

// LookupStoredBlock returns the store's copy of a block that [Store.LookupHeader] returned earlier, or block itself if there is none.
func (s *Store) LookupStoredBlock(block *Block) *Block {
	if block.Index != unstoredIndex {
		return block
	}
	storedBlock := s.blockByID[block.ID]
	return cmp.Or(storedBlock, block)
}

// InsertBlock adds block to the store, unless it is already stored, and links it to its parent if possible. block must be
// the result of [Store.LookupHeader] or [Store.LookupStoredBlock], with no insertion since, so that no second copy is stored.
func (s *Store) InsertBlock(block *Block) {
	if block.Index != unstoredIndex {
		return
	}
	block.Index = len(s.blockByID)
	s.blockByID[block.ID] = block
	s.ResolveParent(block)
}

// Get returns the stored block id, or nil.
func (s *Store) Get(id ID) *Block { return s.blockByID[id] }

// ResolveParent returns the parent of block, and links the two if the parent has been stored since the last attempt.
// It returns nil while an ancestor is missing. It always returns nil for a block whose height is not its parent's plus one.
func (s *Store) ResolveParent(block *Block) *Block {
	if block.isLinked {
		return block.Prev
	}

	parent := s.Get(block.Parent)
	if parent != nil && parent.isLinked && parent.Height+1 == block.Height {
		block.linkToParent(parent)
	}
	return block.Prev
}
