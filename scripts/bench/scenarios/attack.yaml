# 30 days of 128 miners, of which 8 run a wave attack.
duration: 30d
adversaries:
  attacker: {kind: wave, nodes: 8, hashrate: 30%}
