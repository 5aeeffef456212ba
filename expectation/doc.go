// Package expectation compiles the conditions under a scenario's expect key, and evaluates them on a run's summary.
//
// An expression is in the language of expr-lang/expr, and sees the summary as it is stored in summary.json. It is checked against
// the summary's types before the run, because expr itself evaluates a misspelled field to null, and a comparison with that can be true.
package expectation
