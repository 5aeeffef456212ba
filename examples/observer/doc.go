// Command observer is a go-libp2p client with default options that connects to a run on the wall clock and prints its blocks.
//
//	wavetank run quickstart --clock wall --set mining.block_time=20s
//	go run ./examples/observer ADDRESS
//
// The run prints ADDRESS when it starts. Only the topic name and the message encoding are specific to wavetank.
package main
