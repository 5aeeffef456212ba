package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// newTopLevelCommands returns the subcommands of wavetank. Cobra adds help and completion.
func (a *app) newTopLevelCommands() []*cobra.Command {
	return []*cobra.Command{
		a.newAuditCommand(),
		a.newCheckCommand(),
		a.newDeployCommand(),
		a.newEnvCommand(),
		a.newEvalCommand(),
		a.newExplainCommand(),
		a.newExportCommand(),
		a.newInitCommand(),
		a.newPolicyCommand(),
		a.newRedteamCommand(),
		a.newReportCommand(),
		a.newReproduceCommand(),
		a.newRunCommand(),
		a.newSchemaCommand(),
		a.newScoreCommand(),
		a.newSitesCommand(),
		a.newStressCommand(),
		a.newSweepCommand(),
		a.newTrainCommand(),
		a.newValidateCommand(),
		a.newWorkerCommand(),
	}
}

// newTrainCommand returns the command group train, which has one subcommand per agent.
func (a *app) newTrainCommand() *cobra.Command {
	return newCommandGroup("train", "Train an agent, and write its policy and its learning curves",
		a.newTrainDefenseCommand(),
		a.newTrainTrustCommand(),
	)
}

// newEvalCommand returns the command group eval, which has one subcommand per agent, and one for a user's own model.
func (a *app) newEvalCommand() *cobra.Command {
	return newCommandGroup("eval", "Compare an agent or your predictions with the baselines on held-out seeds",
		a.newEvalDefenseCommand(),
		a.newEvalPredictionsCommand(),
		a.newEvalTrustCommand(),
	)
}

// newCommandGroup returns a command that only contains subcommands. Its help shows the first example of each one.
// A missing or unknown subcommand is bad input.
func newCommandGroup(name, shortDescription string, subcommands ...*cobra.Command) *cobra.Command {
	var subcommandNames, firstExamples []string
	for _, subcommand := range subcommands {
		firstExample, _, _ := strings.Cut(subcommand.Example, "\n")
		firstExamples = append(firstExamples, firstExample)
		subcommandNames = append(subcommandNames, subcommand.Name())
	}
	choices := strings.Join(subcommandNames, ", ")

	group := &cobra.Command{
		Use:     name,
		Short:   shortDescription,
		Example: strings.Join(firstExamples, "\n"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%s has no subcommand %q; choose from %s", cmd.CommandPath(), args[0], choices)
			}
			return fmt.Errorf("%s needs a subcommand: %s; see %[1]s --help", cmd.CommandPath(), choices)
		},
	}
	group.AddCommand(subcommands...)
	return group
}
