# Six validators send a different block and a different verdict to each half of the committee, which produces equivocation proofs.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  janus: {kind: equivocate, nodes: 6}
expect:
  - safety.violations == 0
  - pbft.equivocations > 0
