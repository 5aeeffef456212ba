# The reference workload: 30 days of 128 miners and 20 validators, with an attack on each layer and a partition.
consensus: hybrid
duration: 30d
nodes: 128
pbft:
  error_rate: 1%
adversaries:
  wave: {kind: wave, nodes: 8, hashrate: 30%}
  liars: {kind: flip, nodes: 3, rate: 90%}
faults:
  - {kind: partition, at: 10d, for: 2h, nodes: 32}
expect:
  - safety.violations == 0
  - chain.converged
  - pbft.committed >= chain.height - 6
