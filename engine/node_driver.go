package engine

import (
	"slices"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// NodeDriver makes the steps of one node under its faults. It starts the node, tells it of crashes and restarts, and withholds
// messages and ticks while it is crashed. It also models the node's processor. Every engine calls its nodes through one.
type NodeDriver struct {
	node      protocol.CompleteNode
	isRunning bool
	// messageCost is the CPU time for a direct message.
	messageCost units.Time
	// inbox contains the direct messages that wait for the processor, in order of arrival, from inboxStart on.
	inbox      []receivedMessage
	inboxStart int
	// busyUntil is when the processor finishes the work that has been charged, and busyTime is the total of that work.
	busyUntil, busyTime units.Time
	faults              netem.NodeFaults
}

// receivedMessage is an element of NodeDriver.inbox.
type receivedMessage struct {
	from    units.Node
	message protocol.WireMessage
}

// NewNodeDriver creates the node id of the run that config describes, with its output to host. Its first deadline is 0.
func NewNodeDriver(config Config, id units.Node, host protocol.Host) NodeDriver {
	return NodeDriver{
		node:        config.NewNode(id, host),
		messageCost: config.Protocol.GetCPUCosts(id).Message,
		faults:      netem.NewNodeFaults(config.Layout.Faults(), id),
	}
}

// HasNode is false if another shard hosts the node.
func (d *NodeDriver) HasNode() bool { return d.node != nil }

// Deadline returns the time at which Tick must next be called.
func (d *NodeDriver) Deadline() units.Time {
	if !d.isRunning {
		return d.faults.NextChangeTime
	}
	deadline := min(d.faults.NextChangeTime, d.node.Deadline())
	if d.CountWaitingMessages() > 0 {
		return min(deadline, d.busyUntil)
	}
	return deadline
}

// Tick must be called only when the deadline has been reached. A timer does not wait for the messages in the inbox.
func (d *NodeDriver) Tick(now units.Time) {
	hasChanged := d.updateFaults(now)
	isNodeDue := !hasChanged && d.CountWaitingMessages() == 0
	if d.isRunning && (isNodeDue || d.node.Deadline() <= now) {
		d.node.Tick(now)
	}
	for d.CountWaitingMessages() > 0 && d.busyUntil <= now {
		next := d.popInbox()
		d.processDirectMessage(now, next.from, next.message)
	}
}

// Receive passes a message from the node from to the node, unless that is crashed. A direct message first waits for the processor.
// A gossip message does not, because the router needs the node's decision whether to forward it.
func (d *NodeDriver) Receive(now units.Time, from units.Node, lane Lane, message protocol.WireMessage) {
	d.updateFaults(now)
	switch {
	case !d.isRunning:
	case lane == GossipLane:
		d.node.Receive(now, from, message)
	case now < d.busyUntil || d.CountWaitingMessages() > 0:
		d.inbox = append(d.inbox, receivedMessage{from: from, message: message})
	default:
		d.processDirectMessage(now, from, message)
	}
}

func (d *NodeDriver) processDirectMessage(now units.Time, from units.Node, message protocol.WireMessage) {
	d.ChargeCPU(now, d.messageCost)
	d.node.Receive(now, from, message)
}

// CountWaitingMessages returns the number of messages that wait for the processor.
func (d *NodeDriver) CountWaitingMessages() int { return len(d.inbox) - d.inboxStart }

// popInbox removes the oldest waiting message. Once half of the slice is unused, it moves the others to the front.
func (d *NodeDriver) popInbox() receivedMessage {
	oldest := d.inbox[d.inboxStart]
	d.inboxStart++
	if 2*d.inboxStart >= len(d.inbox) {
		d.inbox = slices.Delete(d.inbox, 0, d.inboxStart)
		d.inboxStart = 0
	}
	return oldest
}

// ChargeCPU occupies the processor for duration, after the work that has already been charged.
func (d *NodeDriver) ChargeCPU(now, duration units.Time) {
	d.busyUntil = min(d.ComputeReadyTime(now)+duration, units.Never/4)
	d.busyTime += duration
}

// ComputeReadyTime returns when a message that the node sends at now can leave it.
func (d *NodeDriver) ComputeReadyTime(now units.Time) units.Time { return max(now, d.busyUntil) }

// ComputeBusyTime returns how long the processor has worked before now.
func (d *NodeDriver) ComputeBusyTime(now units.Time) units.Time {
	return d.busyTime - max(d.busyUntil-now, 0)
}

// HandleCommand passes command to the node, even if that is crashed.
func (d *NodeDriver) HandleCommand(now units.Time, command trace.Row) {
	d.updateFaults(now)
	d.node.HandleCommand(now, command)
}

// Stop makes the node's last step, if there is a node.
func (d *NodeDriver) Stop(now units.Time) {
	if d.HasNode() {
		d.node.Stop(now)
	}
}

// updateFaults applies the faults that have begun or ended by now, and reports whether there were any.
func (d *NodeDriver) updateFaults(now units.Time) (hasChanged bool) {
	if now < d.faults.NextChangeTime {
		return false
	}
	d.handleFaultChange(now)
	return true
}

func (d *NodeDriver) handleFaultChange(now units.Time) {
	wasRunning := d.isRunning
	endedFaults := d.faults.AdvanceTo(now)
	d.isRunning = !d.faults.IsDown

	if wasRunning && !d.isRunning {
		d.inbox, d.inboxStart = nil, 0
		d.busyTime, d.busyUntil = d.ComputeBusyTime(now), now
		d.node.Crash(now)
	}
	d.node.HandleFaultChange(now, d.faults.NodeEffects, endedFaults)
	if d.isRunning && !wasRunning {
		d.node.Start(now)
	}
}
