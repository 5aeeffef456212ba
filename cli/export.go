package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/dataset"
	"github.com/wavetank/wavetank/experiment/parallel"
)

func (a *app) newExportCommand() *cobra.Command {
	options := dataset.Options{SplitShares: dataset.DefaultSplitShares()}
	cmd := &cobra.Command{
		Use:   "export SOURCE... --out DIR",
		Short: "Write a data set for machine learning from runs and sweeps",
		Long: `Writes one data set from run directories, and from sweeps with --keep all. features/ has only what a participant could
observe, under random names. labels/ has the ground truth. All runs of one seed share a split.
The data set's README.md describes every column, and lists what --include can add.`,
		Example: `  wavetank export my-sweep --out data
  wavetank export runs more-runs --out data --format csv --split 80%,0%,20%
  wavetank export my-sweep --out data --include votes.cpu_us,tips`,
		Args: requireAtLeastOneArgument("a run or sweep directory"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeExport(cmd.Context(), args, options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.OutputDirectory, "out", "", "write the data set to this new or empty `directory` (required)")
	flags.StringVar(&options.Format, "format", dataset.FormatJSONL, "the `format` of the tables: jsonl or csv")
	flags.Var(&options.SplitShares, "split", "the shares of the seeds for training, validation and testing")
	flags.StringSliceVar(&options.Include, "include", nil,
		"also export these unobservable `names`: a table, TABLE.COLUMN, withheld_blocks or all")
	flags.BoolVar(&options.SkipUnusable, "skip-unusable", false, "list and omit runs that are invalid, incomplete, modified or not kept")
	return cmd
}

func (a *app) executeExport(ctx context.Context, sources []string, options dataset.Options) error {
	if options.OutputDirectory == "" {
		return errors.New("wavetank export needs --out, the directory for the data set")
	}
	var pool parallel.Pool
	bar := a.startPoolProgressBar(ctx, "verifying", &pool)
	options.OnProgress = pool.OnProgress
	result, err := dataset.Export(ctx, sources, options)
	bar.close()
	if err != nil {
		return err
	}
	return a.printResult(result, func(w io.Writer) { writeExportSummary(w, result) })
}

func writeExportSummary(w io.Writer, result *dataset.Result) {
	counts := result.RunCountBySplit
	fmt.Fprintf(w, "runs in %s: %d (train %d, validation %d, test %d)\n",
		result.Directory, result.RunCount, counts[dataset.SplitTrain], counts[dataset.SplitValidation], counts[dataset.SplitTest])
	for _, table := range result.Tables {
		if table.RowCount > 0 {
			fmt.Fprintf(w, "  %-32s %10d\n", table.Path, table.RowCount)
		}
	}
	if len(result.Unusable) > 0 {
		fmt.Fprintf(w, "skipped as unusable:\n%s\n", dataset.FormatSkippedRuns(result.Unusable))
	}
	if len(result.Duplicates) > 0 {
		fmt.Fprintf(w, "skipped as duplicates:\n%s\n", dataset.FormatSkippedRuns(result.Duplicates))
	}
	for _, included := range result.Included {
		fmt.Fprintf(w, "note: %s is included, although %s\n", included.Name, included.Reason)
	}
	for _, note := range result.Notes {
		fmt.Fprintf(w, "note: %s\n", note)
	}
}
