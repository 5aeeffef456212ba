# Every node runs the defense agent in fixed point on its own chain, and all decisions must agree despite a partition.
duration: 14d
nodes: 32
adversaries:
  wave: {kind: wave, hashrate: 30%, amplitude: 90%}
faults:
  - {kind: partition, nodes: 10, at: 6d, for: 12h}
defense:
  controller: dqn
  inference: fixed
  every_node: true
expect:
  - defense.deployment.agreed
  - defense.deployment.nodes == 32
  - defense.deployment.float_agreement >= 0.99
