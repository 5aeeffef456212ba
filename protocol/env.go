package protocol

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/binary"
	"fmt"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/cpu"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// Host receives the output of one node. An engine implements it, and an adversary wraps it.
type Host interface {
	// Now returns the virtual time of the current step.
	Now() units.Time
	// Multicast sends message to each node in receivers, except to the sender itself. It must not keep the slice.
	Multicast(receivers []units.Node, message Message)
	// Publish gossips message to all neighbors. If this is the step's first publication, and the step is processing the
	// same message from gossip, it is a forward, which excludes the neighbor that sent the message.
	Publish(message Message)
	// ChargeCPU occupies the node's processor for duration. Its later messages leave, and its next direct one is received, after that.
	ChargeCPU(duration units.Time)
	// Emit adds row to the trace.
	Emit(row trace.Row)
	// RecordArrival records that the node has accepted a mined block, after which its best chain has the height tipHeight.
	RecordArrival(block *chain.Block, tipHeight int64)
}

// Env is the environment of one node: its identity, its clock, its links, its random numbers, its signing key and the trace.
// It is valid only during the node's steps.
type Env struct {
	host    Host
	id      units.Node
	members []units.Node
	seed    int64
	random  *Stream
	costs   cpu.Costs
	// workload is nil if the run has no transactions.
	workload *workload.Source
	// status is shared with the copies that WithHost and NewTwin return.
	status *nodeStatus
	// isTwin is true for the result of NewTwin, and its copies.
	isTwin bool
	// receiverBuffer saves an allocation in each call of Send.
	receiverBuffer [1]units.Node
}

// nodeStatus is the state of a node that the emulator maintains.
type nodeStatus struct {
	clockSkew units.Time
	// rejectedCount is the number of calls of [Env.RecordRejection].
	rejectedCount int64
}

func newEnv(params *RunParams, id units.Node, host Host) *Env {
	random := keyed.New(params.Seed, "protocol node").With(int64(id)).Stream()
	return &Env{
		host: host, id: id, members: params.Members, seed: params.Seed, random: random, costs: params.getCPUCosts(id),
		workload: workload.NewSource(params.Workload, params.Seed), status: &nodeStatus{},
	}
}

// ID returns the node that the environment belongs to.
func (e *Env) ID() units.Node { return e.id }

// Members returns the members, sorted. The caller must not modify the slice.
func (e *Env) Members() []units.Node { return e.members }

// Now returns the virtual time of the current step, which is the time base of [Node.Deadline].
func (e *Env) Now() units.Time { return e.host.Now() }

// Clock returns the node's own clock, for timestamps. It differs from Now during a clock_skew fault: see Spec.ReadsClock.
func (e *Env) Clock() units.Time { return e.Now() + e.status.clockSkew }

// Random returns the node's random numbers, which depend only on the seed and the node. A restart does not repeat them.
func (e *Env) Random() *Stream { return e.random }

// Send sends message to receiver, which must be a neighbor unless both nodes are members. A message to the node itself is discarded.
func (e *Env) Send(receiver units.Node, message Message) {
	e.receiverBuffer[0] = receiver
	e.host.Multicast(e.receiverBuffer[:], message)
}

// Multicast is [Env.Send] for each of receivers.
func (e *Env) Multicast(receivers []units.Node, message Message) {
	e.host.Multicast(receivers, message)
}

// Broadcast sends message to every other member.
func (e *Env) Broadcast(message Message) { e.host.Multicast(e.members, message) }

// Publish gossips message to the node's neighbors, or forwards the gossip message that the step has received. Messages with equal
// encodings are duplicates, which a node receives and publishes only once. The protocol's Config must be a [Gossiper].
func (e *Env) Publish(message Message) { e.host.Publish(message) }

// NewValue returns a new random value, for a protocol that orders no data of its own. The twins of a node get different values.
func (e *Env) NewValue() string { return fmt.Sprintf("v%016x", e.random.Uint64()) }

// RecordProposal records that the node has proposed value. Committing a value that no node has proposed violates validity.
func (e *Env) RecordProposal(value string) {
	e.host.Emit(&trace.Proposal{At: e.Now(), Node: e.id, View: trace.NoView, Block: value, PreparedView: trace.NoView})
}

// RecordCommit records that value is final at height, for this node. A node commits the heights 1, 2, 3 and so on, in order. After
// a restart it may repeat heights, with the same values.
func (e *Env) RecordCommit(height int64, value string) {
	e.host.Emit(&trace.Commit{At: e.Now(), Node: e.id, Height: height, Block: value, View: trace.NoView})
}

// RecordRejection counts a message that the node has discarded as invalid, in the summary's network.refused.
func (e *Env) RecordRejection() {
	if !e.isTwin {
		e.status.rejectedCount++
	}
}

// Emit adds row to its table, which must be in Spec.Tables. It fills in the row's [RowHeader], if it has one.
func (e *Env) Emit(row trace.Row) {
	if withHeader, ok := row.(interface{ getRowHeader() *RowHeader }); ok {
		*withHeader.getRowHeader() = RowHeader{At: e.Now(), Node: e.id}
	}
	e.host.Emit(row)
}

// RowHeader contains the first columns of a row: when it was emitted, and by which node. A row's struct embeds it.
type RowHeader struct {
	At   units.Time `json:"t_us"`
	Node units.Node `json:"node"`
}

func (h *RowHeader) getRowHeader() *RowHeader { return h }

// Sign returns this node's 64-byte signature of data. A signature is a hash that is keyed by the seed and the signer. It has the same
// bytes on every engine, so a value or a row may depend on it. It provides no security outside the emulator.
func (e *Env) Sign(data []byte) []byte {
	e.ChargeCPU(e.costs.Signature)
	return e.computeSignature(e.id, data)
}

// Verify reports whether signature is the result of [Env.Sign] for data at the node signer.
func (e *Env) Verify(signer units.Node, data, signature []byte) bool {
	e.ChargeCPU(e.costs.Verification)
	return hmac.Equal(signature, e.computeSignature(signer, data))
}

func (e *Env) computeSignature(signer units.Node, data []byte) []byte {
	input := binary.BigEndian.AppendUint64(make([]byte, 0, 256), uint64(keyed.New(e.seed, "protocol signature").With(int64(signer))))
	signature := sha512.Sum512(append(input, data...))
	return signature[:]
}

// ChargeCPU occupies the node's processor for duration, which models work such as executing a block. Sign, Verify and the receipt of
// a direct message charge the scenario's cpu costs themselves.
func (e *Env) ChargeCPU(duration units.Time) {
	if duration < 0 || duration > units.MaxTime {
		abortStep("it charged %s of CPU time", duration)
	}
	e.host.ChargeCPU(duration)
}

// Host returns the receiver of the node's output.
func (e *Env) Host() Host { return e.host }

// WithHost returns the same environment with its output redirected to host, which is how an adversary intercepts it.
func (e *Env) WithHost(host Host) *Env {
	redirected := *e
	redirected.host = host
	return &redirected
}

// NewTwin is [Env.WithHost] for a second instance of the node. It has the same identity and signing key, and its own copy of the
// random stream, so the two instances stay equal until their inputs or the keys of their streams differ. Its rejections are not counted,
// since both instances can receive the same message.
func (e *Env) NewTwin(host Host) *Env {
	twin := e.WithHost(host)
	twin.random = new(*e.random)
	twin.isTwin = true
	return twin
}
