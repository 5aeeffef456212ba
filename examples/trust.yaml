# Three of 20 validators collude in 10% of the rounds, and honest validators make errors at the same rate.
name: trust
duration: 600 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
pbft:
  invalid_proposals: 10%
  error_rate: 10%
adversaries:
  colluders: {kind: flip, nodes: 3, rate: 10%, collude: true}
trust:
  model: ddqn # models that count errors cannot detect them: compare reputation or formula
expect:
  - safety.violations == 0
  - trust.auc >= 0.95
