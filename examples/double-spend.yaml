# With 30% of the hashrate, an attacker can reverse one payment in five after five confirmations.
duration: 30000 blocks
nodes: 8
network:
  latency: {kind: constant, delay: 100ms}
mining:
  difficulty: {kind: fixed}
adversaries:
  thief: {kind: double_spend, hashrate: 30%, confirmations: 5}
expect:
  - adversaries.thief.success_rate > 0.14 && adversaries.thief.success_rate < 0.26
  - chain.max_reorg >= 5
