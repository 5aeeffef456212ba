# If Ethereum Classic accepted timestamps two minutes in the future, a 20% miner could shorten the block interval.
# Its real future_limit is 15s.
duration: 2d
nodes: 8
network:
  latency: {kind: links, map: world}
mining:
  block_time: 13s
  future_limit: 2m
  difficulty: {kind: etc}
adversaries:
  liar: {kind: timestamp, mode: future, hashrate: 20%}
expect:
  - chain.mean_interval_s < 12.3
