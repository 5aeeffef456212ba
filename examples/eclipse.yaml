# A miner eclipses three nodes for a day, and sends them dozens of confirmations that no other node receives.
duration: 3d
nodes: 64
mining:
  hashrate: {kind: equal}
adversaries:
  moon: {kind: eclipse, mode: feed, hashrate: 25%, nodes: 2, victims: 3, from: 12h, until: 36h}
expect:
  - adversaries.moon.false_confirmations > 12
  - chain.converged
