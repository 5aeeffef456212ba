# Six validators propose invalid blocks, and each is rejected without waiting for a timeout.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  spoilers: {kind: invalid_proposer, nodes: 6}
expect:
  - safety.violations == 0
  - pbft.rejected > 0
  - pbft.wrong_accepts == 0 && pbft.timed_out == 0
