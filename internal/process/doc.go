// Package process reports the version and build ID of the running program, its resource usage and its resource limits.
// It also configures the garbage collector, and how the program ends after a panic or an interruption.
package process
