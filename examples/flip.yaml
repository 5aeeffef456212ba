# Six of 20 validators invert their votes in the same rounds, so one honest error is enough to reject a valid block.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
pbft:
  error_rate: 2%
adversaries:
  liars: {kind: flip, nodes: 6, rate: 50%, collude: true}
expect:
  - safety.violations == 0
  - pbft.rejected > 0
