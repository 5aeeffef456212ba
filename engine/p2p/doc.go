// Package p2p owns the libp2p hosts of one process: one host for each node, on TCP, Noise and yamux, with a connection
// for each pair of links in the layout. The engines in packages tcp and wallclock are both built on it.
//
// An engine uses it in this order:
//
//  1. [NewHostNetwork] starts the hosts.
//  2. The engine starts a GossipSub router for each node, on a [RouterHost] and with a [DropTracer], and calls
//     [HostNetwork.AcceptDirectStreams].
//  3. When every process of the run is listening, [HostNetwork.DialLinks] opens the connections.
//  4. [HostNetwork.Fail] records an error from any goroutine, and [HostNetwork.Close] stops the hosts.
//
// # Terms
//
//   - A local node is one whose host is in this process.
//   - A router is the GossipSub instance of one node.
//   - A gossip stream is the libp2p stream on which a router writes to one neighbor. It carries the gossip lane of one link.
//   - A direct stream is a libp2p stream of [DirectProtocol]. It carries the direct lanes of both links between two nodes.
//   - A frame, on a stream, is a varint length prefix followed by a body of that length.
//   - An observer is a libp2p peer that is not a node of the run.
package p2p
