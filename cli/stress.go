package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/stress"
	"github.com/wavetank/wavetank/trace"
)

// randomFaultyCount is the value of stress.Search.FaultyCount with which each schedule draws its own number of faulty validators.
const randomFaultyCount = -1

// stressFlags are the flags of wavetank stress.
type stressFlags struct {
	search stress.Search
	// scenario has only the values of --set, because --seed selects schedules.
	scenario scenarioFlags
	// committeeList is the unparsed value of --committees.
	committeeList string
	outputPath    string
}

func (a *app) newStressCommand() *cobra.Command {
	var flags stressFlags
	cmd := &cobra.Command{
		Use:   "stress [SCENARIO]",
		Short: "Search random fault schedules for one that makes a protocol fork, stall or panic",
		Long: `Searches random fault schedules for one that makes a protocol fork, stall or panic.

Each schedule adds partitions, crashes, loss, latency and clock skew to SCENARIO, then restores the network and
requires progress. Members may also crash permanently, within the protocol's tolerance. Without SCENARIO, the
schedules test PBFT, and also draw the network and the faulty validators of each of --committees.

The first failure is shrunk and printed as a scenario file that replays it. The exit code is then that of the replay:
1 for a violation or for progress that stays unknown, and 3 for an invalid run.`,
		Example: `  wavetank stress my.yaml --schedules 10000 --out failure.yaml
  wavetank stress --committees pbft-4 --faulty 2 > failure.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.selectTarget(cmd, args); err != nil {
				return err
			}
			return a.executeStress(cmd.Context(), &flags)
		},
	}

	flags.scenario.addOverrideFlag(cmd)
	flagSet := cmd.Flags()
	flagSet.IntVar(&flags.search.ScheduleCount, "schedules", 1000, "run `N` schedules")
	flagSet.Int64Var(&flags.search.FirstSeed, "seed", 1, "the seed `N` of the first schedule; the others use consecutive seeds")
	flagSet.StringVar(&flags.outputPath, "out", "", "also write the scenario of a failure to this `file`, which must not exist")
	flagSet.StringVar(&flags.committeeList, "committees", stress.DefaultCommittees,
		"the `list` of consensus-size pairs that the schedules use in round-robin order; the prefix govern- enables trust.govern")
	flagSet.IntVar(&flags.search.FaultyCount, "faulty", 0, "make exactly `N` validators faulty, even more than f (default: up to f)")
	addJobsFlag(cmd, &flags.search.Pool)
	return cmd
}

// selectTarget sets either the scenario or the committees of f.search, and rejects the flags that apply only to the other.
func (f *stressFlags) selectTarget(cmd *cobra.Command, args []string) (err error) {
	flagSet := cmd.Flags()
	if len(args) == 1 {
		if flagSet.Changed("committees") || flagSet.Changed("faulty") {
			return errors.New("--committees and --faulty apply only without a scenario; set the scenario's nodes and adversaries instead")
		}
		f.search.Scenario, err = f.scenario.loadScenario(cmd.Context(), args[0])
		return err
	}

	switch {
	case flagSet.Changed("set"):
		return errors.New("--set overrides a key of a scenario; name one, as in wavetank stress my.yaml --set nodes=7")
	case !flagSet.Changed("faulty"):
		f.search.FaultyCount = randomFaultyCount
	case f.search.FaultyCount < 0:
		return fmt.Errorf("--faulty %d: choose 0 or more", f.search.FaultyCount)
	}
	f.search.Committees, err = stress.ParseCommittees(f.committeeList)
	if err != nil {
		return fmt.Errorf("--committees: %w", err)
	}
	return nil
}

// checkOutputPath rejects an --out that could not be created, before the search spends its time.
func (f *stressFlags) checkOutputPath() error {
	if f.outputPath == "" {
		return nil
	}
	if err := trace.WriteNewFile(f.outputPath, nil, 0o666); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return os.Remove(f.outputPath)
}

func (a *app) executeStress(ctx context.Context, flags *stressFlags) error {
	if err := flags.checkOutputPath(); err != nil {
		return err
	}

	search := &flags.search
	bar := a.startPoolProgressBar(ctx, "schedules", &search.Pool)
	search.OnShrinkProgress = func(faultCount int) {
		bar.update(1, func() string { return fmt.Sprintf("shrinking a failure with %d faults", faultCount) })
		zerolog.Ctx(ctx).Info().Int("faults", faultCount).Msg("shrinking")
	}
	result, err := search.Run(ctx)
	bar.close()
	if err != nil {
		return err
	}

	if result.Failure == nil {
		return a.printResult(result, func(w io.Writer) { writeStressTotals(w, result) })
	}
	scenarioText := formatStressFailure(result)
	if err := a.printResult(result, func(w io.Writer) { fmt.Fprint(w, scenarioText) }); err != nil {
		return err
	}
	if flags.outputPath != "" {
		if err := trace.WriteNewFile(flags.outputPath, []byte(scenarioText), 0o666); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	return convertStatusToExitCode(result.Failure.Status)
}

// describeStressFailure returns one line on how a search failed.
func describeStressFailure(result *stress.Result) string {
	failure := result.Failure
	verdict := "failed"
	if failure.Status == analysis.StatusInvalid {
		verdict = "gave an invalid run"
	}

	description := fmt.Sprintf("The schedule of seed %d %s", failure.Seed, verdict)
	if failure.AddedFaultCount == 0 {
		description = fmt.Sprintf("With no added fault, the scenario %s under seed %d", verdict, failure.Seed)
	}
	if failure.FaultCount < failure.OriginalFaultCount {
		description += fmt.Sprintf(", and was shrunk from %d faults to %d", failure.OriginalFaultCount, failure.FaultCount)
	}
	return fmt.Sprintf("%s. Schedules that passed: %d; with unknown progress: %d.", description, result.PassedCount, result.UnknownCount)
}

// formatStressFailure returns a scenario file that replays the failure of result. The reasons for the failure are YAML comments.
func formatStressFailure(result *stress.Result) string {
	var text strings.Builder
	fmt.Fprintln(&text, "#", describeStressFailure(result))
	for _, reason := range result.Failure.Reasons {
		fmt.Fprintln(&text, "#", sanitizeText(reason))
	}
	for _, note := range result.Failure.Notes {
		fmt.Fprintln(&text, "# note:", sanitizeText(note))
	}
	fmt.Fprintln(&text, "# Save this text and replay it with wavetank run.")
	return text.String() + result.Failure.Scenario
}

// writeStressTotals writes the counts of a search in which every schedule passed.
func writeStressTotals(w io.Writer, result *stress.Result) {
	if len(result.Committees) > 0 {
		writeCommitteeTotals(w, result.Committees)
	} else {
		fmt.Fprintf(w, "%d heights were committed\n", result.HeightCount)
	}
	fmt.Fprintf(w, "%d schedules: no violation, and every one recovered\n", result.PassedCount)
}

// writeCommitteeTotals writes a table of event counts, with one row per committee.
func writeCommitteeTotals(w io.Writer, committees []stress.CommitteeCounts) {
	columns := newRightAlignedColumnWriter(w)
	fmt.Fprintln(columns, "committee\tschedules\theights\tview changes\tequivocations\trejected messages\tcommittee changes\t")
	for _, totals := range committees {
		fmt.Fprintf(columns, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t\n", totals.Committee, totals.ScheduleCount, totals.HeightCount,
			totals.ViewChangeCount, totals.EquivocationCount, totals.RejectedMessageCount, totals.CommitteeChangeCount)
	}
	columns.Flush()
}
