// Package adversary owns the attackers. Each kind consists of a struct of scenario keys, a small
// wrapper that overrides one decision of an honest node, and one call of [Register].
//
// # Terms
//
//   - An adversary is one entry in a scenario's adversaries section. It controls one or more nodes.
//   - A mining adversary is a [Miner], which wraps a miner.Strategy. A Byzantine validator is a
//     [Voter], which replaces part of a pbft.Setup or wraps the replica. A [NodeWrapper] handles the messages of
//     a node of any protocol.
//   - The attack interval is [from, until). Outside it, the adversary's nodes behave honestly.
//   - A private chain is a branch whose blocks the adversary has mined and not yet published.
//   - A pool is the nodes of an adversary that mine on one branch. Its leader is the node that mines for all of them.
//   - A verdict is a validator's accept or reject vote on a proposal.
//
// The nodes of one adversary may run in different processes, so they share no mutable state. They
// coordinate through messages, and by making identical random draws from [Seat.Key].
package adversary
