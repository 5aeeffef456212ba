package raft

import (
	"io"
	"log"
	"math"
	"strings"

	etcdraft "go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// maxInflightAppends is the number of unacknowledged appends that a leader sends to one follower.
const maxInflightAppends = 64

// silentLogger discards the library's log. Its Panic methods still panic.
var silentLogger = &etcdraft.DefaultLogger{Logger: log.New(io.Discard, "", 0)}

// disk is the state that survives a crash.
type disk struct {
	// storage contains the log, the term and the vote.
	storage *etcdraft.MemoryStorage
	// appliedIndex is the last entry that has been applied, and height is the number of entries with data up to it.
	appliedIndex uint64
	height       int64
	// applied is the union of the batches of those entries.
	applied protocol.Batch
}

func newDisk(members []units.Node) disk {
	voters := make([]uint64, len(members))
	for i, member := range members {
		voters[i] = convertToRaftID(member)
	}
	metadata := &raftpb.SnapshotMetadata{ConfState: &raftpb.ConfState{Voters: voters}}
	storage := etcdraft.NewMemoryStorage()
	requireNoError(storage.ApplySnapshot(&raftpb.Snapshot{Metadata: metadata}))
	return disk{storage: storage}
}

// convertToRaftID returns the library's ID for id. The library reserves 0.
func convertToRaftID(id units.Node) uint64 { return uint64(id) + 1 }

// requireNoError ends the run as invalid if err is not nil.
func requireNoError(err error) {
	if err != nil {
		panic(err)
	}
}

// node is the host of one RawNode.
type node struct {
	config *raftProtocol
	env    *protocol.Env
	disk

	library *etcdraft.RawNode
	// role, term and vote are the library's state after the previous step.
	role       etcdraft.StateType
	term, vote uint64
	// leaseEndTime is when a follower stops rejecting elections on behalf of its leader.
	leaseEndTime units.Time
	// deadline is the time of a leader's next heartbeat, or of any other node's next campaign.
	deadline units.Time
}

func (n *node) Start(now units.Time) {
	library, err := etcdraft.NewRawNode(&etcdraft.Config{
		ID:              convertToRaftID(n.env.ID()),
		ElectionTick:    electionTicks,
		HeartbeatTick:   1,
		Storage:         n.storage,
		Applied:         n.appliedIndex,
		MaxSizePerMsg:   n.config.appendLimitBytes,
		MaxInflightMsgs: maxInflightAppends,
		CheckQuorum:     true,
		PreVote:         true,
		Logger:          silentLogger,
	})
	requireNoError(err)
	n.library = library
	n.resetTimer(now)
	n.processOutput(now)
}

func (n *node) Crash(units.Time) {
	if n.config.LosesStorage {
		n.disk = newDisk(n.env.Members())
	}
	*n = node{config: n.config, env: n.env, disk: n.disk}
}

func (n *node) Deadline() units.Time { return n.deadline }

func (n *node) Tick(now units.Time) {
	if n.role == etcdraft.StateLeader {
		n.proposeValue()
		n.library.Tick()
	} else {
		requireNoError(n.library.Campaign())
	}
	n.resetTimer(now)
	n.processOutput(now)
}

// proposeValue appends an entry with the transactions that no entry of the leader's log has, whether it is applied or not.
func (n *node) proposeValue() {
	included := n.applied
	lastIndex, err := n.storage.LastIndex()
	requireNoError(err)
	if lastIndex > n.appliedIndex && n.config.hasWorkload {
		entries, err := n.storage.Entries(n.appliedIndex+1, lastIndex+1, math.MaxUint64)
		requireNoError(err)
		for _, entry := range entries {
			_, batch := decodeEntry(entry)
			included = included.Union(batch)
		}
	}

	value, batch := n.env.NewValue(), n.env.TakeBatch(included)
	n.env.RecordBatch(value, batch)
	n.env.RecordProposal(value)
	requireNoError(n.library.Propose(encodeEntry(value, batch)))
}

func (n *node) Receive(now units.Time, _ units.Node, received protocol.Message) {
	m := received.(message).Message
	if m.GetTo() != convertToRaftID(n.env.ID()) {
		n.env.RecordRejection()
		return
	}

	// The library counts the lease in ticks, which a follower does not get.
	if n.role == etcdraft.StateFollower && now >= n.leaseEndTime {
		requireNoError(n.library.ForgetLeader())
	}
	requireNoError(n.library.Step(m))
	n.processOutput(now)

	isFromLeader := (m.GetType() == raftpb.MsgApp || m.GetType() == raftpb.MsgHeartbeat) && m.GetTerm() == n.term
	if isFromLeader {
		n.resetTimer(now)
	}
}

// resetTimer sets the deadline for the current role. An election timeout has the same range as the library's.
func (n *node) resetTimer(now units.Time) {
	if n.role == etcdraft.StateLeader {
		n.deadline = now + n.config.Heartbeat
		return
	}
	minTimeout := electionTicks * n.config.Heartbeat
	n.leaseEndTime = now + minTimeout
	n.deadline = n.leaseEndTime + units.Time(n.env.Random().Float()*float64(minTimeout))
}

// processOutput stores, sends and applies what the library has produced, in the order that it requires.
func (n *node) processOutput(now units.Time) {
	for n.library.HasReady() {
		ready := n.library.Ready()
		requireNoError(n.storage.Append(ready.Entries))
		if !etcdraft.IsEmptyHardState(ready.HardState) {
			requireNoError(n.storage.SetHardState(ready.HardState))
		}
		for _, m := range ready.Messages {
			n.env.Send(units.Node(m.GetTo()-1), message{m})
		}
		for _, entry := range ready.CommittedEntries {
			n.applyEntry(entry)
		}
		n.library.Advance(ready)
	}
	n.updateRole(now)
}

func (n *node) applyEntry(entry *raftpb.Entry) {
	n.appliedIndex = entry.GetIndex()
	if len(entry.GetData()) > 0 { // each new leader appends an empty entry
		value, batch := decodeEntry(entry)
		n.height++
		n.applied = n.applied.Union(batch)
		n.env.RecordCommit(n.height, value)
	}
}

// updateRole copies the library's role, term and vote, and resets the timer if one of them has changed.
func (n *node) updateRole(now units.Time) {
	status := n.library.BasicStatus()
	hasNewRoleOrTerm := status.RaftState != n.role || status.GetTerm() != n.term
	if !hasNewRoleOrTerm && status.GetVote() == n.vote {
		return
	}

	n.role, n.term, n.vote = status.RaftState, status.GetTerm(), status.GetVote()
	n.resetTimer(now)
	if hasNewRoleOrTerm {
		n.env.Emit(&RoleChange{Term: n.term, Role: strings.ToLower(strings.TrimPrefix(n.role.String(), "State"))})
	}
}
