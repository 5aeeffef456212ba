# A rule that reacts too sharply hands easy blocks to a miner that waits for them.
duration: 30d
nodes: 16
mining:
  difficulty: {kind: wtema, smoothing: 4}
adversaries:
  patient: {kind: opener, hashrate: 30%, drop: 10%}
expect:
  - adversaries.patient.advantage_pct > 10
