# A wave miner uses a new identity for every block, so that no identity has a history that a detector can score.
duration: 60d
nodes: 32
adversaries:
  wave: {kind: wave, hashrate: 30%, active: 144 blocks, idle: 144 blocks, identities: fresh}
expect:
  - adversaries.wave.advantage_pct > 10
