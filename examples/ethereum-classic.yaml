# Ethereum Classic's 13-second blocks on a world map: propagation delays below one second make many of them stale.
duration: 12h
nodes: 64
network:
  latency: {kind: links, map: world, jitter: 0.3}
  bandwidth: 10Mbit
mining:
  block_time: 13s
  block_size: 50kB
  future_limit: 15s
  difficulty: {kind: etc}
expect:
  - chain.mean_interval_s > 12.3 && chain.mean_interval_s < 13.7
  - chain.stale_rate > 0.005
