# With no attacker, the defense rarely flags a 25% pool or honest miners with hashrate growth and outages.
duration: 30d
mining:
  hashrate: {kind: list, shares: [25%, 10%, 5%]}
  churn:
    outages: {every: 10d, for: 12h}
    growth: 50%
defense:
  controller: static
expect:
  - defense.fpr < 0.1
