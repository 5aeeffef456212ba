package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/redteam"
	"github.com/wavetank/wavetank/trace"
)

// defaultMinDuty is the default of redteam --min-duty.
const defaultMinDuty = 0.25

// redteamFlags are the flags of wavetank redteam.
type redteamFlags struct {
	scenario        scenarioFlags
	search          redteam.Search
	outputDirectory string
}

func (a *app) newRedteamCommand() *cobra.Command {
	flags := redteamFlags{search: redteam.Search{MinDuty: defaultMinDuty}}
	cmd := &cobra.Command{
		Use:   "redteam SCENARIO",
		Short: "Search for the most profitable wave or hopper attack on a difficulty rule and a defense",
		Long: `Replaces a scenario's mining adversary with many candidates that differ in shape, timing, amplitude,
threshold and number of identities. It measures the best one on held-out seeds, and writes it as a scenario.`,
		Example: `  wavetank redteam wave --set mining.difficulty.kind=lwma --out worst
  wavetank run worst/scenario.yaml --engine memory`,
		Args: requireOneArgument(scenarioArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeRedteam(cmd.Context(), args[0], &flags) },
	}

	flags.scenario.addFlags(cmd)
	flagSet := cmd.Flags()
	flagSet.StringVar(&flags.search.Attacker, "attacker", "",
		"replace the mining adversary with this `name` (default: the only one, or a new one)")
	flagSet.Var(&flags.search.Hashrate, "hashrate",
		"the attacker's share of the hashrate; 0% keeps the replaced adversary's share, or assigns 30% to a new one")
	flagSet.Var(&flags.search.MinDuty, "min-duty", "the minimum share of its hashes that an attacker must spend")
	flagSet.IntVar(&flags.search.RoundCount, "rounds", 3, "search for `N` rounds, of 170 runs each")
	flagSet.IntVar(&flags.search.SeedCount, "seeds", 100, "measure the best attack on `N` held-out seeds")
	flagSet.StringVar(&flags.outputDirectory, "out", "",
		"the `directory` for the best attack's scenario, which must be empty or not exist (default: a new directory in runs/)")
	addJobsFlag(cmd, &flags.search.Pool)
	return cmd
}

func (a *app) executeRedteam(ctx context.Context, scenarioName string, flags *redteamFlags) error {
	source, err := openScenarioSource(ctx, scenarioName)
	if err != nil {
		return err
	}
	search := flags.search
	search.Source = source
	search.Overrides = flags.scenario.listOverrides()
	if err := search.Validate(); err != nil {
		return err
	}

	outputDirectory, err := chooseOutputDirectory(flags.outputDirectory, "redteam")
	if err != nil {
		return err
	}

	bar := a.startPoolProgressBar(ctx, "searching", &search.Pool)
	result, err := search.RunAndSave(ctx, outputDirectory)
	bar.close()
	if err != nil {
		return err
	}

	scenarioPath := filepath.Join(outputDirectory, trace.ScenarioFile)
	return a.printResult(result, func(w io.Writer) { writeRedteamSummary(w, result, search.SeedCount, scenarioPath) })
}

// writeRedteamSummary writes the best attack, its metrics on seedCount held-out seeds, and the path of its scenario.
func writeRedteamSummary(w io.Writer, result *redteam.Result, seedCount int, scenarioPath string) {
	verdict := "is not shown to be profitable"
	if result.IsProfitable {
		verdict = "is profitable"
	}
	fmt.Fprintf(w, "The best of %d attacks, after %d runs, %s:\n", result.AttackCount, result.RunCount, verdict)
	fmt.Fprintf(w, "  %s\n\n", result.Attack)

	fmt.Fprintf(w, "On %d held-out seeds from %d, during the attack, with 95%% intervals:\n", seedCount, result.FirstSeed)
	fmt.Fprintf(w, "  profit %%        %s\n", result.ProfitPercent)
	fmt.Fprintf(w, "  advantage %%     %s\n", result.AdvantagePercent)
	fmt.Fprintf(w, "  revenue rate %%  %s\n", result.RevenueRatePercent)
	fmt.Fprintf(w, "  duty            %s\n\n", result.Duty)

	fmt.Fprintln(w, "It is saved as", scenarioPath)
}
