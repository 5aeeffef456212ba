# A wave with randomized timing drifts out of phase with the difficulty epochs, and loses much of its advantage.
duration: 90d
nodes: 32
mining:
  difficulty: {kind: epoch, window: 144}
adversaries:
  wave:
    kind: wave
    hashrate: 30%
    shape: jitter
    active: 144 blocks
    idle: 288 blocks
    amplitude: 90%
expect:
  - adversaries.wave.hash_share < 0.16
  - adversaries.wave.advantage_pct < 20
