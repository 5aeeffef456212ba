// Package chain owns block headers, the tree that they form, and one node's choice of a best chain.
//
// A [Header] is what nodes send each other, and its hash is the block's [ID]. A [Block] is a header together with the values
// that follow from its ancestors, such as the total work. Blocks are immutable once they are linked to their parent, so all
// the nodes of a process share one [Store] of them. Each node has its own [View], which records the blocks that the node has
// accepted and its best chain.
//
// Terms:
//
//   - The work of a block is the expected number of hashes needed to mine it; see [Target].
//   - The root is the oldest block of a store, normally the genesis block.
//   - The tip is the last block of a node's best chain.
//   - A final block is one that a committee has certified, so that no reorganization may remove it.
package chain
