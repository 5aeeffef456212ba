# A low-amplitude ten-day wave with a large hashrate drop every five days, in order to destabilize a detector's baseline.
duration: 60d
nodes: 32
mining:
  difficulty: {kind: epoch, window: 144}
adversaries:
  wave:
    kind: wave
    hashrate: 30%
    shape: rotating
expect:
  - adversaries.wave.hash_share > 0.25 && adversaries.wave.hash_share < 0.27
