package protocol

import (
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Node is one peer of a protocol. The argument now is the virtual time, which never decreases. A crashed node receives no message
// and no tick. A node may also implement [Crasher], [CommandHandler], [FaultObserver] and [Stopper].
//
// A panic in a step ends the run as invalid, so it is also how a node reports that one of its own invariants is broken.
type Node interface {
	// Start is called at time 0, and at each restart after a crash.
	Start(now units.Time)
	// Receive processes a message that the node from sent or published. A gossip message spreads further only if the node publishes it.
	Receive(now units.Time, from units.Node, message Message)
	// Deadline returns the time at which Tick must next be called, or units.Never. It is called after every other step.
	Deadline() units.Time
	// Tick is called when the deadline is reached. It processes the timers that have expired.
	Tick(now units.Time)
}

// Crasher is a [Node] that has volatile state. Any other node restarts with all its state, like a process that was suspended.
type Crasher interface {
	// Crash discards the state that the node would not have written to disk. It must produce no output.
	Crash(now units.Time)
}

// CommandHandler is a [Node] that receives commands from agents.
type CommandHandler interface {
	// HandleCommand is called even while the node is crashed, which models reading the command at the restart.
	HandleCommand(now units.Time, command trace.Row)
}

// FaultObserver is a [Node] that models the effects of faults itself, such as a change of hashrate or a reconnection.
type FaultObserver interface {
	// HandleFaultChange is called at time 0, and whenever a fault on the node begins or ends. It is called after Crash and before Start.
	HandleFaultChange(now units.Time, effects netem.NodeEffects, endedFaults []netem.Fault)
}

// Stopper is a [Node] that emits rows at the end of the run.
type Stopper interface {
	// Stop is the node's last step, even if it is crashed.
	Stop(now units.Time)
}

// CompleteNode is a [Node] with all the optional methods. A wrapper embeds one, so that it forwards the methods that it does not override.
type CompleteNode interface {
	Node
	Crasher
	CommandHandler
	FaultObserver
	Stopper
}

// NodeFactory creates a node that produces its output through env.
type NodeFactory func(env *Env) CompleteNode

// AddDefaultMethods returns node with an empty method for each optional one that it lacks.
func AddDefaultMethods(node Node) CompleteNode {
	if complete, ok := node.(CompleteNode); ok {
		return complete
	}
	return defaultMethods{Node: node}
}

// defaultMethods forwards each optional method to Node, if that has it.
type defaultMethods struct{ Node }

func (d defaultMethods) Crash(now units.Time) {
	if crasher, ok := d.Node.(Crasher); ok {
		crasher.Crash(now)
	}
}

func (d defaultMethods) HandleCommand(now units.Time, command trace.Row) {
	if handler, ok := d.Node.(CommandHandler); ok {
		handler.HandleCommand(now, command)
	}
}

func (d defaultMethods) HandleFaultChange(now units.Time, effects netem.NodeEffects, endedFaults []netem.Fault) {
	if observer, ok := d.Node.(FaultObserver); ok {
		observer.HandleFaultChange(now, effects, endedFaults)
	}
}

func (d defaultMethods) Stop(now units.Time) {
	if stopper, ok := d.Node.(Stopper); ok {
		stopper.Stop(now)
	}
}
