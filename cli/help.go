package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/process"
)

// addVersionFlag adds --version to root, which prints its help without the flag. Cobra's built-in flag does not support --json.
func (a *app) addVersionFlag(root *cobra.Command) {
	isVersionRequested := root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*isVersionRequested {
			return cmd.Help()
		}

		version := process.Version()
		return a.printResult(map[string]string{"version": version}, func(w io.Writer) {
			fmt.Fprintln(w, "wavetank version", version)
		})
	}
}

// rejectUnknownHelpTopics makes an unknown argument of the built-in commands help and completion bad input.
// By default, Cobra prints a help text and exits with 0.
func rejectUnknownHelpTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()

	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = validateHelpTopic
		case "completion":
			// Cobra validates the arguments of a command only if it has a run function.
			cmd.RunE = func(*cobra.Command, []string) error { return cmd.Help() }
		}
	}
}

// validateHelpTopic returns an error unless args is the path of a command, such as "train trust".
func validateHelpTopic(helpCommand *cobra.Command, args []string) error {
	topic, remainingArgs, err := helpCommand.Root().Find(args)
	if err != nil {
		return err
	}
	return cobra.NoArgs(topic, remainingArgs)
}
