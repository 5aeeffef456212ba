// Package netem owns the emulated network: links and their delays, scheduled faults, and the
// queue that orders events in virtual time.
//
// The delivery outcome of a frame (its due time, or that it is dropped) is computed when the frame
// is sent, from the state of the sender's link and the fault schedule. Every engine, and every
// worker of a cluster, therefore computes the same outcome without communication.
//
// # Terms
//
//   - A link is a one-way connection between two nodes. Gossip links follow the edges of the
//     topology. Validator links connect the pairs of validators that have no such edge.
//   - A frame is one message on one link. Its due time is the virtual time at which it arrives.
//   - A frame's propagation delay is the base delay of its link multiplied by a random delay factor.
//     A [Latency] model supplies both.
//   - A burst is a sequence of frames that one link sends at one time. They share one delay factor.
//   - A site is a location in a map or a delay matrix. Several nodes may be assigned to one site.
//   - The lookahead is a lower bound on the delay of every frame. See [Layout.ComputeLookahead].
//
// [Layout] is the immutable part of a network, [Traffic] is the per-link state that changes as
// frames are sent, and [Queue] is the event scheduler.
package netem
