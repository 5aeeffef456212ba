package cluster

import (
	"encoding/gob"
	"time"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// This file defines the messages of a control link. A worker sends a joinRequest and receives a joinResponse. From then on
// it sends one response for the joinResponse and one for each request.
//
// The protocol may change between builds, because the coordinator rejects a worker of another build. For that rejection to
// work, joinRequest.Build and joinResponse.Refusal must keep their names and types: gob matches fields by name.

func init() {
	// gob needs the concrete types of trace.Row values.
	for _, row := range trace.RowTypes {
		gob.Register(row)
	}
}

// joinRequest is a worker's first message.
type joinRequest struct {
	// Build is the worker's [process.BuildID].
	Build string
	// Index is the requested worker index, or AnyIndex.
	Index int
}

// joinResponse either rejects a worker or describes the run to it.
type joinResponse struct {
	// Refusal is the reason for which the worker is rejected. If it is set, no other field is.
	Refusal string
	// Index is the assigned worker index.
	Index       int
	WorkerCount int
	// JoinTimeout is the run's [Config.JoinTimeout], from which the worker derives its startup timeouts.
	JoinTimeout time.Duration
	// Files contains the resolved scenario and its input files.
	Files map[string][]byte
	// MembershipAddress is the host and port of the orchestrator's memberlist.
	MembershipAddress string
	// RunID is random. It makes this run's keys differ from those of other runs with the same secret.
	RunID string
}

// requestKind is the operation that a request selects.
type requestKind int

const (
	// requestConnect makes a worker connect its hosts. It is sent once all workers are listening.
	requestConnect requestKind = iota
	// requestBeginPeriod begins a period that ends at request.Until.
	requestBeginPeriod
	// requestRunUntil executes the events before request.Until, which other workers' pending events cannot affect.
	// The worker stops earlier if it exhausts its event budget.
	requestRunUntil
	// requestFinish stops the nodes, and collects their final rows and the frame counts.
	requestFinish
	// requestShutdown signals that the run has ended without a failure and that the control link is about to close. It has
	// no response.
	requestShutdown
)

// request is a message from the coordinator to a worker that has joined.
type request struct {
	Kind requestKind
	// Ports contains the libp2p port of every node of the run. It is set for requestConnect.
	Ports []uint16
	// Until is set for requestBeginPeriod, requestRunUntil and requestFinish.
	Until units.Time
	// IsInterrupted is set for the requestFinish of an interrupted run.
	IsInterrupted bool
	// Commands contains the period's commands for the worker's nodes. It is set for requestBeginPeriod.
	Commands []engine.Command
	// RemoteFrames contains the frames that other workers have sent to the worker's nodes since the previous request.
	RemoteFrames []engine.RemoteFrame
}

// response is a message from a worker that has joined. A response with Failure set may be sent at any time.
type response struct {
	// Ports contains the libp2p ports of the worker's nodes, in node order. It is set in the first response.
	Ports []uint16
	// NextEventTime is the time of the worker's earliest queued event.
	NextEventTime units.Time
	// Batch contains the rows that the request produced.
	Batch trace.Batch
	// RemoteFrames contains the frames that the request produced for the nodes of other workers.
	RemoteFrames []engine.RemoteFrame
	// FrameCounts is set in the response to requestFinish.
	FrameCounts *engine.FrameCounts

	// Failure is the message of the error that stopped the worker.
	Failure string
	// FailedLinkNodes contains the two ends of the link, if Failure is the failure of a link.
	FailedLinkNodes []units.Node
}

// appendBatch appends the rows of source to destination.
func appendBatch(destination *trace.Batch, source trace.Batch) {
	destination.Entries = append(destination.Entries, source.Entries...)
	destination.Arrivals = append(destination.Arrivals, source.Arrivals...)
}
