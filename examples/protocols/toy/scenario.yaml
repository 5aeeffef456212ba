consensus: paxos
nodes: 3
duration: 10s
network: {latency: {kind: lognormal, median: 20ms}}
