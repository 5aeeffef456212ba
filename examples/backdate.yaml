# A 20% miner that backdates its blocks raises the difficulty, because LWMA caps long solve times but not negative ones.
# With cap: none, the negative and the long solve times cancel, and the block interval stays on target.
duration: 30d
nodes: 32
mining:
  difficulty: {kind: lwma, cap: 6}
adversaries:
  liar: {kind: timestamp, mode: backdate, hashrate: 20%}
expect:
  - chain.mean_interval_s > 700
