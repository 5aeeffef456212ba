package wallclock

import (
	"fmt"
	"time"

	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// maxPostedTaskCount is the number of pending tasks at which postTask blocks.
	maxPostedTaskCount = 1 << 14
	// maxSleepMicroseconds limits one wait of the stepping goroutine, so that a very low speed cannot overflow a
	// time.Duration.
	maxSleepMicroseconds = 1e9
)

// wallClockEngine implements [engine.Engine] in real time. Only the stepping goroutine modifies it: the goroutines of the
// routers and streams pass their work to it with postTask.
type wallClockEngine struct {
	*p2p.HostNetwork
	protocol *protocol.Instance
	// blockSizeBytes is the modeled size of a mined block, or 0 without mining.
	blockSizeBytes int
	traffic        *netem.Traffic
	speed          float64
	// runners is indexed by node.
	runners []*nodeRunner
	// lanes is indexed by lane and link.
	lanes [2][]laneState

	// postedTasks contains the tasks from other goroutines.
	postedTasks chan func()
	// scheduledTasks contains the pending ticks and frame writes, ordered by virtual time.
	scheduledTasks *netem.Queue[func()]
	// lastTaskRank is the rank of the most recently scheduled task. Tasks with the same time run in scheduling order.
	lastTaskRank uint64

	// startTime is the wall-clock time of virtual time 0. It is the zero value during the warm-up.
	startTime time.Time
	// now is the virtual time of the current step. It follows readVirtualClock, but stays within the current period.
	now units.Time

	traceMessages bool
	batch         trace.Batch
	frameCounts   engine.FrameCounts
	lateness      latenessTracker
}

// readVirtualClock returns the virtual time that corresponds to the current wall-clock time.
func (e *wallClockEngine) readVirtualClock() units.Time {
	elapsedMicroseconds := float64(time.Since(e.startTime).Microseconds())
	return units.Time(elapsedMicroseconds * e.speed)
}

// postTask passes task to the stepping goroutine. If the queue is full, it blocks until there is space or the engine fails.
func (e *wallClockEngine) postTask(task func()) {
	select {
	case e.postedTasks <- task:
	case <-e.Context().Done():
	}
}

// scheduleTask queues task for the virtual time dueTime. Only the stepping goroutine may call it.
func (e *wallClockEngine) scheduleTask(dueTime units.Time, task func()) {
	e.lastTaskRank++
	e.scheduledTasks.Push(netem.Event[func()]{At: dueTime, Rank: e.lastTaskRank, Value: task})
}

// BeginPeriod implements [engine.Engine].
func (e *wallClockEngine) BeginPeriod(_ units.Time, commands []engine.Command) {
	for _, command := range commands {
		runner := e.runners[command.To]
		runner.runStep(func() { runner.driver.HandleCommand(e.now, command.Row) })
	}
}

// takeBatch returns the rows that the nodes have emitted since the previous call.
func (e *wallClockEngine) takeBatch() *trace.Batch {
	batch := e.batch
	e.batch = trace.Batch{}
	return &batch
}

// Advance implements [engine.Engine]. It returns when the virtual clock has reached until. It needs no event budget, because
// the engine fails as soon as the run is canceled or falls behind the clock.
func (e *wallClockEngine) Advance(until units.Time) (batch *trace.Batch, nextTime units.Time, err error) {
	sleepTimer := time.NewTimer(0)
	defer sleepTimer.Stop()

	for e.Err() == nil {
		clockTime := e.readVirtualClock()
		nextDueTime := min(e.scheduledTasks.NextTime(), until)
		e.now = min(clockTime, until-1)

		switch {
		case nextDueTime > clockTime:
			sleepTimer.Reset(e.computeSleepDuration(nextDueTime - clockTime))
			select {
			case task := <-e.postedTasks:
				e.now = min(e.readVirtualClock(), until-1)
				task()
			case <-sleepTimer.C:
			case <-e.Context().Done():
			}

		case nextDueTime < until:
			task := e.scheduledTasks.Pop().Value
			task()

		default:
			e.now = until
			return e.takeBatch(), until, nil
		}
	}
	return e.takeBatch(), e.now, e.Err()
}

// computeSleepDuration converts virtualDelay to wall-clock time. It adds a microsecond so that the sleep does not end early.
func (e *wallClockEngine) computeSleepDuration(virtualDelay units.Time) time.Duration {
	microseconds := min(float64(virtualDelay)/e.speed, maxSleepMicroseconds)
	return time.Duration(microseconds+1) * time.Microsecond
}

// recordLateness records that a frame or tick with dueTime is being processed now, and fails the engine if the lateness
// exceeds a limit. isFinalSample is true at the end of the run.
func (e *wallClockEngine) recordLateness(dueTime units.Time, isFinalSample bool) {
	lateness := e.readVirtualClock() - dueTime
	if err := e.lateness.addSample(lateness, isFinalSample); err != nil {
		e.Fail(fmt.Errorf("this host cannot keep up with --speed %v: %w; lower the speed, or use the virtual clock", e.speed, err))
	}
}

// Finish implements [engine.Engine].
func (e *wallClockEngine) Finish(units.Time, bool) (*trace.Batch, engine.FrameCounts, error) {
	// A frame that is stuck in a socket has produced no lateness sample yet, so the oldest one is the final sample.
	const isFinalSample = true
	e.recordLateness(e.findOldestUnreceivedDueTime(), isFinalSample)

	for _, runner := range e.runners {
		runner.runStep(func() { runner.driver.Stop(e.now) })
	}

	e.frameCounts.AffectedByFault = e.traffic.AffectedByFault
	e.frameCounts.BusyTimes = engine.CollectBusyTimes(e.traffic, e.now, func(id units.Node) *engine.NodeDriver { return &e.runners[id].driver })
	e.frameCounts.Lateness = &engine.Lateness{Mean: e.lateness.computeMean(), Max: e.lateness.maxLateness}
	return e.takeBatch(), e.frameCounts, e.Err()
}
