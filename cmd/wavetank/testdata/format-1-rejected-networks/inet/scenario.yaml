version: 1
name: inet
seed: 1
nodes: 6
duration: 3 blocks
consensus: hybrid
network:
  topology:
    kind: file
    path: inputs/routers.txt
  latency:
    kind: constant
    delay: 100ms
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
pbft:
  validators: n1-n4
  timeout: 1.602s
  confirmations: 1
  invalid_proposals: 0%
  error_rate: 0%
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
trust:
  model: none
  weights:
    alpha: 1
    beta: 1.2
    delta: 0.8
    gamma: 0.5
  reference: majority
  half_life: 600
  every: 10
  learning:
    frozen: false
    learning_rate: 0.001
    discount: 0.99
    batch: 64
    replay: 20000
    update_every: 1
    target_every: 1000
  govern: false
  grace: 100
trace:
  arrivals: false
  messages: false
  observer: n0
