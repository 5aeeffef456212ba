package cli

import (
	"fmt"

	"github.com/wavetank/wavetank/analysis"
)

// exitCode is an error that only sets the exit code. A command returns one after it has printed the cause itself.
type exitCode int

const (
	// exitFailed means that an expectation, a safety check or the verification of a policy failed.
	exitFailed exitCode = 1
	// exitBadInput means that an argument, a flag or an input file was rejected.
	exitBadInput exitCode = 2
	// exitInvalid means that there is no valid result: a run is invalid or incomplete, the command was interrupted, or the disk is full.
	exitInvalid exitCode = 3
)

// Error implements the error interface.
func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// convertStatusToExitCode returns the [exitCode] for the status of a run, or nil if the run passed.
func convertStatusToExitCode(status analysis.Status) error {
	switch status {
	case analysis.StatusPassed:
		return nil
	case analysis.StatusFailed:
		return exitFailed
	default:
		return exitInvalid
	}
}
