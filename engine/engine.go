package engine

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Engine executes all the nodes of a run. An error from one of its methods is a failure of the emulator, not of a
// node, and makes the run invalid.
type Engine interface {
	// BeginPeriod starts the period from the previous horizon to horizon. The nodes receive commands at its start.
	BeginPeriod(horizon units.Time, commands []Command)
	// Advance executes events whose time is before until, which must not exceed the horizon. It may return before it has
	// executed all of them, so that the caller can store rows and check for cancellation. Where it does so has no effect on
	// the sequence of rows.
	//
	// Every event before nextTime has been executed, and its rows have been returned. nextTime is at least until if no
	// event before until remains. The batch is valid until the next call. On error it contains the rows that were emitted
	// before the failure.
	Advance(until units.Time) (batch *trace.Batch, nextTime units.Time, err error)
	// Finish stops the nodes at stopTime, and returns their final rows and the run's frame counts. isInterrupted skips
	// the checks whose duration grows with the number of frames in flight.
	Finish(stopTime units.Time, isInterrupted bool) (*trace.Batch, FrameCounts, error)
	// Close releases sockets and processes. It may be called at any time.
	Close()
}

// Command is a row that an agent addresses to one node.
type Command struct {
	To  units.Node
	Row trace.Row
}

// Config describes a run to an engine or to one of its shards.
type Config struct {
	// Layout contains the links of the run and its fault schedule.
	Layout *netem.Layout
	// Protocol decodes the messages that are read from sockets.
	Protocol *protocol.Instance
	// NewNode creates the node id, which sends its output to host. It returns nil if another shard hosts that node.
	NewNode func(id units.Node, host protocol.Host) protocol.CompleteNode
	// TraceMessages enables one [trace.Message] row for each frame sent.
	TraceMessages bool
}

// RestrictToNodes returns a copy of c for a shard that hosts only the nodes for which isLocal returns true.
func (c Config) RestrictToNodes(isLocal func(units.Node) bool) Config {
	newNode := c.NewNode
	c.NewNode = func(id units.Node, host protocol.Host) protocol.CompleteNode {
		if !isLocal(id) {
			return nil
		}
		return newNode(id, host)
	}
	return c
}

// FrameCounts contains the frame statistics of a run or of one shard.
type FrameCounts struct {
	// Sent must equal Delivered + Dropped + InFlight over the whole run. Delivered includes duplicates, and InFlight
	// counts the frames that were not yet due when the run stopped. Duplicates are counted ahead to the horizon, so if a
	// run stops within a period, the gossip frames that are due in the rest of that period count as delivered.
	Sent, Delivered, Dropped, InFlight int64
	// AffectedByFault is the number of frames that each fault dropped or delayed, by fault index.
	AffectedByFault []int64
	// BusyTimes is indexed by node.
	BusyTimes []BusyTimes
	// TCPBytes is the number of bytes read from libp2p streams.
	TCPBytes int64
	// Lateness is set only by the wall-clock engine. In virtual time no event can be late, and it is nil.
	Lateness *Lateness
}

// Lateness summarizes how long after their due times frames and ticks were processed, in units of virtual time.
type Lateness struct {
	Mean, Max units.Time
}

// Add adds the counts of another shard to c. c.AffectedByFault must already have one element for each fault.
func (c *FrameCounts) Add(other FrameCounts) {
	c.Sent += other.Sent
	c.Delivered += other.Delivered
	c.Dropped += other.Dropped
	c.InFlight += other.InFlight
	c.TCPBytes += other.TCPBytes
	c.BusyTimes = addBusyTimes(c.BusyTimes, other.BusyTimes)
	for i, frameCount := range other.AffectedByFault {
		c.AffectedByFault[i] += frameCount
	}
}
