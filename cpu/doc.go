// Package cpu owns the scenario key cpu: the modeled time that a member of a committee needs for each operation. A model replaces
// measurements so that traces are deterministic. The engines charge that time, and make a node's messages wait for it.
package cpu
