# A wave that switches off only half of its hashrate has an advantage of a few percent, and is much harder to detect.
duration: 360d
nodes: 8
mining:
  difficulty: {kind: epoch, window: 144}
adversaries:
  wave:
    kind: wave
    hashrate: 30%
    active: 144 blocks
    idle: 144 blocks
    amplitude: 50%
expect:
  - adversaries.wave.advantage_pct > 0 && adversaries.wave.advantage_pct < 8
