# An honest committee on a local network, as in JABS's PBFT scenario.
consensus: pbft
nodes: 20
duration: 600 blocks
network:
  latency: {kind: lognormal, median: 20ms, sigma: 0.25}
  bandwidth: 100Mbit
