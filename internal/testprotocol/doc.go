// Package testprotocol registers "slots", a small Byzantine fault-tolerant protocol for the tests of everything that must work with
// any registered protocol. It uses only the public interfaces. Its keys can break it, so that a test can prove that a check fails.
//
// Virtual time is divided into slots, whose leaders rotate. In one slot the nodes report their locks, the leader proposes the value
// of the latest lock in a quorum of reports, a quorum of prepares locks that value, and a quorum of commits decides it.
package testprotocol
