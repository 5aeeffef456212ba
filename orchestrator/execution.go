package orchestrator

import (
	"context"
	"errors"
	"runtime"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// ErrRunEnded is the error of [Execution.Emit] and [Execution.SendCommand] after [Execution.Finish] or [Execution.Close].
var ErrRunEnded = errors.New("the run has ended")

// Execution is a run that its caller advances, one period at a time. It is not safe for concurrent use: to stop it from another
// goroutine, cancel its context. StepPeriod, Finish and Close panic if an agent or a callback of the same run calls them.
//
// The caller must call Finish or Close. Otherwise the engine is released only by the garbage collector, and the run directory
// is that of a killed run.
type Execution struct {
	run *run
	// loop is nil if the engine did not start, or has been released.
	loop *periodLoop
	// engineCleanup closes the engine if the Execution becomes unreachable first.
	engineCleanup runtime.Cleanup
	// isBusy is true during a call that runs agents or callbacks.
	isBusy bool
	// hasEnded is set by Finish and Close.
	hasEnded bool
}

// StartRun starts the nodes of s, and returns the run at virtual time 0. It logs to the zerolog logger of ctx.
//
// It returns an error only if the run cannot start for a cause that the user must fix, such as an output directory that is not empty.
// Any later failure, including that of the engine to start, is recorded in the summary's status and reasons.
// ctx applies to the whole run, and canceling it gives an invalid run with a readable trace.
func StartRun(ctx context.Context, s *scenario.Scenario, options Options) (*Execution, error) {
	if options.Engine.Start == nil {
		return nil, errors.New("Options.Engine is not set; use a launcher such as memory.NewLauncher()")
	}
	r, err := newRun(ctx, s, options)
	if err != nil {
		return nil, err
	}

	execution := &Execution{run: r}
	if r.isHalted {
		return execution, nil
	}
	if nodeEngine := r.startEngine(); nodeEngine != nil {
		execution.loop = newPeriodLoop(r, nodeEngine)
		// Closing an engine can block, which a cleanup must not.
		execution.engineCleanup = runtime.AddCleanup(execution, func(leaked engine.Engine) { go leaked.Close() }, nodeEngine)
	}
	return execution, nil
}

// IsDone reports whether no period remains, because the run has reached its duration, is halted or has ended.
func (e *Execution) IsDone() bool {
	return e.loop == nil || e.loop.isComplete || e.run.isHalted
}

// Progress returns how far the run has advanced.
func (e *Execution) Progress() Progress { return e.run.computeProgress() }

// StepPeriod advances the nodes by one period, and then steps the agents. It does nothing if [Execution.IsDone] is true.
func (e *Execution) StepPeriod() {
	e.beginCall("StepPeriod")
	defer e.endCall()

	if !e.IsDone() {
		e.loop.stepPeriod()
	}
}

// EndEarly makes the current time the run's duration. [Execution.IsDone] is then true, and [Execution.Finish] evaluates the periods so far
// as a complete run. The scenario in a run directory keeps its own duration.
func (e *Execution) EndEarly() {
	e.beginCall("EndEarly")
	defer e.endCall()

	if e.loop != nil {
		e.loop.isComplete = true
	}
}

// Emit adds row to the run, as an agent would in the latest step. It returns an error unless row is unstored, or belongs to a table
// of this run other than the labels.
func (e *Execution) Emit(row trace.Row) error {
	if e.hasEnded {
		return ErrRunEnded
	}
	return e.run.emitCallerRow(row)
}

// SendCommand sends command as an agent would in the latest step: recipient receives it one period from now, if the run lasts
// that long. It returns an error if recipient is not a node of the scenario.
func (e *Execution) SendCommand(recipient units.Node, command trace.Row) error {
	if e.hasEnded {
		return ErrRunEnded
	}
	return e.run.sendCallerCommand(recipient, command)
}

// Finish stops the nodes, stores the run and returns its summary. If [Execution.IsDone] is false, the run is invalid, and its metrics
// cover the periods so far. After an earlier call of Finish or Close, it only returns the same summary.
func (e *Execution) Finish() *analysis.Summary {
	e.beginCall("Finish")
	defer e.endCall()

	r := e.run
	if e.hasEnded {
		return r.summary
	}
	if !e.IsDone() {
		r.haltOnCallerRequest("finished")
	}
	if e.loop != nil {
		r.summarizeRun(e.loop.nodeEngine)
	}
	e.endRun()
	return r.summary
}

// Close abandons the run. It releases the engine, and stores the rows so far as an invalid run without metrics.
// It does nothing after Finish or Close, so it can be deferred.
func (e *Execution) Close() {
	e.beginCall("Close")
	defer e.endCall()

	if e.hasEnded {
		return
	}
	e.run.haltOnCallerRequest("abandoned")
	e.run.summary.DurationSeconds = e.run.now.Seconds()
	e.endRun()
}

// endRun releases the engine and the components, and stores the result.
func (e *Execution) endRun() {
	e.hasEnded = true
	if e.loop != nil {
		e.engineCleanup.Stop()
		e.loop.nodeEngine.Close()
		e.loop = nil
	}
	e.run.releaseComponents()
	e.run.storeResult()
}

// beginCall panics if the named method was called from within another one, which would corrupt the order of the rows.
func (e *Execution) beginCall(methodName string) {
	if e.isBusy {
		panic("orchestrator: Execution." + methodName + " was called from an agent or a callback of the same run")
	}
	e.isBusy = true
}

func (e *Execution) endCall() { e.isBusy = false }

// haltOnCallerRequest halts the run as invalid because its caller has ended it, with the verb action in the reason.
// If the run's context is canceled it reports the interruption instead. An invalid run keeps its original cause.
func (r *run) haltOnCallerRequest(action string) {
	switch {
	case !r.isValid():
	case r.ctx.Err() != nil:
		r.haltOnInterruption()
	default:
		r.haltWithStatus(analysis.StatusInvalid, "the caller %s the run at %s; its duration is %s", action, r.now, r.scenario.Duration)
	}
}
