# A miner that mines only while the difficulty is low profits under a sliding window, where a wave on a fixed schedule loses.
duration: 90d
nodes: 32
mining:
  difficulty: {kind: dgw}
adversaries:
  hopper: {kind: hopper, hashrate: 30%, amplitude: 90%}
expect:
  - adversaries.hopper.advantage_pct > 3
