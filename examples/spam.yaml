# Six validators flood the committee with view change requests, but a view change needs seven.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  spammers: {kind: spam, nodes: 6}
expect:
  - safety.violations == 0
  - pbft.view_changes == 0
