# Six validators each run two replicas under one key, one for each half of the committee.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  twins: {kind: twins, nodes: 6}
expect:
  - safety.violations == 0
  - pbft.equivocations > 0
