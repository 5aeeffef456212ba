// Package cluster owns the distribution of one run over worker processes. The trace is the same as that of a single process.
//
// Each worker hosts a contiguous range of the nodes, whose libp2p hosts connect directly to those of other workers. The
// orchestrator grants windows of virtual time, relays an [engine.RemoteFrame] for each frame between workers, and merges
// the rows that the workers return. Scheduling and restarting workers on machines is left to Compose, Swarm or Kubernetes.
//
// # Terms
//
// Package engine defines period, window and lookahead.
//
//   - The coordinator is the orchestrator's side of the cluster. It implements [engine.Engine].
//   - A control link is the connection between the coordinator and one worker. It carries gob-encoded messages over TLS.
//   - A worker's index, from 0, determines its name and its nodes.
//   - The membership is a hashicorp/memberlist cluster of the orchestrator and all workers. It provides the workers' IP
//     addresses and detects failed processes.
//   - The secret is shared by all processes of the cluster. The keys of the control links, the membership and the libp2p
//     hosts are derived from it.
//
// # The phases of a run
//
//  1. Each worker connects to the [ControlListener] and sends a joinRequest.
//  2. When every index has a worker, the coordinator sends each one a joinResponse with the scenario.
//  3. Each worker joins the membership, starts its hosts, and responds with their ports.
//  4. The coordinator sends all ports to all workers, which connect their hosts.
//  5. For each period, the coordinator sends requestBeginPeriod, and then requestRunUntil until no event of the period
//     remains.
//  6. requestFinish collects the final rows, and requestShutdown ends the workers.
package cluster
