# Eight equivocating validators of 20 exceed PBFT's fault bound and fork the chain at height 5, so this run exits 1.
duration: 10 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  janus: {kind: equivocate, nodes: n4-n11}
expect:
  - pbft.bound_exceeded
