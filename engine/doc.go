// Package engine owns the execution of nodes in virtual time.
//
// A [Shard] executes the events of some or all nodes of a run in one fixed order: by time, then by node, then by
// sender, then by send order. Without a [Transport] it is the memory engine, which passes messages as pointers.
// With one it is the TCP engine, and nodes receive only messages that were read from a socket. Both make every
// scheduling decision in the same code, so their traces are identical.
//
// # Terms
//
//   - A step is one call of a method of a node.
//   - A frame is one copy of a message on one link. It is due at its arrival time, which netem computes.
//   - A lane is one of a link's two streams: gossip or direct.
//   - A period is the virtual time between two calls of [Engine.BeginPeriod]. The horizon is the end of the current
//     period.
//   - The event budget is the work after which a shard returns to its caller, even within one instant of virtual time.
//   - A window is an interval no longer than the layout's lookahead, so no frame is due in the window in which it
//     was sent.
package engine
