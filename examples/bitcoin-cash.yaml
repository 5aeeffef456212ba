# Under ASERT, the miners that caused bursts of blocks in 2017 leave the block interval stable.
# Compare bitcoin-cash-2017.
duration: 90d
nodes: 12
mining:
  difficulty: {kind: asert}
adversaries:
  # 98% of the hashrate can leave. Each group has its own threshold, set by the profitability of the other chain.
  eager: {kind: hopper, hashrate: 12%, threshold: 30%, memory: 1000000}
  middling: {kind: hopper, hashrate: 16%, threshold: 28%, memory: 1000000}
  picky: {kind: hopper, hashrate: 70%, threshold: 25%, memory: 1000000}
expect:
  - chain.dispersion < 2
