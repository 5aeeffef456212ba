// Package protocol is the interface between a consensus protocol and the emulator. A protocol that is registered with [Register]
// can be a scenario's consensus. It then runs on every engine, under faults and the generic adversaries, and its commits are
// checked for agreement, order, validity and progress.
//
// A protocol has three parts:
//
//   - A [Config] holds its scenario keys.
//   - A [Protocol] holds what the nodes of one process share, describes itself in a [Spec], and decodes messages.
//   - A [Node] is a deterministic state machine. It reads no clock, opens no socket, starts no goroutine, never depends on the
//     order of a map, and draws only from [Env.Random]. It produces all its output through its [Env].
//
// The nodes of a run may be in different processes, so they must not communicate through shared memory.
//
// # Terms
//
//   - A step is one call of a method of a node.
//   - A member is a node that takes part in consensus. Each member has a direct link to every other.
//   - A value is the name of what is committed at one height, such as the hash of a block.
package protocol
