package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/orchestrator"
)

// runFlags are the flags of wavetank run.
type runFlags struct {
	scenario        scenarioFlags
	engine          engineFlags
	observer        observerFlags
	outputDirectory string
}

func (a *app) newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Run a scenario once, and store its trace, summary and report",
		Example: `  wavetank run quickstart
  wavetank run my.yaml --engine memory --seed 7 --set mining.block_time=150s --out runs/fast
  wavetank run my.yaml --live 127.0.0.1:8080`,
		Args: requireOneArgument(scenarioArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeRun(cmd.Context(), args[0], &flags) },
	}

	flags.scenario.addFlags(cmd)
	flags.engine.addFlags(cmd)
	flags.observer.addFlags(cmd)
	cmd.Flags().StringVar(&flags.outputDirectory, "out", "",
		"the run `directory`, which must be empty or not exist (default: a new directory in runs/)")
	return cmd
}

// executeRun implements wavetank run. It creates the run directory only after it has validated the scenario and all flags,
// so that bad input leaves no directory behind.
func (a *app) executeRun(ctx context.Context, scenarioName string, flags *runFlags) error {
	runScenario, err := flags.scenario.loadScenario(ctx, scenarioName)
	if err != nil {
		return err
	}

	observer, err := a.startRunObserver(ctx, flags.observer, runScenario)
	if err != nil {
		return err
	}
	defer observer.close()

	launcher, closeLauncher, err := a.createLauncher(ctx, &flags.engine, runScenario)
	if err != nil {
		return err
	}
	defer closeLauncher()

	runDirectory, err := chooseOutputDirectory(flags.outputDirectory, fmt.Sprintf("%.50s-%d", runScenario.Name, runScenario.Seed))
	if err != nil {
		return err
	}

	bar := a.startProgressBar(fmt.Sprintf("starting %d nodes", runScenario.Nodes))
	startTime := time.Now()
	summary, err := orchestrator.Run(ctx, runScenario, orchestrator.Options{
		Engine:          launcher,
		OutputDirectory: runDirectory,
		OnRow:           observer.onRow,
		OnProgress: func(progress orchestrator.Progress) {
			observer.updateProgress(progress)
			bar.update(progress.Fraction, func() string {
				return fmt.Sprintf("%s, height %d", truncateForDisplay(progress.Now), progress.Height)
			})
		},
	})
	bar.close()
	if err != nil {
		return err
	}

	details := runDetails{engineName: launcher.Name, wallDuration: time.Since(startTime), runDirectory: runDirectory}
	reportCtx, releaseReportCtx := process.WithGracePeriod(ctx) // the report of a long run takes seconds
	defer releaseReportCtx()
	details.reportPath, err = callInterruptibly(reportCtx, func() (string, error) { return observer.finishRun(summary, runDirectory) })
	if err != nil {
		a.warnReportFailed(runDirectory, err)
	}
	if err := a.printRunResult(summary, details); err != nil {
		return err
	}

	observer.waitForLingerPeriod(ctx)
	return convertStatusToExitCode(summary.Status)
}

// printRunResult prints the summary of a run. If the run is invalid, it also writes the reasons to standard error.
func (a *app) printRunResult(summary *analysis.Summary, details runDetails) error {
	if err := a.printResult(summary, func(w io.Writer) { writeRunSummary(w, summary, details) }); err != nil {
		return err
	}

	if summary.Status == analysis.StatusInvalid {
		for _, reason := range summary.Reasons {
			fmt.Fprintln(a.stderr, "the run is invalid:", reason)
		}
	}
	return nil
}
