package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// shutdownWriteTimeout limits the time to send requestShutdown to one worker.
const shutdownWriteTimeout = time.Second

// coordinator is the orchestrator's side of a cluster. It implements [engine.Engine].
type coordinator struct {
	layout    *netem.Layout
	lookahead units.Time
	// workers is indexed by worker index. An element is nil until its worker has joined.
	workers []*worker
	// membership is nil until all workers have joined.
	membership *membership
	// children is nil unless the orchestrator started the workers itself.
	children *childProcesses

	// ctx is canceled by the first failure, which is its cause, or by Close.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// responses carries the responses of all workers to collectResponses.
	responses chan workerResponse
	// pendingResponseCount is the number of sent messages whose response has not been collected.
	pendingResponseCount int

	rows        rowMerger
	frameCounts engine.FrameCounts
}

// worker is the coordinator's state for one worker process.
type worker struct {
	link *controlLink
	name string
	// ports is the Ports field of the worker's latest response.
	ports []uint16
	// nextEventTime is the time of the worker's next event, including the due times of pendingFrames.
	nextEventTime units.Time
	// pendingFrames contains the frames from other workers that the next request will carry.
	pendingFrames []engine.RemoteFrame
}

// workerResponse is a response together with the worker that sent it.
type workerResponse struct {
	response
	sender *worker
}

// newCoordinator returns a coordinator for s that no worker has joined yet.
func newCoordinator(ctx context.Context, s *scenario.Scenario, workerCount int) *coordinator {
	c := &coordinator{
		layout:      s.Layout,
		lookahead:   s.Layout.ComputeLookahead(),
		workers:     make([]*worker, workerCount),
		responses:   make(chan workerResponse, workerCount),
		frameCounts: engine.FrameCounts{AffectedByFault: make([]int64, len(s.Faults))},
	}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	return c
}

// findWorker returns the worker that hosts node, or nil if it has not joined yet.
func (c *coordinator) findWorker(node units.Node) *worker { return c.workers[c.findWorkerIndex(node)] }

func (c *coordinator) findWorkerIndex(node units.Node) int {
	return computeWorkerIndex(node, c.layout.NodeCount(), len(c.workers))
}

// BeginPeriod implements [engine.Engine].
func (c *coordinator) BeginPeriod(horizon units.Time, commands []engine.Command) {
	for _, w := range c.workers {
		c.sendRequest(w, request{Kind: requestBeginPeriod, Until: horizon, Commands: c.selectCommands(commands, w)})
	}
}

// Advance implements [engine.Engine]. It sends each worker at most one request. If that fails it returns no rows, so the trace
// of a run that has lost a worker is an exact prefix of the complete trace.
func (c *coordinator) Advance(until units.Time) (batch *trace.Batch, nextTime units.Time, err error) {
	if err := c.collectResponses(); err != nil {
		return nil, 0, err
	}
	c.requestWindows(until)
	if err := c.collectResponses(); err != nil {
		return nil, 0, err
	}

	nextTime, _ = c.findTwoEarliestEventTimes()
	return c.rows.takeRowsBefore(nextTime), nextTime, nil
}

// requestWindows sends a requestRunUntil to each worker that has an event before until that no other worker can affect.
func (c *coordinator) requestWindows(until units.Time) {
	earliest, secondEarliest := c.findTwoEarliestEventTimes()
	for _, w := range c.workers {
		// No new frame can be due at w until one lookahead after the earliest event of any other worker. So if w is the
		// only busy worker, as the committee's worker often is, it executes many windows for one request.
		earliestOtherTime := earliest
		if w.nextEventTime == earliest {
			earliestOtherTime = secondEarliest
		}

		endTime := min(earliestOtherTime+c.lookahead, until)
		if w.nextEventTime < endTime {
			c.sendRequest(w, request{Kind: requestRunUntil, Until: endTime})
		}
	}
}

// selectCommands returns a copy of the commands that are addressed to the nodes of w.
func (c *coordinator) selectCommands(commands []engine.Command, w *worker) []engine.Command {
	isForOtherWorker := func(command engine.Command) bool { return c.findWorker(command.To) != w }
	return slices.DeleteFunc(slices.Clone(commands), isForOtherWorker)
}

// findTwoEarliestEventTimes returns the two smallest nextEventTime values of the workers, which may be equal. With one
// worker, secondEarliest is units.Never.
func (c *coordinator) findTwoEarliestEventTimes() (earliest, secondEarliest units.Time) {
	earliest, secondEarliest = units.Never, units.Never
	for _, w := range c.workers {
		secondEarliest = min(secondEarliest, max(earliest, w.nextEventTime))
		earliest = min(earliest, w.nextEventTime)
	}
	return earliest, secondEarliest
}

// Finish implements [engine.Engine].
func (c *coordinator) Finish(stopTime units.Time, isInterrupted bool) (*trace.Batch, engine.FrameCounts, error) {
	for _, w := range c.workers {
		c.sendRequest(w, request{Kind: requestFinish, Until: stopTime, IsInterrupted: isInterrupted})
	}
	if err := c.collectResponses(); err != nil {
		return nil, c.frameCounts, err
	}
	return c.rows.takeRowsBefore(units.Never), c.frameCounts, nil
}

// Close implements [engine.Engine]. After a failure it sends no requestShutdown, so each worker exits with an error when its
// control link closes.
func (c *coordinator) Close() {
	if c.ctx.Err() == nil {
		for _, w := range c.workers {
			// Errors are ignored, because the run is complete even if the worker has failed since.
			_ = w.link.SetWriteDeadline(time.Now().Add(shutdownWriteTimeout))
			_ = w.link.encoder.Encode(request{Kind: requestShutdown})
		}
	}
	c.cancel(errRunEnded)

	if c.membership != nil {
		c.membership.Close()
	}
	for _, w := range c.workers {
		if w != nil {
			w.link.Close()
		}
	}
	if c.children != nil {
		c.children.killAndWait()
	}
}

// sendRequest adds the pending frames of w to req and sends it. It resets w.nextEventTime, which the response and any new
// frames for w then lower.
func (c *coordinator) sendRequest(w *worker, req request) {
	req.RemoteFrames = w.pendingFrames
	w.pendingFrames = w.pendingFrames[:0]
	w.nextEventTime = units.Never
	c.sendMessage(w, req)
}

// sendMessage sends a joinResponse or a request for which w must send a response. An error cancels c.ctx.
func (c *coordinator) sendMessage(w *worker, message any) {
	c.pendingResponseCount++
	if err := w.link.encoder.Encode(message); err != nil {
		c.cancel(fmt.Errorf("%s was lost: %w", w.name, err))
	}
}

// readResponses passes the responses of w to c.responses until w or its control link fails. It reads even when no response
// is pending, so that a closed link is detected immediately.
func (c *coordinator) readResponses(w *worker) {
	defer process.ExitOnPanic()

	for {
		received := workerResponse{sender: w}
		err := w.link.decoder.Decode(&received.response)
		switch {
		case errors.Is(err, io.EOF):
			c.cancel(fmt.Errorf("%s was lost: its control link closed", w.name))
			return
		case err != nil:
			c.cancel(fmt.Errorf("%s was lost: %w", w.name, err))
			return
		case received.Failure != "":
			c.cancel(c.newWorkerFailureError(received))
			return
		}
		c.responses <- received
	}
}

// newWorkerFailureError converts a response that reports a failure to an error. For a link between two workers it names the
// other worker as lost, because the one that reports the failure is rarely its cause.
func (c *coordinator) newWorkerFailureError(received workerResponse) error {
	reporterName := received.sender.name
	for _, node := range received.FailedLinkNodes {
		name := formatWorkerName(c.findWorkerIndex(node))
		if name != reporterName {
			return fmt.Errorf("%s was lost, as reported by %s: %s", name, reporterName, received.Failure)
		}
	}
	return fmt.Errorf("%s failed: %s", reporterName, received.Failure)
}

// collectResponses is the cluster's barrier: it waits for all pending responses and applies them.
func (c *coordinator) collectResponses() error {
	for c.pendingResponseCount > 0 {
		select {
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		case received := <-c.responses:
			c.applyResponse(received)
		}
		c.pendingResponseCount--
	}
	return nil
}

// applyResponse accumulates the rows and counts of a response, and queues its frames for the workers that receive them.
func (c *coordinator) applyResponse(received workerResponse) {
	sender := received.sender
	sender.ports = received.Ports
	sender.nextEventTime = min(sender.nextEventTime, received.NextEventTime)
	c.rows.addRows(received.Batch)

	for _, frame := range received.RemoteFrames {
		receiver := c.findWorker(c.layout.Receiver(frame.Link))
		receiver.pendingFrames = append(receiver.pendingFrames, frame)
		receiver.nextEventTime = min(receiver.nextEventTime, frame.Due)
	}
	if received.FrameCounts != nil {
		c.frameCounts.Add(*received.FrameCounts)
	}
}
