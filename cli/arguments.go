package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// These descriptions of positional arguments appear in the error for a wrong argument count.
const (
	scenarioArgumentDescription     = "a scenario file or the name of a bundled example"
	runDirectoryArgumentDescription = "a run directory"
	policyArgumentDescription       = "a policy file or the name of a bundled policy (dqn or supervised)"
)

// requireOneArgument returns a validator that accepts exactly one positional argument. Its error includes description.
func requireOneArgument(description string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s, but received %d; see %[1]s --help", cmd.CommandPath(), description, len(args))
		}
		return nil
	}
}

// requireAtLeastOneArgument returns a validator that rejects an empty list of positional arguments. Its error includes description.
func requireAtLeastOneArgument(description string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s takes %s; see %[1]s --help", cmd.CommandPath(), description)
		}
		return nil
	}
}
