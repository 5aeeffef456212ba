// Package blockfile reads block lists: the files that explorers and nodes export for a real chain, and the best chain of a run directory.
//
// Package table reduces each file to records. This package interprets them as blocks, and merges the files into one chain. The terms are:
//
//   - field: a value that is read from a record, such as the height or the miner.
//   - column override: the column name that the user gives for a field with --column FIELD=NAME.
//   - bits: a block's target in Bitcoin's compact encoding, from which the difficulty can be computed exactly.
//
// A value with two possible interpretations, such as the date 01/02/2025, is resolved by the other values in its column and file.
// If they do not resolve it, it is rejected with its file and line number.
package blockfile
