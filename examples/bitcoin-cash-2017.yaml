# Under the emergency difficulty adjustment of 2017, miners that switch between chains cause bursts of blocks.
# Compare bitcoin-cash, which has the same miners under ASERT, the current rule.
duration: 90d
nodes: 12
mining:
  difficulty: {kind: eda}
adversaries:
  # 98% of the hashrate can leave. Each group has its own threshold, set by the profitability of the other chain.
  eager: {kind: hopper, hashrate: 12%, threshold: 30%, memory: 1000000}
  middling: {kind: hopper, hashrate: 16%, threshold: 28%, memory: 1000000}
  picky: {kind: hopper, hashrate: 70%, threshold: 25%, memory: 1000000}
expect:
  - chain.dispersion > 5
