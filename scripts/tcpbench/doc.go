// Command tcpbench measures the CPU time per block of the TCP engine, and compares it with a baseline measured in the same invocation.
//
//	go build ./cmd/wavetank && go run ./scripts/tcpbench
//
// The baseline is the CPU time per message of GossipSub with default options, on the graph of the proof-of-work scenario.
// Each wavetank run is measured as a whole process that writes its trace.
package main
