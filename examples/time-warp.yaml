# A 60% majority backdates its timestamps, and Bitcoin's difficulty falls by a factor of four in each epoch.
duration: 10000 blocks
nodes: 8
mining:
  difficulty: {kind: bitcoin}
adversaries:
  majority: {kind: timestamp, mode: warp, hashrate: 60%}
expect:
  - chain.mean_interval_s < 450
  - adversaries.majority.revenue_share > 0.95
