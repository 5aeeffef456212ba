# The initial thresholds miss a split attacker, so the controller proposes new parameters, and miners vote on them in their blocks.
duration: 35d
nodes: 64
adversaries:
  wave: {kind: wave, hashrate: 30%, amplitude: 90%, nodes: 12}
defense:
  controller: pid
  gain: 3
  target_fpr: 5%
  theta: 0.9
  alpha: 1%
  govern: true
expect:
  - defense.governance.activated >= 1
  - defense.violations == 0
  - adversaries.wave.profit_pct < -30
