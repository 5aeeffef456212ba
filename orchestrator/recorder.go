package orchestrator

import (
	"context"
	"slices"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxRowsAfterInterruption limits the time that an interrupted run takes to stop. The best chain of a long run, or the rounds of a
// long period, can have millions of rows.
const maxRowsAfterInterruption = 200_000

// recorder dispatches each row to the consumers that may receive it. It is the [trace.AgentOutput] of the derivers and the agents.
type recorder struct {
	// ctx is that of the run. rowCountAfterInterruption counts the stored rows that were emitted after its cancellation.
	ctx                       context.Context
	rowCountAfterInterruption int64

	// writer is nil if the run has neither a directory nor a digest.
	writer *trace.Writer
	// onRow is Options.OnRow.
	onRow func(trace.Row)

	// rowObservers and arrivalObservers are the components' observeRow and observeArrivals hooks.
	rowObservers     []func(trace.Row)
	arrivalObservers []func([]trace.Arrival)
	// derivers receive every row and label, and step before the agents.
	derivers []trace.Agent
	// agents receive only the rows that are stored in trace/.
	agents []trace.Agent

	// sentCommands are the commands that were sent since the last call to takeCommands.
	sentCommands []engine.Command
	// rejectedMessageCount is the sum of trace.NodeFinalState.Refused over all nodes.
	rejectedMessageCount int64
}

// addConsumers adds the consumers of c after those of the earlier components.
func (r *recorder) addConsumers(c *component) {
	if c.observeRow != nil {
		r.rowObservers = append(r.rowObservers, c.observeRow)
	}
	if c.observeArrivals != nil {
		r.arrivalObservers = append(r.arrivalObservers, c.observeArrivals)
	}
	r.derivers = append(r.derivers, c.derivers...)
	r.agents = append(r.agents, c.agents...)
}

// Emit implements [trace.AgentOutput].
func (r *recorder) Emit(row trace.Row) {
	if r.ctx.Err() != nil && row.Table() != trace.TableUnstored {
		r.rowCountAfterInterruption++
		if r.countDiscardedRows() > 0 {
			return
		}
	}

	if r.writer != nil {
		r.writer.Write(row)
	}
	if r.onRow != nil {
		r.onRow(row)
	}
	if finalState, ok := row.(*trace.NodeFinalState); ok {
		r.rejectedMessageCount += finalState.Refused
	}

	for _, observeRow := range r.rowObservers {
		observeRow(row)
	}
	for _, deriver := range r.derivers {
		deriver.Observe(row)
	}
	if table := row.Table(); table != trace.TableLabels && table != trace.TableUnstored {
		for _, agent := range r.agents {
			agent.Observe(row)
		}
	}
}

// countDiscardedRows returns the number of rows that Emit has discarded because of maxRowsAfterInterruption.
func (r *recorder) countDiscardedRows() int64 {
	return max(r.rowCountAfterInterruption-maxRowsAfterInterruption, 0)
}

// SendCommand implements [trace.AgentOutput].
func (r *recorder) SendCommand(to units.Node, command trace.Row) {
	r.sentCommands = append(r.sentCommands, engine.Command{To: to, Row: command})
}

// takeCommands returns the commands that were sent since its last call.
func (r *recorder) takeCommands() []engine.Command {
	commands := r.sentCommands
	r.sentCommands = nil
	return commands
}

// recordBatch emits the rows of batch, merged in time order with the events that are before until, and then records the arrivals.
// events must be sorted by time. It returns the events that it did not emit, which are all of them if batch is nil.
func (r *recorder) recordBatch(batch *trace.Batch, events []*trace.Event, until units.Time) []*trace.Event {
	if batch == nil {
		return events
	}

	for _, entry := range batch.Entries {
		events = r.emitEventsThrough(events, entry.At)
		r.Emit(entry.Row)
	}
	events = r.emitEventsThrough(events, until-1)

	for _, observeArrivals := range r.arrivalObservers {
		observeArrivals(batch.Arrivals)
	}
	return events
}

// emitEventsThrough emits the leading events whose time is at most maxTime, and returns the rest.
func (r *recorder) emitEventsThrough(events []*trace.Event, maxTime units.Time) []*trace.Event {
	for len(events) > 0 && events[0].At <= maxTime {
		r.Emit(events[0])
		events = events[1:]
	}
	return events
}

// stepAgents steps the derivers and then the agents.
func (r *recorder) stepAgents(now units.Time) {
	for _, deriver := range r.derivers {
		deriver.Step(now, r)
	}
	for _, agent := range r.agents {
		agent.Step(now, r)
	}
}

// finishAgents emits the final rows of the derivers and then those of the agents.
func (r *recorder) finishAgents(endTime units.Time) {
	for _, agent := range slices.Concat(r.derivers, r.agents) {
		if finisher, ok := agent.(Finisher); ok {
			finisher.Finish(endTime, r)
		}
	}
}
