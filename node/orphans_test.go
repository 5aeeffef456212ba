package node

import (
	"testing"

	"github.com/wavetank/wavetank/chain"
)

// A timeout examines only connected orphans, so its cost must not depend on the others.
func TestOrphanPoolConnectsOnlyChildrenOfNewBlock(t *testing.T) {
	store, root := chain.NewStore(chain.Header{})
	blocks := []*chain.Block{root}
	for height := range int64(maxOrphans + 10) {
		blocks = append(blocks, store.InternHeader(chain.Header{Parent: blocks[height].ID, Height: height + 1}))
	}

	// The pool evicts the blocks at heights 2 to 10.
	var pool orphanPool
	for _, block := range blocks[2:] {
		pool.addOrphan(block, 0)
	}
	if actual, expected := pool.findMissingBlock(blocks[len(blocks)-1].ID), blocks[10].ID; actual != expected {
		t.Errorf("missing block = %s, expected %s", actual, expected)
	}

	for height := 10; height+1 < len(blocks); height++ {
		pool.connectChildren(blocks[height])
		if pool.connectedCount != 1 {
			t.Fatalf("height %d: connected orphan count = %d, expected 1", height, pool.connectedCount)
		}
		if actual := pool.takeConnectedOrphan().block.Height; actual != int64(height+1) {
			t.Fatalf("height of the connected orphan = %d, expected %d", actual, height+1)
		}
	}
}
