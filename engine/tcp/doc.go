// Package tcp owns the TCP engine: an [engine.Shard] whose [Transport] sends every frame between go-libp2p hosts.
// Blocks travel by GossipSub, and votes and block sync on direct streams. Package p2p owns the hosts.
//
// The transport runs in lock-step with virtual time. A frame that a node or its GossipSub router writes is buffered at the
// sender. It is written to the socket when the shard is about to deliver it or a later frame of the same stream, so
// duplicates are written in batches. Every frame that the emulated network delivers does cross a socket, and a node
// processes only bytes that were read from its socket.
//
// # Terms
//
// Packages engine and p2p define the other terms.
//
//   - The stepping goroutine is the one that runs the shard, and so calls the methods of [engine.Transport].
//   - A pipe is the state of one lane of one link: the sender's buffer and the receiver's position in the stream.
//   - A pull request is a frame count that the receiver of a gossip stream writes to a sender in another process. The
//     sender responds by writing its buffered frames.
//   - The watchdog is a goroutine that fails the run if the stepping goroutine is blocked on one pipe for too long.
//
// # The path of a gossip frame
//
//  1. SendFrame records on the pipe whether the emulated network delivers the frame.
//  2. PublishGossip makes the sender's router write the frame. The router's outbound stream appends it to the pipe's
//     buffer, or discards it if it is not delivered.
//  3. PrepareFrame flushes the buffer to the socket, or sends a pull request.
//  4. ReceiveFrame reads the frame and passes it to the receiver's router, which parses it, hands its payload back, and
//     blocks.
//  5. The node processes the message. PublishGossip then unblocks the router and lets it forward the message, or
//     FinishReceive unblocks it without that.
//
// A direct frame involves no router: SendFrame appends it to the buffer, and ReceiveFrame decodes it.
package tcp
