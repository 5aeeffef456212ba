# Three of ten validators, which each seed draws anew, sometimes invert their verdicts. Honest validators make errors too.
name: classifier
duration: 100 rounds
consensus: pbft
nodes: 10
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
pbft:
  invalid_proposals: 10%
  error_rate: 8%
adversaries:
  liars: {kind: flip, nodes: 3, rate: 10%}
