package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/experiment/sweep"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/scenario"
)

// sweepFlags are the flags of wavetank sweep.
type sweepFlags struct {
	scenario        scenarioFlags
	grid            sweepGridFlags
	view            sweepViewFlags
	pool            parallel.Pool
	engineName      string
	outputDirectory string
	// shard is the unparsed value of --shard, such as "0/8".
	shard        string
	keepPolicy   string
	resume       bool
	writeReports bool
}

// sweepGridFlags define the runs of a sweep: every combination of the values of the axes, on each seed.
type sweepGridFlags struct {
	// axes and samples are the unparsed values of --vary and --sample.
	axes, samples []string
	seedCount     int
}

func (f *sweepGridFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.axes, "vary", nil, "vary a key over a list of YAML values, as `key.path=a,b` (repeatable)")
	cmd.Flags().StringArrayVar(&f.samples, "sample", nil, "draw a key uniformly for each seed, as `key.path=MIN..MAX` (repeatable)")
	cmd.Flags().IntVar(&f.seedCount, "seeds", 10, "run each variant on `N` consecutive seeds")
}

// sweepViewFlags select the metrics, the baseline and the format in which a sweep is printed.
type sweepViewFlags struct {
	options sweep.ViewOptions
	format  tableFormat
}

func (f *sweepViewFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.options.Metrics, "metric", nil,
		"show this `field` of the summary, where * is a wildcard (repeatable; default: the main metrics, or all in JSON)")
	cmd.Flags().StringVar(&f.options.BaselineSetting, "against", "",
		"compare each variant with the one that has `key.path=value` (default: the first value of the first --vary)")
	addFormatFlag(cmd, &f.format)
}

func (a *app) newSweepCommand() *cobra.Command {
	var flags sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep SCENARIO",
		Short: "Run variants of a scenario on many seeds, and compare their means",
		Long: `Runs every combination of the --vary values on the same seeds. It writes results.csv, with
one row per run, and prints means and paired differences with 95% confidence intervals.

The exit code is 3 if any run is invalid, and otherwise 1 if any run failed.`,
		Example: `  wavetank sweep wave --vary mining.difficulty.kind=epoch,asert,lwma --seeds 30
  wavetank sweep wave --set expect=null --sample adversaries.wave.hashrate=10%..40% --seeds 100 --keep all
  wavetank sweep my.yaml --vary nodes=32,128 --seeds 1000 --shard 0/8 --out shards/0 --resume`,
		Args: requireOneArgument(scenarioArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeSweep(cmd.Context(), args[0], &flags) },
	}
	cmd.AddCommand(a.newSweepMergeCommand(), a.newSweepShowCommand())

	flags.scenario.addFlags(cmd)
	flags.grid.addFlags(cmd)
	flags.view.addFlags(cmd)
	addJobsFlag(cmd, &flags.pool)

	flagSet := cmd.Flags()
	flagSet.Lookup("seed").Usage = "start at the seed `N` instead of the scenario's"
	flagSet.Lookup("jobs").Usage = "execute `N` runs in parallel (default: one per core, or 1 with --engine tcp)"
	flagSet.StringVar(&flags.engineName, "engine", memory.EngineName, "memory, or tcp for real libp2p peers")
	flagSet.StringVar(&flags.outputDirectory, "out", "",
		"the sweep `directory`, which must be empty or not exist (default: a new directory in runs/)")
	flagSet.BoolVar(&flags.resume, "resume", false, "continue the sweep in --out, if there is one; --seeds may be larger than before")
	flagSet.StringVar(&flags.shard, "shard", "0/1", "run only shard `i/n` of the sweep, counting from 0")
	flagSet.StringVar(&flags.keepPolicy, "keep", string(sweep.KeepFailed), "`which` run directories to keep: failed, all or none")
	flagSet.BoolVar(&flags.writeReports, "report", false, "write report.html for the sweep, and for each run directory that is kept")
	return cmd
}

func (a *app) executeSweep(ctx context.Context, scenarioName string, flags *sweepFlags) error {
	plan, err := flags.buildPlan(ctx, scenarioName, nil)
	if err != nil {
		return err
	}
	outputDirectory, err := chooseOutputDirectory(flags.outputDirectory, fmt.Sprintf("%.50s-sweep", plan.Manifest.Name))
	if err != nil {
		return err
	}

	bar := a.startPoolProgressBar(ctx, "starting", &flags.pool)
	sweepDirectory, err := plan.Run(ctx, outputDirectory, flags.resume, flags.pool)
	bar.close()
	if err != nil {
		return err
	}
	defer sweepDirectory.Close()

	if err := flags.updateReports(ctx, sweepDirectory); err != nil {
		a.warnReportFailed(outputDirectory, err)
	}
	if figureDirectory := filepath.Join(outputDirectory, "figures"); pathExists(figureDirectory) {
		fmt.Fprintf(a.stderr, "note: %s predates this resume; export it again with wavetank report --figures\n", figureDirectory)
	}
	return a.printSweepResult(sweepDirectory, flags.view)
}

// updateReports writes the reports that --report requests. Without that flag it redraws an earlier report of the sweep, which
// lacks the runs that a resume has added.
func (f *sweepFlags) updateReports(ctx context.Context, sweepDirectory *sweep.Directory) error {
	reportPath := filepath.Join(sweepDirectory.Path, report.FileName)
	switch {
	case f.writeReports:
		return writeSweepReports(ctx, sweepDirectory, f.view.options)
	case pathExists(reportPath) && report.CheckReplaceable(reportPath) == nil:
		return writeSweepReport(sweepDirectory, f.view.options)
	default:
		return nil
	}
}

// buildPlan validates the flags and every variant of the scenario. If onVariant is not nil, it is called with each variant.
func (f *sweepFlags) buildPlan(ctx context.Context, scenarioName string, onVariant func(*scenario.Scenario) error) (*sweep.Plan, error) {
	if f.resume && f.outputDirectory == "" {
		return nil, errors.New("--resume needs --out, the directory of the sweep to continue")
	}

	axes, err := f.grid.parseAxes()
	if err != nil {
		return nil, err
	}
	samples, err := f.grid.parseSamples()
	if err != nil {
		return nil, err
	}
	shard, err := sweep.ParseShard(f.shard)
	if err != nil {
		return nil, err
	}
	launcher, err := findLauncher(f.engineName)
	if err != nil {
		return nil, err
	}
	source, err := openScenarioSource(ctx, scenarioName)
	if err != nil {
		return nil, err
	}

	sweepConfig := sweep.Config{
		ScenarioName: scenarioName,
		Source:       source,
		Overrides:    f.scenario.listOverrides(),
		Axes:         axes,
		Samples:      samples,
		SeedCount:    f.grid.seedCount,
		Engine:       launcher,
		Shard:        shard,
		Keep:         sweep.KeepPolicy(strings.ToLower(f.keepPolicy)),
		OnVariant:    onVariant,
	}
	plan, err := sweepConfig.BuildPlan(ctx)
	if err != nil {
		return nil, err
	}
	if err := plan.ValidateView(f.view.options); err != nil {
		return nil, err
	}
	return plan, nil
}

func (f *sweepGridFlags) parseAxes() ([]sweep.Axis, error) {
	var axes []sweep.Axis
	for _, text := range f.axes {
		axis, err := sweep.ParseAxis(text)
		if err != nil {
			return nil, fmt.Errorf("--vary %.80s: %w", text, err)
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

func (f *sweepGridFlags) parseSamples() ([]sweep.Sample, error) {
	var samples []sweep.Sample
	for _, text := range f.samples {
		sample, err := sweep.ParseSample(text)
		if err != nil {
			return nil, fmt.Errorf("--sample %.80s: %w", text, err)
		}
		samples = append(samples, sample)
	}
	return samples, nil
}

func (a *app) newSweepMergeCommand() *cobra.Command {
	var view sweepViewFlags
	var outputDirectory string
	cmd := &cobra.Command{
		Use:     "merge SHARDS...",
		Short:   "Merge the shards of a sweep, given their directories or their parent directory",
		Example: "  wavetank sweep merge shards --out merged",
		RunE: func(cmd *cobra.Command, shardDirectories []string) error {
			if len(shardDirectories) == 0 || outputDirectory == "" {
				return errors.New("sweep merge needs the shard directories and --out, as in: wavetank sweep merge shards --out merged")
			}

			sweepDirectory, err := sweep.MergeShards(cmd.Context(), shardDirectories, outputDirectory)
			if err != nil {
				return err
			}
			defer sweepDirectory.Close()
			return a.printSweepResult(sweepDirectory, view)
		},
	}
	view.addFlags(cmd)
	cmd.Flags().StringVar(&outputDirectory, "out", "", "the `directory` of the merged sweep, which must be empty or not exist")
	return cmd
}

func (a *app) newSweepShowCommand() *cobra.Command {
	var view sweepViewFlags
	cmd := &cobra.Command{
		Use:     "show SWEEP",
		Short:   "Print the means of a stored sweep, which may be incomplete",
		Example: "  wavetank sweep show runs/wave-sweep --metric 'adversaries.*.profit_pct' --format latex",
		Args:    requireOneArgument("a sweep directory"),
		RunE: func(_ *cobra.Command, args []string) error {
			sweepDirectory, err := sweep.OpenDirectory(args[0])
			if err != nil {
				return err
			}
			defer sweepDirectory.Close()
			return a.printSweepResult(sweepDirectory, view)
		},
	}
	view.addFlags(cmd)
	return cmd
}
