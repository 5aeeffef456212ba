// Package trace owns the files of a run directory: the row types, the [Writer] and its digest, the reader ([ForEachRow]),
// and the [Manifest] with its checksums.
//
// Terms:
//
//   - A table is a JSONL file, and a row is one line of it. Some row types are only passed between the nodes and the orchestrator,
//     and are never stored: see [TableUnstored].
//   - The trace is the set of tables in the trace/ subdirectory of a run directory. Its digest is one SHA-256 over all of them.
//   - The labels are the ground truth, such as which nodes are adversaries. They are stored outside the trace.
//   - An [Agent] reads the trace and never the labels.
//   - The observer is the node whose best chain the tips table records and the defense evaluates.
//
// Rows are flat, and every key is present in every row. Times are integer microseconds of virtual time, integers are below 2^53,
// and IDs start with a letter. No value in a row depends on the engine, the host or the wall clock.
package trace
