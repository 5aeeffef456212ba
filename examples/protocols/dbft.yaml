# Four dBFT validators under a partition and a crash.
consensus: {kind: dbft, block_time: 1s}
nodes: 4
duration: 1m
network: {latency: {kind: lognormal, median: 100ms}}
faults:
  - {kind: partition, nodes: n0, at: 5s, for: 10s}
  - {kind: crash, nodes: n2, at: 25s, for: 10s}
