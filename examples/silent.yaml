# Six consecutive validators send no messages, so a height can take up to six timeouts.
duration: 200 rounds
consensus: pbft
nodes: 20
network:
  latency: {kind: lognormal, median: 50ms, sigma: 0.5}
adversaries:
  mutes: {kind: silent, nodes: n0-n5}
expect:
  - safety.violations == 0
  - pbft.timed_out > 0
  - safety.progress == "held"
