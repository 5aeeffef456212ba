version: 1
name: edge-list
seed: 1
nodes: 4
duration: 6 blocks
consensus: pow
network:
  topology:
    kind: file
    path: inputs/edges.csv
  latency:
    kind: links
    base: 200us
    per_1000km: 7ms
    jitter: 0
    estimate: false
  loss: 0%
  bandwidth: unlimited
mining:
  block_time: 10m
  block_size: 1MB
  hashrate:
    kind: lognormal
    sigma: 1
  difficulty:
    kind: epoch
    window: 144
defense:
  controller: none
  window: 144
  theta: 0.75
  alpha: 5%
  penalty: 50%
  confirmations: 6
  inference: float
  every_node: false
  govern: false
  governance:
    approve_fpr: 5%
    rollback_fpr: 15%
    rollback_delay: 10%
trace:
  arrivals: false
  messages: false
  observer: n0
