# A selfish miner with 40% of the hashrate mines about 48% of the best chain, without winning any tie.
duration: 20000 blocks
nodes: 8
network:
  topology: {kind: full}
  latency: {kind: constant, delay: 100ms}
adversaries:
  pool: {kind: selfish, hashrate: 40%}
expect:
  - adversaries.pool.revenue_share > 0.45 && adversaries.pool.revenue_share < 0.52
