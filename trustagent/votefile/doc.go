// Package votefile reads a table of votes from any chain, and converts it to the rounds and votes of a trace.
//
// A row has a round, a validator and a verdict, and the rows may be in any order. The rounds are renumbered from 1 in ascending
// order, so a gap between two round numbers has no meaning. A validator's node is the index of its name in [Table.Names].
// The members of a round are the validators that have a row in it.
package votefile
