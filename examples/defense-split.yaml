# A wave miner splits its hashrate over eight identities, and the defense detects them by their correlated mining.
duration: 30d
mining:
  churn:
    outages: {every: 10d, for: 12h}
adversaries:
  wave: {kind: wave, nodes: 8, hashrate: 30%, amplitude: 90%}
defense:
  controller: static
expect:
  - adversaries.wave.profit_pct < 0
  - defense.f1 > 0.85
