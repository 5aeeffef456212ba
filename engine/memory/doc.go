// Package memory owns the launcher of the memory engine, which runs all nodes in one process and opens no sockets.
// The engine itself is an [engine.Shard] without a transport.
package memory
