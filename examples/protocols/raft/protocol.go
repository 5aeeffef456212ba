package raft

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// electionTicks is the minimum election timeout, in heartbeat intervals. It is etcd's default.
	electionTicks = 10
	// maxAppendBytes limits the entries in one message.
	maxAppendBytes = 4096
	// progressElectionCount is the number of elections that the progress timeout covers, since any election can end in a split vote.
	progressElectionCount = 8
)

func init() {
	protocol.Register("raft", "Raft, by the library go.etcd.io/raft/v3.", func() protocol.Config { return &Config{} })
}

// Config contains the keys of the protocol.
type Config struct {
	Heartbeat    units.Time `yaml:"heartbeat,omitempty" min:"1ms" max:"1h" help:"The time between heartbeats. Default: a slow round trip."`
	LosesStorage bool       `yaml:"loses_storage" help:"A crash also discards the node's log, term and vote, which is unsafe."`
}

// NewProtocol implements [protocol.Config].
func (c *Config) NewProtocol(params protocol.RunParams) (protocol.Protocol, error) {
	p := &raftProtocol{Config: *c, memberCount: len(params.Members), hasWorkload: params.MaxBatchSize() > 0}
	p.appendLimitBytes = maxAppendBytes
	if p.hasWorkload {
		p.appendLimitBytes = 1
	}
	p.Heartbeat = cmp.Or(p.Heartbeat, max(2*params.ComputeSlowDelay(maxAppendBytes+params.MaxBatchSize()), units.Millisecond))
	return p, nil
}

type raftProtocol struct {
	Config
	memberCount int
	hasWorkload bool
	// appendLimitBytes is 1 with a workload, which allows one entry in a message, since the library does not see the modeled sizes.
	appendLimitBytes uint64
}

func (p *raftProtocol) Spec() protocol.Spec {
	return protocol.Spec{
		Period:           p.Heartbeat,
		ProgressTimeout:  progressElectionCount * 2 * electionTicks * p.Heartbeat,
		HasFixedTimeouts: true,
		TakesBatches:     true,
		FaultTolerance:   (p.memberCount - 1) / 2,
		MessageKinds:     slices.Sorted(maps.Values(kindByType)),
		Tables:           []trace.Row{&RoleChange{}},
	}
}

func (p *raftProtocol) NewNode(env *protocol.Env) protocol.Node {
	return &node{config: p, env: env, disk: newDisk(env.Members())}
}

func (*raftProtocol) DecodeMessage(data []byte) (protocol.Message, error) {
	decoded := message{&raftpb.Message{}}
	return decoded, proto.Unmarshal(data, decoded.Message)
}

// kindByType names the types of message that the library sends. It sends no snapshot, because the log is never compacted.
var kindByType = map[raftpb.MessageType]string{
	raftpb.MsgApp:           "append",
	raftpb.MsgAppResp:       "append_response",
	raftpb.MsgHeartbeat:     "heartbeat",
	raftpb.MsgHeartbeatResp: "heartbeat_response",
	raftpb.MsgPreVote:       "pre_vote",
	raftpb.MsgPreVoteResp:   "pre_vote_response",
	raftpb.MsgVote:          "vote",
	raftpb.MsgVoteResp:      "vote_response",
}

// message is the [protocol.Message] for a message of the library.
type message struct{ *raftpb.Message }

func (m message) Kind() string { return kindByType[m.GetType()] }

func (m message) AppendBinary(buffer []byte) ([]byte, error) {
	return proto.MarshalOptions{Deterministic: true}.MarshalAppend(buffer, m.Message)
}

// Size implements [protocol.Sizer].
func (m message) Size() int {
	size := proto.Size(m.Message)
	for _, entry := range m.GetEntries() {
		_, batch := decodeEntry(entry)
		size += batch.Size()
	}
	return size
}

// encodeEntry returns the data of an entry: value and, unless batch is empty, a space and batch.
func encodeEntry(value string, batch protocol.Batch) []byte {
	if batch.Count() == 0 {
		return []byte(value)
	}
	data, err := batch.AppendBinary([]byte(value + " "))
	requireNoError(err)
	return data
}

func decodeEntry(entry *raftpb.Entry) (value string, batch protocol.Batch) {
	valueData, batchData, _ := bytes.Cut(entry.GetData(), []byte(" "))
	requireNoError(batch.UnmarshalBinary(batchData))
	return string(valueData), batch
}

// RoleChange is the row that a node emits when its role or its term changes.
type RoleChange struct {
	protocol.RowHeader
	Term uint64 `json:"term"`
	// Role is follower, precandidate, candidate or leader.
	Role string `json:"role"`
}

// Table implements [trace.Row].
func (*RoleChange) Table() trace.Table { return "raft_roles" }
