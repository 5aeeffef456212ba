package miner

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// HeaderSizeBytes is the modeled size of a mined block without transactions, which is that of Bitcoin's header.
const HeaderSizeBytes = 80

// ComputeBlockSize returns the modeled size of block on a link, in bytes. Without a workload, every block has the size r.BlockSize.
func (r *Rules) ComputeBlockSize(block *chain.Block) int {
	if r.Workload == nil {
		return r.BlockSize
	}
	return HeaderSizeBytes + r.Workload.ComputeSize(block.Transactions)
}

// GetTransactionSize returns the size of a transaction, in bytes.
func (r *Rules) GetTransactionSize() int {
	if r.Workload == nil {
		return int(workload.DefaultTransactionSize)
	}
	return int(r.Workload.TransactionSize())
}

// CountTransactions returns the number of transactions in block. Without a workload, it is the number that fit in r.BlockSize.
func (r *Rules) CountTransactions(block *chain.Block) int {
	return (r.ComputeBlockSize(block) - HeaderSizeBytes) / r.GetTransactionSize()
}

// selectTransactions returns the body of a child of parent that node mines at now.
func (r *Rules) selectTransactions(node units.Node, now units.Time, parent *chain.Block) units.IndexSet {
	if r.Workload == nil {
		return ""
	}
	return r.Workload.SelectBatch(node, now, r.collectIncludedTransactions(parent))
}

// collectIncludedTransactions returns the transactions of tip and all its ancestors. It depends only on that chain, so a reorg makes
// the transactions of the removed blocks pending again.
func (r *Rules) collectIncludedTransactions(tip *chain.Block) units.IndexSet {
	var included units.IndexSet
	var uncachedBlocks []*chain.Block
	for block := tip; block != nil; block = block.Prev {
		if cached, isCached := r.includedByBlock[block]; isCached {
			included = cached
			break
		}
		uncachedBlocks = append(uncachedBlocks, block)
	}

	for _, block := range slices.Backward(uncachedBlocks) {
		included = included.Union(block.Transactions)
		r.includedByBlock[block] = included
	}
	return included
}
