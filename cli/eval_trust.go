package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/trust"
)

// evalTrustFlags are the flags of wavetank eval trust.
type evalTrustFlags struct {
	evaluation trust.Evaluation
	caseNames  []string
	format     tableFormat
}

func (a *app) newEvalTrustCommand() *cobra.Command {
	var flags evalTrustFlags
	cmd := &cobra.Command{
		Use:   "trust [SCENARIO...]",
		Short: "Compare the trust models on every Byzantine behavior",
		Long: `Runs each case on many seeds, each with a new random choice of Byzantine validators, and scores the
same runs with every trust model. Without a scenario, the cases are a standard suite with
20 validators and 600 rounds.`,
		Example: `  wavetank eval trust
  wavetank eval trust --case colluders --set trust.policy=trained/policy.json
  wavetank eval trust my.yaml --seeds 100`,
		ValidArgsFunction: completeExampleName,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.executeEvalTrust(cmd.Context(), args, &flags) },
	}

	flagSet := cmd.Flags()
	flagSet.StringSliceVar(&flags.caseNames, "case", nil, "run only these cases of the standard suite, by `name`")
	flagSet.StringArrayVar(&flags.evaluation.Overrides, "set", nil, "override a key in every case, as `key.path=value` (repeatable)")
	flagSet.IntVar(&flags.evaluation.SeedCount, "seeds", 30, "run each case on `N` seeds")
	flagSet.Int64Var(&flags.evaluation.FirstSeed, "seed", 1001, "start at the seed `N`; use other seeds for training")
	addJobsFlag(cmd, &flags.evaluation.Pool)
	addFormatFlag(cmd, &flags.format)
	return cmd
}

func (a *app) executeEvalTrust(ctx context.Context, scenarioNames []string, flags *evalTrustFlags) error {
	cases, err := loadTrustCases(ctx, scenarioNames, flags.caseNames)
	if err != nil {
		return err
	}
	evaluation := &flags.evaluation
	evaluation.Cases = cases

	bar := a.startPoolProgressBar(ctx, "evaluating", &evaluation.Pool)
	result, err := evaluation.Run(ctx)
	bar.close()
	if err != nil {
		return err
	}
	return a.printResultInFormat(flags.format, result, func(w io.Writer) { writeTables(w, flags.format, buildTrustTables(result)) })
}

// loadTrustCases returns one case per scenario or, if scenarioNames is empty, the cases of the standard suite that caseNames selects.
func loadTrustCases(ctx context.Context, scenarioNames, caseNames []string) ([]trust.Case, error) {
	if len(scenarioNames) == 0 {
		return trust.SelectCases(caseNames...)
	}
	if len(caseNames) > 0 {
		return nil, errors.New("--case selects from the standard suite, which a scenario argument replaces; specify only one of them")
	}

	var cases []trust.Case
	for _, scenarioName := range scenarioNames {
		source, err := openScenarioSource(ctx, scenarioName)
		if err != nil {
			return nil, err
		}
		cases = append(cases, trust.Case{Name: scenarioName, Source: source})
	}
	return cases, nil
}

// buildTrustTables returns the tables of a trust evaluation, each with one row per case. It omits a table that has no rows.
func buildTrustTables(result *trust.Report) []resultTable {
	// AgentGain is a difference of AUCs, so it is undefined in a case without Byzantine validators.
	attackCases := slices.DeleteFunc(slices.Clone(result.Cases), func(caseReport trust.CaseReport) bool {
		return caseReport.AgentGain.Count == 0
	})

	var modelColumns []string
	for _, model := range result.Cases[0].Models {
		modelColumns = append(modelColumns, model.Model)
	}
	aucColumns := slices.Concat(modelColumns, []string{"ddqn - formula, paired"})
	var ablationColumns []string
	for _, ablation := range result.Cases[0].Ablation {
		ablationColumns = append(ablationColumns, ablation.Change)
	}

	var tables []resultTable
	addTable := func(title string, cases []trust.CaseReport, columnNames []string, buildCells func(trust.CaseReport) []tableCell) {
		if len(cases) == 0 {
			return
		}

		table := resultTable{
			title:           fmt.Sprintf("%s, over the %s", title, formatSeedRange(result.FirstSeed, result.SeedCount)),
			header:          slices.Concat([]string{"case"}, columnNames),
			textColumnCount: 1,
		}
		for _, caseReport := range cases {
			row := append([]tableCell{newTextCell(caseReport.Name)}, buildCells(caseReport)...)
			table.addRow(row...)
		}
		tables = append(tables, table)
	}

	addTable("AUC with 95% intervals", attackCases, aucColumns, buildAUCCells)
	addTable("Rounds to detection of those detected (share detected)", attackCases, modelColumns, buildDetectionCells)
	addTable("In the lowest tier: share of the Byzantine validators as their attack ends / honest validators per run, at any time",
		result.Cases, modelColumns, buildLowTierCells)
	addTable("Weights of ddqn: AUC (mean shift in rank)", attackCases, ablationColumns, buildAblationCells)
	return tables
}

// buildAUCCells returns the AUC of each model, followed by the paired difference between the agent and the formula.
func buildAUCCells(caseReport trust.CaseReport) []tableCell {
	var cells []tableCell
	for _, model := range caseReport.Models {
		cells = append(cells, newEstimateCell(model.AUC))
	}
	return append(cells, newEstimateCell(caseReport.AgentGain))
}

// buildDetectionCells returns the mean rounds to detection and the detection rate of each model.
func buildDetectionCells(caseReport trust.CaseReport) []tableCell {
	var cells []tableCell
	for _, model := range caseReport.Models {
		roundCount := formatMetric("%.0f", model.RoundsToDetection.Mean)
		detectionRate := formatAsPercent("%.0f%%", model.DetectionRate.Mean)
		cells = append(cells, newFormattedCell("%s (%s)", roundCount, detectionRate))
	}
	return cells
}

// buildLowTierCells returns the share of Byzantine validators and the number of honest ones that each model puts in the lowest tier.
func buildLowTierCells(caseReport trust.CaseReport) []tableCell {
	var cells []tableCell
	for _, model := range caseReport.Models {
		byzantineRate := formatAsPercent("%.0f%%", model.ByzantineLowTierRate.Mean)
		honestCount := formatMetric("%.3g", model.HonestLowTierCount.Mean)
		cells = append(cells, newFormattedCell("%s / %s", byzantineRate, honestCount))
	}
	return cells
}

// buildAblationCells returns the AUC and the mean shift in rank for each change to the weights of the score.
func buildAblationCells(caseReport trust.CaseReport) []tableCell {
	var cells []tableCell
	for _, ablation := range caseReport.Ablation {
		auc := formatMetric("%.3f", ablation.AUC.Mean)
		rankShift := formatMetric("%.1f", ablation.MeanShift.Mean)
		cells = append(cells, newFormattedCell("%s (%s)", auc, rankShift))
	}
	return cells
}
