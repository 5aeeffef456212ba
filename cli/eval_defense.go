package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/experiment/defense"
	"github.com/wavetank/wavetank/experiment/stats"
)

// timeVaryingCaseNames are the evaluation cases whose attack changes over time. The output includes their profit by period.
var timeVaryingCaseNames = []string{"adaptive", "adaptive-8", "sine", "jitter"}

// differenceColumnName heads a column that contains the paired difference from the best static setting, for the metric to its left.
const differenceColumnName = "minus best-static"

func (a *app) newEvalDefenseCommand() *cobra.Command {
	var evaluation defense.Evaluation
	var format tableFormat
	cmd := &cobra.Command{
		Use:   "defense",
		Short: "Compare the defense's controllers on every attack",
		Long: `Runs each case on many seeds, with 128 nodes and honest outages, and evaluates every controller on
the same chains. The complete suite takes several minutes. The cases are:
` + formatDefenseCaseList(),
		Example: `  wavetank eval defense --case adaptive,split-38 --seeds 10
  wavetank eval defense --controller dqn --policy trained/policy.json
  wavetank eval defense --tune 20`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.executeEvalDefense(cmd.Context(), &evaluation, format)
		},
	}

	flagSet := cmd.Flags()
	flagSet.StringSliceVar(&evaluation.CaseNames, "case", nil, "run only these cases, by `name`")
	flagSet.StringSliceVar(&evaluation.ControllerNames, "controller", nil,
		"compare only these controllers with the best static setting, by `name`")
	flagSet.StringArrayVar(&evaluation.PolicyPaths, "policy", nil, "also compare the agent in this policy `file` (repeatable)")
	flagSet.StringArrayVar(&evaluation.Overrides, "set", nil, "override a key in every case, as `key.path=value` (repeatable)")
	flagSet.IntVar(&evaluation.SeedCount, "seeds", 30, "run each case on `N` seeds")
	flagSet.Int64Var(&evaluation.FirstSeed, "seed", defense.FirstEvaluationSeed, "start at the seed `N`")
	flagSet.IntVar(&evaluation.TuningSeedCount, "tune", 0,
		"first retune the static setting and the baseline controllers on `N` other seeds (default: use the bundled settings)")
	addJobsFlag(cmd, &evaluation.Pool)
	addFormatFlag(cmd, &format)
	return cmd
}

// formatDefenseCaseList returns the name and the description of each case, each preceded by a newline, for the help text.
func formatDefenseCaseList() string {
	var list strings.Builder
	for _, evaluationCase := range defense.ListCases() {
		fmt.Fprintf(&list, "\n  %-11s %s", evaluationCase.Name, evaluationCase.Description)
	}
	return list.String()
}

func (a *app) executeEvalDefense(ctx context.Context, evaluation *defense.Evaluation, format tableFormat) error {
	bar := a.startPoolProgressBar(ctx, "evaluating", &evaluation.Pool)
	result, err := evaluation.Run(ctx)
	bar.close()
	if err != nil {
		return err
	}

	for _, caseReport := range result.Cases {
		for _, note := range caseReport.Notes {
			fmt.Fprintf(a.stderr, "note: in the case %s, %s\n", caseReport.Name, sanitizeText(note))
		}
	}
	return a.printResultInFormat(format, result, func(w io.Writer) { writeTables(w, format, buildDefenseTables(result)) })
}

// buildDefenseTables returns, in order, the tuning results, the metrics of each case, and a comparison of each DQN agent and
// user-registered controller with the best static setting.
// A case also has a table of profit by period if it is time-varying, or if it is the only case.
func buildDefenseTables(result *defense.Report) []resultTable {
	var tables []resultTable
	if result.Tuning != nil {
		tables = append(tables, buildTunedParamsTable(result), buildHeadroomTable(result.Tuning))
	}

	for _, caseReport := range result.Cases {
		tables = append(tables, buildCaseMetricsTable(caseReport))
		if slices.Contains(timeVaryingCaseNames, caseReport.Name) || len(result.Cases) == 1 {
			tables = append(tables, buildProfitByPeriodTable(caseReport))
		}
	}

	for controllerIndex, controllerConfig := range result.Controllers {
		if controllerConfig.Controller == defenseagent.ControllerDQN || !defense.IsStandardController(controllerConfig.Controller) {
			tables = append(tables, buildAgentComparisonTable(result, controllerIndex))
		}
	}
	return tables
}

// buildCaseMetricsTable returns the metrics of one case, with one row per controller.
func buildCaseMetricsTable(caseReport defense.CaseReport) resultTable {
	table := resultTable{
		title: caseReport.Name + ": " + caseReport.Description,
		header: []string{
			"controller", "profit %", differenceColumnName, "precision", "recall", "F1", "FPR %",
			"hours to suppress", "thrash", "violations",
		},
		textColumnCount: 1,
	}
	for _, metrics := range caseReport.Results {
		row := newEstimateRow(metrics.ControllerName, metrics.ProfitPercent, metrics.ProfitDifference,
			metrics.Precision, metrics.Recall, metrics.F1, metrics.FPRPercent, metrics.SuppressionHours)
		row = append(row, newTextCell(formatMetric("%.3f", metrics.ThrashPerDay.Mean)), newFormattedCell("%d", metrics.ViolationCount))
		table.addRow(row...)
	}
	return table
}

// buildProfitByPeriodTable returns the attacker's profit in one case, with one row per controller and one column per period.
func buildProfitByPeriodTable(caseReport defense.CaseReport) resultTable {
	table := resultTable{title: caseReport.Name + ": profit % by period", header: []string{"controller"}, textColumnCount: 1}
	for periodIndex := range caseReport.Results[0].ProfitByPeriod {
		endDay := caseReport.PeriodDays * float64(periodIndex+1)
		table.header = append(table.header, fmt.Sprintf("to day %.4g", endDay))
	}

	for _, metrics := range caseReport.Results {
		table.addRow(newEstimateRow(metrics.ControllerName, metrics.ProfitByPeriod...)...)
	}
	return table
}

// buildAgentComparisonTable compares result.Controllers[controllerIndex] with the best static setting, with one row per case.
func buildAgentComparisonTable(result *defense.Report, controllerIndex int) resultTable {
	table := resultTable{
		title: fmt.Sprintf("%s against the best static setting, over the %s, with paired 95%% intervals",
			result.Controllers[controllerIndex].Name, formatSeedRange(result.FirstSeed, result.SeedCount)),
		header: []string{
			"case", "profit %", differenceColumnName, "F1", differenceColumnName, "FPR %", differenceColumnName, "on profit",
		},
		textColumnCount: 1,
	}
	for _, caseReport := range result.Cases {
		metrics := caseReport.Results[controllerIndex]
		row := newEstimateRow(caseReport.Name, metrics.ProfitPercent, metrics.ProfitDifference,
			metrics.F1, metrics.F1Difference, metrics.FPRPercent, metrics.FPRDifference)
		row = append(row, newTextCell(classifyProfitDifference(metrics.ProfitDifference)))
		table.addRow(row...)
	}
	return table
}

// classifyProfitDifference returns whether a controller is significantly better or worse than the best static setting.
// difference is in the attacker's profit, so a negative value is better.
func classifyProfitDifference(difference stats.Estimate) string {
	switch {
	case difference.Margin == nil:
		return undefinedText
	case !difference.Excludes(0):
		return "tie"
	case *difference.Mean < 0:
		return "better"
	default:
		return "worse"
	}
}

// buildTunedParamsTable returns the parameters that --tune selected for each tunable controller.
func buildTunedParamsTable(result *defense.Report) resultTable {
	table := resultTable{
		title:           fmt.Sprintf("Tuned on %d other seeds", result.Tuning.SeedCount),
		header:          []string{"controller", "initial parameters", "gain", "target FPR"},
		textColumnCount: 2,
	}
	for _, controllerConfig := range result.Controllers {
		if controllerConfig.InitialParams == nil {
			continue
		}
		table.addRow(
			newTextCell(controllerConfig.Name),
			newInitialParamsCell(*controllerConfig.InitialParams),
			newTextCell(formatMetric("%g", controllerConfig.Gain)),
			newTextCell(formatAsPercent("%g%%", (*float64)(controllerConfig.TargetFPR))),
		)
	}
	return table
}

// buildHeadroomTable compares the best static setting with an oracle that selects the best setting for each case separately.
// The difference is what a controller could gain by identifying the attack.
func buildHeadroomTable(tuning *defense.TuningResult) resultTable {
	table := resultTable{
		title:           "Headroom of an oracle that knows the attack, on the tuning seeds",
		header:          []string{"case", "oracle setting", "profit % with oracle", "with best-static"},
		textColumnCount: 2,
	}
	for _, headroom := range tuning.Headroom {
		table.addRow(
			newTextCell(headroom.Case),
			newInitialParamsCell(headroom.OracleParams),
			newFormattedCell("%.1f", headroom.OracleProfitPercent),
			newFormattedCell("%.1f", headroom.ProfitPercent),
		)
	}
	return table
}

// newInitialParamsCell shows the cooldown as a fraction of the detector's window W, because a round is a twelfth of W.
func newInitialParamsCell(params defense.InitialParams) tableCell {
	return newFormattedCell("theta %g, alpha %g, cooldown %d/12 W", params.Theta, params.Alpha, params.CooldownRounds)
}
