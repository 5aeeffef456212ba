package orchestrator

import (
	"time"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// flushInterval is the minimum wall-clock time between two flushes of the trace.
const flushInterval = time.Second

// periodLoop is the state that is needed only while a run's engine advances.
type periodLoop struct {
	*run
	nodeEngine engine.Engine
	// pendingFaultEvents are the fault events that have not been emitted yet, sorted by time.
	pendingFaultEvents []*trace.Event
	// dueCommands were sent one period ago, and are delivered at the start of the next period.
	dueCommands []engine.Command
	// isComplete is set when the run has reached the scenario's duration.
	isComplete bool

	// checkpointInterval is the least of the components' intervals, and canStopMidPeriod is true if any component sets it.
	checkpointInterval units.Time
	canStopMidPeriod   bool
	// The components' halt conditions, by the point at which they are checked.
	midCheckpointConditions, checkpointConditions, periodConditions []haltCondition

	lastFlushTime time.Time
}

func newPeriodLoop(r *run, nodeEngine engine.Engine) *periodLoop {
	loop := &periodLoop{
		run:                r,
		nodeEngine:         nodeEngine,
		pendingFaultEvents: buildFaultEvents(r.scenario),
		checkpointInterval: r.scenario.Period,
		lastFlushTime:      time.Now(),
	}
	for i := range r.components {
		c := &r.components[i]
		if c.checkpointInterval > 0 {
			loop.checkpointInterval = min(loop.checkpointInterval, c.checkpointInterval)
		}
		loop.canStopMidPeriod = loop.canStopMidPeriod || c.canStopMidPeriod
		loop.midCheckpointConditions = appendCondition(loop.midCheckpointConditions, c.checkMidCheckpoint)
		loop.checkpointConditions = appendCondition(loop.checkpointConditions, c.checkCheckpoint)
		loop.periodConditions = appendCondition(loop.periodConditions, c.checkPeriod)
	}
	return loop
}

// appendCondition appends condition to conditions, unless it is nil.
func appendCondition(conditions []haltCondition, condition haltCondition) []haltCondition {
	if condition == nil {
		return conditions
	}
	return append(conditions, condition)
}

// stepPeriod advances the engine by one period, steps the agents, and checks whether the run is complete or must halt.
func (l *periodLoop) stepPeriod() {
	commands := l.dueCommands
	l.dueCommands = l.recorder.takeCommands()
	if err := l.advanceOnePeriod(commands); err != nil {
		l.haltOnEngineError("the run stopped after "+l.now.String(), err)
		return
	}
	l.recorder.stepAgents(l.now)

	progress := l.computeProgress()
	if l.options.OnProgress != nil {
		l.options.OnProgress(progress)
	}

	l.isComplete = progress.Fraction >= 1
	if !l.isComplete {
		l.checkExternalHaltConditions()
		l.checkHaltConditions(l.periodConditions)
	}
	l.flushAndLogIfDue()
}

// selectPeriodEnd returns the time at which the next period ends.
func (l *periodLoop) selectPeriodEnd() units.Time {
	periodEnd := l.now + l.scenario.Period
	for i := range l.components {
		if selectPeriodDuration := l.components[i].selectPeriodDuration; selectPeriodDuration != nil {
			periodEnd = min(periodEnd, l.now+selectPeriodDuration())
		}
	}
	if runEnd := l.scenario.Duration.Time; runEnd > 0 {
		periodEnd = min(periodEnd, runEnd)
	}
	return periodEnd
}

// advanceOnePeriod delivers commands, advances the engine to the end of the period or of the run, and records the rows.
// The error is the engine's.
func (l *periodLoop) advanceOnePeriod(commands []engine.Command) error {
	periodStart := l.now
	periodEnd := l.selectPeriodEnd()
	l.nodeEngine.BeginPeriod(periodEnd, commands)

	for nextTime := periodStart; l.now < periodEnd && !l.isHalted; {
		// The checkpoints before the next event are skipped, because they would find nothing changed.
		previousCheckpoint := nextTime - (nextTime-periodStart)%l.checkpointInterval
		checkpoint := min(previousCheckpoint+l.checkpointInterval, periodEnd)

		var err error
		nextTime, err = l.advanceToCheckpoint(checkpoint)
		if err != nil || l.isHalted {
			return err
		}

		l.checkHaltConditions(l.checkpointConditions)
		if l.canStopMidPeriod && l.computeProgress().Fraction >= 1 {
			break
		}
	}
	return nil
}

// advanceToCheckpoint advances the engine to checkpoint and records the rows, unless the run halts first. It returns the nextTime
// and the error of the last call of Engine.Advance.
func (l *periodLoop) advanceToCheckpoint(checkpoint units.Time) (nextTime units.Time, err error) {
	for {
		var batch *trace.Batch
		batch, nextTime, err = l.nodeEngine.Advance(checkpoint)
		l.now = max(l.now, min(nextTime, checkpoint))
		// After an error, batch contains the rows that preceded the failure.
		l.pendingFaultEvents = l.recorder.recordBatch(batch, l.pendingFaultEvents, l.now)
		if err != nil || l.now == checkpoint {
			return nextTime, err
		}

		l.checkExternalHaltConditions()
		l.checkHaltConditions(l.midCheckpointConditions)
		if l.isHalted {
			l.now++ // some events at l.now may have been executed, and the rows of a run precede its end
			return nextTime, nil
		}
		l.flushAndLogIfDue()
	}
}

// checkHaltConditions halts the run on the first of conditions that applies, unless it is already halted.
func (l *periodLoop) checkHaltConditions(conditions []haltCondition) {
	for _, checkCondition := range conditions {
		if l.isHalted {
			return
		}
		if reason := checkCondition(l.now); reason != nil {
			l.haltWithStatus(reason.status, "%s", reason.message)
		}
	}
}

// checkExternalHaltConditions halts the run as invalid if its context is canceled, or if the trace cannot be written.
func (l *periodLoop) checkExternalHaltConditions() {
	switch writer := l.recorder.writer; {
	case l.isHalted:
	case l.ctx.Err() != nil:
		l.haltOnInterruption()
	case writer != nil && writer.Err() != nil:
		l.isHalted = true // closeTrace records the error as the reason
	}
}

// flushAndLogIfDue flushes the trace and logs progress, if the run has a writer and flushInterval has elapsed since the last flush.
func (l *periodLoop) flushAndLogIfDue() {
	writer := l.recorder.writer
	if writer == nil || time.Since(l.lastFlushTime) <= flushInterval {
		return
	}

	writer.Flush()
	l.lastFlushTime = time.Now()
	progress := l.computeProgress()
	l.logger.Info().Stringer("virtual_time", l.now).Int64("height", progress.Height).Int64("rounds", progress.Rounds).Msg("progress")
}
