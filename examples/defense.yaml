# The static defense withholds half the rewards of a 30% wave miner that adapts when it is flagged, while honest miners have outages.
duration: 30d
mining:
  churn:
    outages: {every: 10d, for: 12h}
adversaries:
  wave: {kind: wave, hashrate: 30%, amplitude: 90%, adaptive: true}
defense:
  controller: static
expect:
  - adversaries.wave.profit_pct < -30
  - defense.fpr < 0.019
