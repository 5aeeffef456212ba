// Package node owns the built-in protocols pow, pbft and hybrid. Its [Node] combines mining, block synchronization and voting
// behind the interfaces of package protocol, whose rules make it deterministic.
//
// # Terms
//
//   - The store contains the blocks of all the nodes of a process. A node's view is the subset that it has accepted.
//   - A pending block is one that the node has received but cannot accept yet: an orphan, whose parent it lacks,
//     or a future-dated block, whose timestamp or that of an ancestor is too far ahead of the node's clock.
//     With a validation time, every block from a peer is also pending until the node has validated it.
//   - A download is the transfer of one announced block from the neighbor that announced it first.
//   - A locator is a list of IDs of blocks that a node has, from which a peer determines their common ancestor.
//   - A validator is a member of the PBFT committee. In hybrid consensus every node mines, and the committee's commit
//     certificates make mined blocks final.
package node
