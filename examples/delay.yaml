# Six validators delay every message to just below the timeout, which slows the committee and never causes a view change.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  laggards: {kind: delay, nodes: 6}
expect:
  - safety.violations == 0
  - pbft.view_changes == 0
  - chain.mean_interval_s > 0.4
