# Six validators forge certificates, which are counted and dropped.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  forgers: {kind: forge, nodes: 6}
expect:
  - safety.violations == 0
  - network.refused > 0
  - pbft.view_changes == 0
