# Three of 20 validators propose only invalid blocks, so they are excluded from proposing and then removed from the committee.
name: govern
duration: 600 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
pbft:
  error_rate: 5%
adversaries:
  spoilers: {kind: invalid_proposer, nodes: 3}
trust:
  model: ddqn
  govern: true # without it, about 90 rounds fail
expect:
  - safety.violations == 0
  - pbft.rounds - pbft.committed <= 45
