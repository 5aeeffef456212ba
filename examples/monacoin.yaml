# Monacoin's Dark Gravity Wave has a target of 90 seconds and a mean of about 94, because it measures one interval too few.
duration: 10d
nodes: 32
network:
  latency: {kind: links, map: world, sites: [Tokyo, Tokyo, Tokyo, Seoul, Hong Kong, Singapore, San Jose, Frankfurt]}
mining:
  block_time: 90s
  future_limit: 2h
  difficulty: {kind: dgw}
expect:
  - chain.mean_interval_s > 93 && chain.mean_interval_s < 96
