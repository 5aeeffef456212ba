version: 1
name: format-1
seed: 1
nodes: 5
duration: 180 blocks
consensus: hybrid
network:
  topology:
    kind: regular
    degree: 4
  latency:
    kind: lognormal
    median: 2s
    sigma: 0.53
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
    window: 24
pbft:
  validators: n0-n3
  timeout: 1m14.628s
  confirmations: 1
  invalid_proposals: 0%
  error_rate: 0%
adversaries:
  liar:
    kind: flip
    nodes: n3
    rate: 90%
    collude: false
    tipping: false
  wave:
    kind: wave
    nodes: n4
    hashrate: 45%
    identities: fixed
    shape: square
    active: 24 blocks
    idle: 24 blocks
    amplitude: 100%
    adaptive: false
faults:
  - kind: partition
    at: 2h
    for: 1h
    nodes: n1
defense:
  controller: static
  window: 24
  theta: 0.75
  alpha: 5%
  cooldown: 4 blocks
  vesting: 144 blocks
  penalty: 50%
  confirmations: 6
  known_honest: n1
  inference: float
  every_node: false
  govern: false
  governance:
    approve_fpr: 5%
    rollback_fpr: 15%
    rollback_delay: 10%
trust:
  model: formula
  weights:
    alpha: 1
    beta: 1.2
    delta: 0.8
    gamma: 0.5
  reference: majority
  half_life: 600
  every: 30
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
