// Package dataset owns data sets: [Export] writes one from run and sweep directories, and [Open] reads one.
//
// A data set separates features, which a participant could observe, from labels. features.go classifies every column of every trace
// table, names.go replaces the names of nodes, miners and blocks, and rowSorter removes the order of node indexes from the rows.
//
// Every table lists the runs in ascending order of run_id, so both directions have one run in memory at a time.
package dataset
