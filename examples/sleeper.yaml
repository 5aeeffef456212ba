# Three validators alternate between honest votes for 100 heights and inverted votes for 50.
duration: 300 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
pbft:
  error_rate: 10%
adversaries:
  sleepers: {kind: flip, nodes: 3, rate: 100%, idle: 100 rounds, active: 50 rounds}
expect:
  - safety.violations == 0
