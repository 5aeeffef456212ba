# A sinusoidal hashrate has no step changes to detect, and has almost no advantage.
duration: 90d
nodes: 32
mining:
  difficulty: {kind: epoch, window: 144}
adversaries:
  wave:
    kind: wave
    hashrate: 30%
    shape: sine
    amplitude: 80%
expect:
  - adversaries.wave.hash_share < 0.2
  - abs(adversaries.wave.advantage_pct) < 10
