# dBFT's liveness lock, as stress shrank it. At height 3, n3 is locked in view 0, n0 and n2 are in view 1, and n1 is dead.
consensus: {kind: dbft, block_time: 1s}
nodes: 4
network: {latency: {kind: lognormal, median: 100ms}}
seed: 766
duration: 3m30s
faults:
  - {kind: partition, at: 1s, for: 3s, nodes: [n0-n2]}
  - {kind: partition, at: 7s, for: 13s, nodes: [n0-n1, n3], direction: inbound}
  - {kind: crash, at: 10s, nodes: [n1]}
