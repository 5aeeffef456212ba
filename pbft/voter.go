package pbft

import (
	"github.com/wavetank/wavetank/internal/sign"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Voter is the protocol state machine of one validator: a [Replica], or an adversary that wraps one.
type Voter interface {
	// Start starts the voter at the beginning of the run, and restarts it after a crash.
	Start()
	// Receive handles a message from the peer sender.
	Receive(sender units.Node, message Message)
	// Wake notifies the voter that its ledger has changed, so that a block may have become available.
	Wake()
	// Deadline returns the time at which Tick must next be called, or units.Never. A call of any other method may change it.
	Deadline() units.Time
	// Tick handles a timer that has expired by the host's current time, if there is one.
	Tick()
}

// Host is the environment of a voter: its clock, its network and its trace.
type Host interface {
	// Now returns the current virtual time.
	Now() units.Time
	// Send sends message to the node receiver.
	Send(receiver units.Node, message Message)
	// Broadcast sends message to every other validator.
	Broadcast(message Message)
	// Emit records row in the trace.
	Emit(row trace.Row)
}

// Setup is the dependencies of a replica. An adversary changes a replica's behavior by replacing Host, NewLedger or Lie.
type Setup struct {
	CertificateVerifier
	// Self is the validator's own node.
	Self units.Node
	// Host receives all the messages and trace rows that the replica produces.
	Host Host
	// Sign signs as Self.
	Sign sign.Signer
	// NewLedger creates the replica's ledger. It is called once for each replica.
	NewLedger func() Ledger
	// Lie, if not nil, overrides each verdict: the replica accepts proposal if Lie returns true, and rejects it otherwise.
	// isValid is the correct verdict. honestAccepts is the verdict that an honest validator would sign, which includes its errors.
	Lie func(proposal *Proposal, isValid, honestAccepts bool) bool
	// Counters is where the replica counts its work. [NewTracingHost] sets it.
	Counters *WorkCounters
}

// WorkCounters counts the operations of a validator. All but InvalidMessageCount are reset at each verdict that it sends.
type WorkCounters struct {
	// SignedCount and VerifiedCount are the numbers of signatures created and verified.
	SignedCount, VerifiedCount int64
	// ReceivedCount and ReceivedBytes are the number and the total modeled size of the messages received.
	ReceivedCount, ReceivedBytes int64
	// InvalidMessageCount is the number of malformed, forged and misdirected messages received during the whole run.
	InvalidMessageCount int64
}
