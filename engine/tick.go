package engine

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// distantTicks contains the nodes whose deadline was far ahead when they set it. Most such deadlines are timeouts, which a response
// cancels long before they expire. So they share one event, the scan, which queues a tick only for those that remain.
type distantTicks struct {
	// minDistance is the time until a deadline above which it is distant.
	minDistance units.Time
	// scanTime is the time of the queued scan, or units.Never. It precedes the deadline with which each of hosts was added.
	scanTime units.Time
	hosts    []*host
}

func newDistantTicks(layout *netem.Layout) distantTicks {
	return distantTicks{minDistance: 3 * layout.ComputeDelayQuantile(0.99, 0), scanTime: units.Never}
}

// scheduleTick arranges a tick at h.deadline, if that is in the current period and precedes the tick already queued.
func (s *Shard) scheduleTick(h *host) {
	if h.deadline < min(h.scheduledTickTime, s.horizon) {
		s.queueOrDeferTick(h)
	}
}

func (s *Shard) queueOrDeferTick(h *host) {
	distant := &s.distantTicks
	isDistant := h.deadline-s.now > distant.minDistance
	if isDistant && distant.scanTime == units.Never {
		distant.scanTime = s.now + distant.minDistance
		s.queue.Push(event{At: distant.scanTime, Rank: encodeRank(0, sourceTickScan, 0)})
	}

	switch {
	case !isDistant:
		s.queueTick(h)
	case !h.hasDistantTick:
		h.hasDistantTick = true
		distant.hosts = append(distant.hosts, h)
	}
}

func (s *Shard) queueTick(h *host) {
	h.scheduledTickTime = h.deadline
	s.queue.Push(event{At: h.deadline, Rank: encodeRank(h.id, sourceTick, 0)})
}

// queueDistantTicks executes the scan.
func (s *Shard) queueDistantTicks() {
	distant := &s.distantTicks
	for _, h := range distant.hosts {
		h.hasDistantTick = false
		if h.deadline < min(h.scheduledTickTime, s.horizon) {
			s.queueTick(h)
		}
	}
	distant.hosts = distant.hosts[:0]
	distant.scanTime = units.Never
}

// executeTick consumes the scheduled tick of h. It calls the node only if the deadline has not been postponed since the
// tick was queued. The next deadline is at least one microsecond later, so that ticks cannot stop the clock.
func (s *Shard) executeTick(h *host) {
	if h.deadline <= s.now {
		h.driver.Tick(s.now)
		h.deadline = max(h.driver.Deadline(), s.now+1)
	}
	h.scheduledTickTime = units.Never
}
