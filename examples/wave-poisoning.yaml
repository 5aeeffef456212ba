# A profitable wave adds bursts of noise every three days, in order to widen a detector's baseline.
duration: 90d
nodes: 32
mining:
  difficulty: {kind: epoch, window: 144}
adversaries:
  wave:
    kind: wave
    hashrate: 30%
    shape: poisoning
    active: 144 blocks
    idle: 144 blocks
expect:
  - adversaries.wave.advantage_pct > 10
