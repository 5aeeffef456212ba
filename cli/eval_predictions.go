package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/dataset"
	"github.com/wavetank/wavetank/dataset/predictions"
)

// evalPredictionsFlags are the flags of wavetank eval predictions.
type evalPredictionsFlags struct {
	evaluation predictions.Evaluation
	format     tableFormat
}

func (a *app) newEvalPredictionsCommand() *cobra.Command {
	var flags evalPredictionsFlags
	cmd := &cobra.Command{
		Use:   "predictions DATASET FILE",
		Short: "Compare your model's scores on a data set with the built-in models",
		Long: `Reads a table (CSV, TSV, JSON or JSONL) with the columns run_id, node and score, where a higher score is more suspect.
It needs one row for each node in features/nodes of the test split, in each role that has adversaries. Rows for other
splits are validated and ignored. The result is the AUC of the scores, of each trust model on the same validators, and of
each detector on the same miners, with 95% intervals over seeds.`,
		Example: `  wavetank eval predictions dataset predictions.csv
  wavetank eval predictions dataset predictions.csv --split validation --role miner
  wavetank eval predictions dataset predictions.jsonl --policy trained/policy.json --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("%s takes two arguments, a data set and a table of predictions, but received %d; see %[1]s --help",
					cmd.CommandPath(), len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.executeEvalPredictions(cmd.Context(), args[0], args[1], &flags)
		},
	}

	flagSet := cmd.Flags()
	flagSet.StringVar(&flags.evaluation.Split, "split", dataset.SplitTest, "evaluate the split with this `name`: train, validation or test")
	flagSet.StringVar(&flags.evaluation.Role, "role", "",
		"evaluate only the role with this `name`: validator or miner (default: each that has adversaries)")
	addModelFlags(cmd, &flags.evaluation.TrustOptions)
	addJobsFlag(cmd, &flags.evaluation.Pool)
	addFormatFlag(cmd, &flags.format)
	return cmd
}

func (a *app) executeEvalPredictions(ctx context.Context, datasetDirectory, predictionsPath string, flags *evalPredictionsFlags) error {
	bar := a.startPoolProgressBar(ctx, "evaluating", &flags.evaluation.Pool)
	report, err := callInterruptibly(ctx, func() (*predictions.Report, error) {
		return flags.evaluation.Run(ctx, datasetDirectory, predictionsPath)
	})
	bar.close()
	if err != nil {
		return err
	}

	var tables []resultTable
	for _, roleReport := range report.Roles {
		tables = append(tables, buildPredictionTable(report.Split, roleReport))
	}
	return a.printTablesWithNotes(flags.format, report, tables, report.Notes)
}

// buildPredictionTable returns a table with a row for the predictions and one for each baseline.
func buildPredictionTable(split string, report predictions.RoleReport) resultTable {
	table := resultTable{
		title: fmt.Sprintf("AUC with 95%% intervals on the %s split: %d %ss, %d of them adversaries, in %d runs of %d seeds",
			split, report.NodeCount, report.Role, report.AdversaryCount, report.RunCount, report.SeedCount),
		header:          []string{"model", "pooled", "predictions - model", "per run", "predictions - model"},
		textColumnCount: 1,
	}
	table.addRow(
		newTextCell("predictions"),
		newEstimateCell(report.Predictions.Pooled),
		tableCell{},
		newEstimateCell(report.Predictions.PerRun),
		tableCell{},
	)
	for _, baseline := range report.Baselines {
		difference := baseline.Difference
		table.addRow(newEstimateRow(baseline.Name, baseline.Pooled, difference.Pooled, baseline.PerRun, difference.PerRun)...)
	}
	return table
}
