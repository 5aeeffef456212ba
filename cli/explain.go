package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/orchestrator"
)

func (a *app) newExplainCommand() *cobra.Command {
	var height int64
	cmd := &cobra.Command{
		Use:     "explain RUN --height H",
		Short:   "Print the history of one PBFT height: proposals, verdicts, view changes and certificates",
		Example: "  wavetank explain runs/quickstart-1 --height 12",
		Args:    requireOneArgument(runDirectoryArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("height") {
				return errors.New("explain needs --height, the height to explain, such as --height 12")
			}
			return a.executeExplain(args[0], height)
		},
	}
	cmd.Flags().Int64Var(&height, "height", 0, "the height `H` to explain, starting at 1")
	return cmd
}

func (a *app) executeExplain(runDirectory string, height int64) error {
	history, err := orchestrator.ExplainHeight(runDirectory, height)
	if err != nil {
		return err
	}

	a.warnIfRunModified(runDirectory)
	return a.printResult(history, history.Print)
}
