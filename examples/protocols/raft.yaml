# Five Raft nodes under a partition, a one-way partition and two crashes.
consensus: {kind: raft, heartbeat: 100ms}
nodes: 5
duration: 30s
network: {latency: {kind: lognormal, median: 20ms}}
faults:
  - {kind: partition, nodes: n0-n1, at: 4s, for: 5s}
  - {kind: crash, nodes: n2-n3, at: 11s, for: 4s}
  - {kind: partition, nodes: [n1, n4], direction: inbound, at: 17s, for: 5s}
