package engine

const (
	// MaxFramesInFlight limits the frames that a scenario is expected to have in flight, since each takes memory.
	MaxFramesInFlight = 20_000_000
	// NodesPerFrame is the number of nodes for which the state of one gossip message in flight is as large as one frame.
	NodesPerFrame = 8
	// maxQueuedFrames is the number of frames in flight at which a run fails. The margin allows for an inexact expectation.
	maxQueuedFrames = MaxFramesInFlight * 5 / 4

	// The sizes of the event budget take some milliseconds, and under a tenth of a second with the most expensive events.
	memoryBudgetSize    = 8192
	transportBudgetSize = 1024
)

// eventBudget limits the work of a shard between two returns to its caller. Each executed event and each sent frame costs 1.
type eventBudget struct {
	size int64
	// remainingCost is size minus the events executed since the last reset.
	remainingCost int64
	// sentCountAtReset is the shard's FrameCounts.Sent at the last reset.
	sentCountAtReset int64
	// maxQueuedFrames is the limit that each reset checks.
	maxQueuedFrames int
}

// newEventBudget returns the budget of a shard with transport, which is nil in the memory engine.
func newEventBudget(transport Transport) eventBudget {
	var size int64 = memoryBudgetSize
	if transport != nil {
		size = transportBudgetSize
	}
	return eventBudget{size: size, remainingCost: size, maxQueuedFrames: maxQueuedFrames}
}

func (s *Shard) isBudgetExhausted() bool {
	return s.frameCounts.Sent-s.budget.sentCountAtReset >= s.budget.remainingCost
}

// resetBudget starts a new event budget. It also frees idle gossip state, since one period can contain any number of messages,
// and fails the run if the frames in flight are about to exhaust the memory.
func (s *Shard) resetBudget() {
	s.budget.remainingCost = s.budget.size
	s.budget.sentCountAtReset = s.frameCounts.Sent
	s.seenCache.releaseIdleEntries()

	frameCount := s.queue.Len() + len(s.seenCache.activeEntries)*len(s.hosts)/NodesPerFrame
	for _, member := range s.members {
		frameCount += s.hosts[member].driver.CountWaitingMessages()
	}
	if frameCount > s.budget.maxQueuedFrames {
		s.recordErrorf("%d frames are in flight (maximum %d); reduce the nodes, the link delay or the message rate",
			frameCount, s.budget.maxQueuedFrames)
	}
}
