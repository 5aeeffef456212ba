// Command wavetank emulates blockchain networks under attack.
//
// Package cli implements every subcommand. This directory owns the entry point and the end-to-end tests, which run the
// built binary. Run `wavetank --help` for the list of subcommands.
package main
