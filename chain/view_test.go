package chain

import (
	"math/rand/v2"
	"testing"
)

// extendsByLinearSearch is the reference implementation of Block.Extends: it follows Prev and uses no jump pointer.
func extendsByLinearSearch(block, ancestor *Block) bool {
	for block != nil && block != ancestor {
		block = block.Prev
	}
	return block != nil
}

// randomTree grows a block tree with many forks, and adds each block to one view.
type randomTree struct {
	t      *testing.T
	seed   uint64
	random *rand.Rand
	store  *Store
	view   View
	blocks []*Block // in insertion order
}

func newRandomTree(t *testing.T, seed uint64) *randomTree {
	store, genesis := NewStore(Header{})
	return &randomTree{
		t:      t,
		seed:   seed,
		random: rand.New(rand.NewPCG(seed, 0)),
		store:  store,
		view:   NewView(genesis, true),
		blocks: []*Block{genesis},
	}
}

// pickRecentBlock returns one of the last six blocks at random.
func (r *randomTree) pickRecentBlock() *Block {
	age := r.random.IntN(min(len(r.blocks), 6))
	return r.blocks[len(r.blocks)-1-age]
}

// addRandomBlock extends a recent block, and checks that the tip changes only for a block with more total work.
func (r *randomTree) addRandomBlock(nonce uint64) *Block {
	parent := r.pickRecentBlock()
	header := Header{Parent: parent.ID, Height: parent.Height + 1, Nonce: nonce}
	header.Work.SetUint64(1 + r.random.Uint64N(3))
	block := r.store.InternHeader(header)
	r.blocks = append(r.blocks, block)

	previousTip := r.view.Tip()
	r.view.Add(block)
	if r.view.Tip() != previousTip && !block.Total.Gt(&previousTip.Total) {
		r.t.Fatalf("seed %d: the tip changed for total work %v, expected only for more than %v", r.seed, &block.Total, &previousTip.Total)
	}
	return block
}

// finalizeBlockAtRandom tries to finalize a recent block with probability 1/20, and checks the result of Finalize.
func (r *randomTree) finalizeBlockAtRandom() {
	candidate := r.pickRecentBlock()
	if r.random.IntN(20) != 0 {
		return
	}

	expected := extendsByLinearSearch(candidate, r.view.Final())
	actual := r.view.Finalize(candidate)
	if actual != expected {
		r.t.Fatalf("seed %d: Finalize(%s) = %t, expected %t", r.seed, candidate.Name, actual, expected)
	}
}

// requireBestTip checks that the tip extends the final block, and that no other block that does so has more total work.
func (r *randomTree) requireBestTip() {
	tip, final := r.view.Tip(), r.view.Final()
	if !extendsByLinearSearch(tip, final) {
		r.t.Fatalf("seed %d: the tip %s does not extend the final block %s", r.seed, tip.Name, final.Name)
	}
	for _, block := range r.blocks {
		if block.Total.Gt(&tip.Total) && extendsByLinearSearch(block, final) {
			r.t.Fatalf("seed %d: the tip at height %d has total work %v, expected %v or more", r.seed, tip.Height, &tip.Total, &block.Total)
		}
	}
}

// requireCorrectAncestry checks FindCommonAncestor and Extends on block and another block picked at random.
func (r *randomTree) requireCorrectAncestry(block *Block) {
	other := r.blocks[r.random.IntN(len(r.blocks))]

	expectedAncestor := block
	for !extendsByLinearSearch(other, expectedAncestor) {
		expectedAncestor = expectedAncestor.Prev
	}
	if actual := FindCommonAncestor(block, other); actual != expectedAncestor {
		r.t.Fatalf("seed %d: FindCommonAncestor = %+v, expected %s", r.seed, actual, expectedAncestor.Name)
	}

	if actual, expected := block.Extends(other), extendsByLinearSearch(block, other); actual != expected {
		r.t.Fatalf("seed %d: %s.Extends(%s) = %t, expected %t", r.seed, block.Name, other.Name, actual, expected)
	}
}

// The view and the jump pointers are checked against linear searches of a random tree.
func TestViewSelectsMostWorkAboveFinalBlock(t *testing.T) {
	for seed := range uint64(30) {
		tree := newRandomTree(t, seed)
		for nonce := range uint64(150) {
			block := tree.addRandomBlock(nonce)
			tree.finalizeBlockAtRandom()
			tree.requireBestTip()
			tree.requireCorrectAncestry(block)
		}
	}
}
