# 30 days of Bitcoin: compact blocks propagate among unequal nodes on a world map, with hashrate growth and miner outages.
duration: 30d
network:
  latency: {kind: links, map: world, jitter: 0.3}
  # The uplinks, missing_transactions and validation_time are not measurements. They are chosen to resemble the real network,
  # in which a block reaches half of the nodes in about 1.1 s and 90% in about 3.5 s.
  uplink: [{rate: 800kbit, share: 20%}, {rate: 10Mbit, share: 40%}, {rate: 100Mbit}]
mining:
  block_size: 1.5MB
  relay: compact
  missing_transactions: 0.1%
  validation_time: 130ms
  difficulty: {kind: bitcoin}
  churn:
    growth: 4%
    outages: {every: 60d, for: 6h}
expect:
  - chain.converged
  - chain.stale_rate < 0.006
  - chain.mean_interval_s > 570 && chain.mean_interval_s < 620
