package pbft

import "github.com/wavetank/wavetank/chain"

// Decision contains a commit certificate, with which a lagging peer commits all heights up to the certificate's.
type Decision struct {
	Certificate
	// Path is the blocks directly below the certified block, oldest first, for a peer that cannot fetch them.
	Path []chain.ID
	// Blocks is empty, or contains the value of each block of Path and then that of the certified block. Only those that the peer
	// has requested have their bodies: see Resend.BodyHeight.
	Blocks []*Block
	// More reports that the sender has committed further heights, so the receiver should request another decision.
	More bool
}

// Kind implements [Message].
func (*Decision) Kind() string { return "decision" }

// Subject implements [Message].
func (d *Decision) Subject() string { return d.formatBlockName() }

// Size implements [Message].
func (d *Decision) Size() int {
	size := d.computeSize() + len(d.Path)*blockIDBytes + boolBytes
	for _, block := range d.Blocks {
		size += block.getBodySize()
	}
	return size
}

// getBlock returns the unverified value that d has for height, which is at most d.Height, or nil.
func (d *Decision) getBlock(height int64) *Block {
	depth := d.Height - height
	switch {
	case len(d.Blocks) == len(d.Path)+1 && depth < int64(len(d.Blocks)):
		return d.Blocks[int64(len(d.Path))-depth]
	case depth == 0:
		return d.Content
	}
	return nil
}

// extendsBlock reports whether d has a header for each height from firstHeight, and they link the certified block to parent.
func (d *Decision) extendsBlock(parent chain.ID, firstHeight int64) bool {
	expectedID := d.Block
	for height := d.Height; height >= firstHeight; height-- {
		block := d.getBlock(height)
		if !block.hasID(expectedID) || block.header.Height != height {
			return false
		}
		expectedID = block.header.Parent
	}
	return expectedID == parent
}

// findMissingBody returns the lowest height from firstHeight whose block has transactions that are neither in d nor in store.
// It returns 0 if there is none, or if d lacks a header below that height.
func (d *Decision) findMissingBody(firstHeight int64, store *BlockStore) int64 {
	for height := firstHeight; height <= d.Height; height++ {
		block := d.getBlock(height)
		if block == nil {
			break
		}
		if !block.isComplete() && store.FindBlock(block.id) == nil {
			return height
		}
	}
	return 0
}

// limitBodies returns a copy of d that has only the bodies of up to maxCount heights from firstHeight, or none if firstHeight is 0.
func (d *Decision) limitBodies(firstHeight int64, maxCount int) *Decision {
	limited := *d
	limited.Blocks = make([]*Block, len(d.Blocks))
	for i, block := range d.Blocks {
		offset := block.header.Height - firstHeight
		if firstHeight == 0 || offset < 0 || offset >= int64(maxCount) {
			block = block.WithoutBody()
		}
		limited.Blocks[i] = block
	}
	return &limited
}
