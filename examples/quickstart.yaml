# 128 peers mine for three days under a wave attack, while 20 validators, three of them Byzantine, finalize their blocks.
duration: 3d
consensus: hybrid
nodes: 128
pbft:
  error_rate: 1%
adversaries:
  wave:
    kind: wave
    nodes: 8
    hashrate: 30%
    active: 144 blocks
    idle: 144 blocks
  liars:
    kind: flip
    nodes: 3
    rate: 90%
faults:
  - {kind: partition, at: 1d, for: 2h, nodes: n64-n95}
expect:
  - safety.violations == 0
  - chain.converged
  - pbft.committed >= chain.height - 6
