# With 20% message loss, node crashes and a one-day partition, the honest nodes still converge.
duration: 5d
network:
  loss: 20%
faults:
  - {kind: partition, at: 1d, for: 1d, nodes: n0-n47}
  - {kind: crash, at: 12h, for: 2d, nodes: 16}
  - {kind: latency, at: 3d, for: 6h, factor: 10}
  - {kind: clock_skew, at: 3d, for: 1d, nodes: 8, offset: -3h}
expect:
  - chain.converged
  - chain.max_reorg > 12
