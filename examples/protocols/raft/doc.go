// Package raft registers the protocol "raft", which runs the unmodified library go.etcd.io/raft/v3 with PreVote and CheckQuorum.
// The leader proposes one value with each heartbeat, and height h is the h-th log entry that has data.
//
// The library draws its election timeouts from crypto/rand. So only a leader calls RawNode.Tick. Every other node has a timer
// here, which is drawn from the run's seed and calls RawNode.ForgetLeader and RawNode.Campaign.
package raft
