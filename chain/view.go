package chain

import "slices"

// View is the part of the block tree that one node has accepted. Its best chain ends at the descendant of its final block
// that has the most total work. A tie goes to the block that was added first.
type View struct {
	tip   *Block
	final *Block
	// accepted contains the Index of each block in the view.
	accepted bitSet
	// forkTips are the last blocks of the other branches that extend final, in the order in which they were recorded.
	// Only Finalize can make one of them the tip, so they are recorded only if usesFinality is set.
	forkTips     []*Block
	usesFinality bool
}

// NewView returns a view that contains only genesis. usesFinality must be set if [View.Finalize] will be called.
func NewView(genesis *Block, usesFinality bool) View {
	view := View{tip: genesis, final: genesis, usesFinality: usesFinality}
	view.accepted.setBit(genesis.Index)
	return view
}

// Tip returns the last block of the best chain.
func (v *View) Tip() *Block { return v.tip }

// Final returns the highest block that no reorganization can remove. It is the genesis block until [View.Finalize] is called.
func (v *View) Final() *Block { return v.final }

// Contains reports whether the node has accepted block, which may be nil.
func (v *View) Contains(block *Block) bool { return block != nil && v.accepted.hasBit(block.Index) }

// Add accepts block and updates the tip. block must be valid and stored, and its parent must be in the view.
func (v *View) Add(block *Block) {
	v.accepted.setBit(block.Index)
	if block.Prev == v.tip {
		v.tip = block
		return
	}
	if v.usesFinality && !block.Extends(v.final) {
		return
	}

	forkTip := block
	if block.Total.Gt(&v.tip.Total) {
		forkTip = v.tip
		v.tip = block
	}
	if v.usesFinality {
		v.removeForkTip(block.Prev)
		v.forkTips = append(v.forkTips, forkTip)
	}
}

// Finalize makes block final, even if its chain has less work than the best chain. block must be in the view.
// If block does not extend the current final block, Finalize changes nothing and returns false.
func (v *View) Finalize(block *Block) bool {
	if !block.Extends(v.final) {
		return false
	}
	v.final = block
	v.forkTips = slices.DeleteFunc(v.forkTips, func(forkTip *Block) bool { return !forkTip.Extends(block) })
	if v.tip.Extends(block) {
		return true
	}

	// The old tip conflicts with the final block, so the remaining branch with the most work replaces it.
	v.tip = block
	for _, forkTip := range v.forkTips {
		if forkTip.Total.Gt(&v.tip.Total) {
			v.tip = forkTip
		}
	}
	v.removeForkTip(v.tip)
	return true
}

func (v *View) removeForkTip(block *Block) {
	v.forkTips = slices.DeleteFunc(v.forkTips, func(forkTip *Block) bool { return forkTip == block })
}

// bitSet is a set of non-negative integers, with one bit for each. It grows as needed.
type bitSet []uint64

func (s bitSet) hasBit(index int) bool {
	wordIndex := index >> 6
	return wordIndex < len(s) && s[wordIndex]>>(index&63)&1 != 0
}

func (s *bitSet) setBit(index int) {
	wordIndex := index >> 6
	for len(*s) <= wordIndex {
		*s = append(*s, 0)
	}
	(*s)[wordIndex] |= 1 << (index & 63)
}
