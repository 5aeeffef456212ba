# A miner with 30% of the hashrate mines in every other epoch, and earns about 25% more per hash.
duration: 30d
mining:
  difficulty: {kind: epoch, window: 144}
adversaries:
  wave:
    kind: wave
    hashrate: 30%
    active: 144 blocks
    idle: 144 blocks
expect:
  - adversaries.wave.advantage_pct > 0
