version: 1
name: node-delay
seed: 1
nodes: 4
duration: 3 rounds
consensus: pbft
network:
  latency:
    kind: links
    path: inputs/hosts.gml
    base: 200us
    per_1000km: 7ms
    jitter: 0
    estimate: false
  loss: 0%
  bandwidth: unlimited
pbft:
  validators: n0-n3
  timeout: 201ms
  invalid_proposals: 0%
  error_rate: 0%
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
  messages: false
