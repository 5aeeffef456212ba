// Package examples owns the scenarios that are embedded in the binary. Each is a YAML file in this directory whose first line
// is a comment that describes it. `wavetank init` lists and prints them, and a command accepts an example's name in place of a path.
//
// The subdirectories are separate programs: extend adds adversaries and a difficulty rule to wavetank, and observer subscribes
// to the blocks of a run on the wall clock.
package examples
