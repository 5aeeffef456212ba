# Four validators invert their votes only in the rounds where that, together with honest errors, rejects the block.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
pbft:
  error_rate: 10%
adversaries:
  tippers: {kind: flip, nodes: 4, rate: 100%, tipping: true}
expect:
  - safety.violations == 0
  - pbft.rejected > 20
