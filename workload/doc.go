// Package workload owns the transactions of a run: when each is submitted, when it reaches each node, and which of them a new block
// contains.
//
// A transaction is only its index. Its submission time is a function of the seed and the index, and its arrival at a node is a keyed
// draw, so no message carries it until it is in a block. A node's pool is not stored either: it is the transactions that have
// reached the node, less those in the chain that the new block extends. So a backlog takes no memory, and the transactions of a
// block that leaves the chain are pending again.
package workload
