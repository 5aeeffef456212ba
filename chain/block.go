package chain

import (
	"slices"

	"github.com/holiman/uint256"
)

// medianTimeBlockCount is the number of timestamps in the median of [Block.MedianTime], as in Bitcoin.
const medianTimeBlockCount = 11

// Block is a header together with the values that follow from its ancestors. It is immutable once it is linked to its parent.
type Block struct {
	Header
	// ID is the hash of Header.
	ID ID
	// Name is ID.String(), the block's name in traces.
	Name string
	// Index is the zero-based position of the block in its store's insertion order. It differs between processes,
	// so it may index a table but must never determine an order.
	Index int
	// Prev is the parent block. It is nil for the root block, and while the store lacks an ancestor.
	Prev *Block
	// Total is the cumulative work of this block and all its ancestors.
	Total uint256.Int

	// jump is Myers' skew-binary jump pointer, with which any ancestor is reached in a logarithmic number of steps.
	// The root block points to itself.
	jump *Block
	// isLinked reports whether Prev, Total and jump are set.
	isLinked bool
}

// linkToParent sets the fields of b that depend on its ancestors. A nil parent makes b the root block.
func (b *Block) linkToParent(parent *Block) {
	b.isLinked = true
	b.Prev = parent
	b.Total = b.Work
	if parent == nil {
		b.jump = b
		return
	}
	b.Total.Add(&b.Total, &parent.Total)

	// If the two jumps from parent have equal length, b jumps over both. Otherwise it jumps one block.
	firstJump := parent.jump
	secondJump := firstJump.jump
	if parent.Height-firstJump.Height == firstJump.Height-secondJump.Height {
		b.jump = secondJump
	} else {
		b.jump = parent
	}
}

// Ancestor returns the block at height on b's chain, which is b itself at b.Height, or nil if there is none.
func (b *Block) Ancestor(height int64) *Block {
	if height > b.Height {
		return nil
	}

	ancestor := b
	for ancestor != nil && ancestor.Height > height {
		if ancestor.Prev != nil && ancestor.jump.Height >= height {
			ancestor = ancestor.jump
		} else {
			ancestor = ancestor.Prev
		}
	}
	return ancestor
}

// Extends reports whether b is ancestor or one of its descendants.
func (b *Block) Extends(ancestor *Block) bool { return b.Ancestor(ancestor.Height) == ancestor }

// MedianTime returns the median timestamp of b and the ten blocks before it, or of as many of those as exist.
func (b *Block) MedianTime() int64 {
	timestamps := make([]int64, 0, medianTimeBlockCount)
	for block := b; block != nil && len(timestamps) < medianTimeBlockCount; block = block.Prev {
		timestamps = append(timestamps, block.Time)
	}

	slices.Sort(timestamps)
	return timestamps[len(timestamps)/2]
}

// FindCommonAncestor returns the highest block that both first and second extend. They must be linked blocks of one store.
func FindCommonAncestor(first, second *Block) *Block {
	height := min(first.Height, second.Height)
	first = first.Ancestor(height)
	second = second.Ancestor(height)

	// Blocks of equal height have jumps of equal length, so the two stay at equal heights.
	for first != second {
		if first.jump != second.jump {
			first, second = first.jump, second.jump
		} else {
			first, second = first.Prev, second.Prev
		}
	}
	return first
}
