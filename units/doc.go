// Package units owns the quantities that scenario files and flags are written in, and their text formats.
//
//   - [Time] is an instant or a duration of virtual time, and [Span] is a length in time, blocks or rounds.
//   - [Interval] is a range of virtual time, and [Intervals] is a set of them.
//   - [Ratio] is a non-negative factor, and [Share] is a fraction from 0 to 1.
//   - [ByteSize] is an amount of data, and [BitRate] is a bandwidth.
//   - [Node] identifies a node, and [Selection] is a set of nodes or a number of nodes to draw.
//   - [IndexSet] is a compact set of integers, such as the transactions of a block. No scenario key has this type.
//
// Each other type but the intervals parses and formats its own text, and parsing a formatted value returns the same value.
// All but Node do so with the methods Set, String and Type, so that they also serve as command-line flag values.
package units
