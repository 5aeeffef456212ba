# The trained agent adjusts the defense's thresholds against a wave miner that adapts when it is flagged.
duration: 30d
mining:
  churn:
    outages: {every: 10d, for: 12h}
adversaries:
  wave: {kind: wave, hashrate: 30%, amplitude: 90%, adaptive: true}
defense:
  controller: dqn
expect:
  - adversaries.wave.profit_pct < -30
  - defense.violations == 0
