// Package parallel runs independent jobs on a bounded number of goroutines, and delivers their results in job order.
// The output of an experiment therefore depends on neither the worker count nor goroutine scheduling.
//
// A job is identified by its index, from 0 to jobCount-1. [Stream] passes each result to a callback, and [Collect]
// returns all results in a slice.
package parallel
