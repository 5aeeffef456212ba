// Package options parses and validates the options that several experiments share: overrides, seed ranges and
// selections by name.
//
// An override is a string of the form key.path=value, as passed to --set.
package options
