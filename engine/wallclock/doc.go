// Package wallclock owns the engine that runs libp2p hosts in real time, under unmodified GossipSub with signed messages,
// a mesh and a heartbeat. Each frame is delayed in real time before it is written to its socket. Runs are not
// reproducible, and all nodes are in one process.
//
// # Terms
//
// Packages engine and p2p define the other terms.
//
//   - The speed is the amount of virtual time that passes per unit of wall-clock time.
//   - The stepping goroutine is the one that starts the engine and calls its methods. It executes every step of every node.
//   - A task is a function that the stepping goroutine executes. Other goroutines post tasks to it, and it schedules tasks
//     for itself at virtual times.
//   - The warm-up is the phase before virtual time starts, in which the hosts connect and the routers form their mesh.
//   - The lateness of a frame or a tick is the virtual time from its due time until it is processed. Too much lateness
//     makes the run invalid.
package wallclock
