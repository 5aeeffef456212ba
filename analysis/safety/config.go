package safety

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// CheckerConfig contains the settings of a scenario that determine which guarantees its run must meet.
type CheckerConfig struct {
	// Protocol is the spec of a registered protocol. It is nil under pow, pbft and hybrid.
	Protocol *protocol.Spec
	// Validators is the initial committee in ascending order. It is empty if the protocol never commits.
	Validators []units.Node
	// Faulty contains the validators that an adversary controls.
	Faulty units.Selection
	// HasMining is true if blocks are mined, and false if the proposers create them.
	HasMining bool
	// BlockTime is the target interval of mined blocks. A node defers a block that is dated over FutureLimit ahead of its clock.
	BlockTime, FutureLimit units.Time
	// Confirmations is the depth that a mined block must reach before the committee votes on it.
	Confirmations int64
	// Timeout is the PBFT timeout of view 0.
	Timeout units.Time
	// BlockPeriod is the pause after each commit.
	BlockPeriod units.Time
	// MaxResendInterval is the longest time between two retransmissions of a validator that is waiting.
	MaxResendInterval units.Time
	// ErrorRate is the probability of a wrong honest verdict, and InvalidProposalRate that of an invalid honest proposal.
	ErrorRate, InvalidProposalRate float64

	// NetworkError is non-nil if Network is not that of the run. Progress is then unknown.
	NetworkError error

	Workload Workload
	Network  Network
	Faults   []Fault
	Attacks  []Attack
}

// Network describes the links of a run without its faults.
type Network struct {
	// SlowDelay is a propagation delay that the slowest link rarely exceeds.
	SlowDelay units.Time
	// FastDelay is the median propagation delay of the fastest link.
	FastDelay units.Time
	// MessageTransmissionTime and BlockTransmissionTime are how long a link takes to transmit the largest PBFT message and
	// a mined block. Both are 0 with unlimited bandwidth.
	MessageTransmissionTime, BlockTransmissionTime units.Time
	// ExtraMessagesPerHop is the number of messages, besides the block itself, that bring a mined block to a neighbor.
	ExtraMessagesPerHop int64
	// ValidationTime is how long a node takes to validate a mined block. DownloadTimeout is how long it waits for an announced one.
	ValidationTime, DownloadTimeout units.Time
	// LossRate is the probability that a frame is dropped.
	LossRate float64
	// Neighbors contains each node's neighbors in the gossip graph. It is needed only if blocks are mined.
	Neighbors [][]units.Node
}

// Fault is a scheduled network or node fault.
type Fault struct {
	netem.Effect
	netem.FrameFilter
	Kind string
	// From and Until are its start and end times. Until is units.Never if it has no end.
	From, Until units.Time
}

// isActiveBefore reports whether the fault is active in the last instant before now.
func (f *Fault) isActiveBefore(now units.Time) bool { return f.From < now && now <= f.Until }

// Attack is the nodes and the attack intervals of one adversary.
type Attack struct {
	Nodes units.Selection
	// IsMining is true if the adversary controls the mining and the relaying of its nodes, and false if it controls their votes.
	IsMining bool
	// Intervals is not empty.
	Intervals units.Intervals
}

// computeFaultBound returns f, the maximum number of faulty validators that the initial committee tolerates.
func (c *CheckerConfig) computeFaultBound() int {
	if c.Protocol != nil {
		return c.Protocol.FaultTolerance
	}
	return (len(c.Validators) - 1) / 3
}

// SetProtocol makes c describe a run of the registered protocol that has spec and members.
func (c *CheckerConfig) SetProtocol(spec *protocol.Spec, members []units.Node) {
	c.Protocol = spec
	if !spec.NeverCommits {
		c.Validators = members
	}

	// With these values, a link counts as unusable if its round trip exceeds the progress timeout.
	c.Timeout = max(spec.ProgressTimeout>>maxTimeoutDoublings, resendsPerTimeout)
	c.MaxResendInterval = c.Timeout
}

func (c *CheckerConfig) exceedsFaultBound() bool { return len(c.Faulty.Nodes) > c.computeFaultBound() }

// listActiveFaults returns the faults that are active in the last instant before now.
func (c *CheckerConfig) listActiveFaults(now units.Time) []Fault {
	var activeFaults []Fault
	for _, fault := range c.Faults {
		if fault.isActiveBefore(now) {
			activeFaults = append(activeFaults, fault)
		}
	}
	return activeFaults
}
