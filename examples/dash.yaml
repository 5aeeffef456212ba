# Dash has a target block interval of 150 seconds and a mean of 157.5, in the emulator as on the real chain.
duration: 20d
nodes: 32
network:
  latency: {kind: links, map: world}
mining:
  block_time: 150s
  future_limit: 2h
  difficulty: {kind: dgw}
expect:
  - chain.mean_interval_s > 155.9 && chain.mean_interval_s < 159.1
