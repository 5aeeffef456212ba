package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/audit"
)

const (
	// hashrateSamplesPerWindow is the number of intervals per detector window in which package audit measures the hashrate.
	hashrateSamplesPerWindow = 6
	// maxOperatorRowCount is the row count after which the operator table lists only flagged operators.
	maxOperatorRowCount = 30
)

// writeAuditSummary writes the text output of an audit.
func writeAuditSummary(w io.Writer, result *audit.Result) {
	writeAuditHeadline(w, result)
	if result.Oscillation != nil {
		writeOscillation(w, result)
	}

	if len(result.Operators) > 0 {
		writeOperatorTable(w, result.Operators)
		writeLongerWindowNotes(w, result)
		writeGainTable(w, result)
		fmt.Fprintf(w, "\n%s\n", formatAuditConclusion(result.Operators))
	}

	if len(result.Limitations) > 0 {
		fmt.Fprintln(w, "\nWhat cannot be concluded:")
		for _, limitation := range result.Limitations {
			fmt.Fprintln(w, "  -", limitation)
		}
	}
}

// writeAuditHeadline writes the number of blocks, their range of heights and dates if known, and their mean interval.
func writeAuditHeadline(w io.Writer, result *audit.Result) {
	fmt.Fprintf(w, "%d blocks", result.BlockCount)
	if result.FirstHeight != nil {
		fmt.Fprintf(w, ", heights %d to %d", *result.FirstHeight, *result.LastHeight)
	}
	if result.HasCalendarTimes() {
		fmt.Fprintf(w, ", %s", result.FormatTimeRange(result.FirstTimeSeconds, result.LastTimeSeconds))
	}
	fmt.Fprintf(w, ", a block every %s\n", formatMetric("%.1fs", result.MeanIntervalSeconds))
}

func writeOscillation(w io.Writer, result *audit.Result) {
	oscillation := result.Oscillation
	hashrateVariation := "no more than sampling noise"
	if oscillation.HashrateStdDevPercent > 0 {
		hashrateVariation = fmt.Sprintf("%.0f%%", oscillation.HashrateStdDevPercent)
	}

	fmt.Fprintf(w, "Oscillation is %s: the difficulty varies by %.1f%%, and the hashrate over %d blocks by %s.\n",
		oscillation.Strength, oscillation.DifficultyStdDevPercent, result.Options.WindowBlocks/hashrateSamplesPerWindow, hashrateVariation)
	if result.HasTooFewRetargets {
		return
	}
	fmt.Fprintf(w, "Mining only at low difficulty would gain %.1f%%; all miners together gain %s.\n",
		oscillation.HopperGainPercent, formatSignedPercent(&oscillation.NetworkAdvantagePercent))
}

// writeOperatorTable writes the first [maxOperatorRowCount] operators, any later ones that are flagged, and the number omitted.
func writeOperatorTable(w io.Writer, operators []*audit.OperatorResult) {
	columns := newColumnWriter(w)
	fmt.Fprintln(columns, "\noperator\tblocks\tshare\tadvantage\t95% interval\tverdict")
	omittedCount := 0
	for i, operator := range operators {
		if i < maxOperatorRowCount || operator.IsFlagged {
			writeOperatorRow(columns, operator)
		} else {
			omittedCount++
		}
	}
	columns.Flush()

	if omittedCount > 0 {
		fmt.Fprintf(w, "and %d smaller operators, none flagged; --json lists them\n", omittedCount)
	}
}

func writeOperatorRow(columns io.Writer, operator *audit.OperatorResult) {
	verdict := operator.Verdict
	if operator.IsFlagged {
		verdict = fmt.Sprintf("FLAGGED: %s (%s)", operator.Verdict, operator.Pattern)
	}

	fmt.Fprintf(columns, "%s\t%d\t%.1f%%\t%s\t%s\t%s\n", sanitizeText(operator.Name), operator.BlockCount, 100*operator.BlockShare,
		formatSignedPercent(operator.AdvantagePercent), operator.FormatInterval(undefinedText), verdict)
}

// writeLongerWindowNotes names each operator whose advantage is measured with a longer window than the shortest.
func writeLongerWindowNotes(w io.Writer, result *audit.Result) {
	for _, operator := range result.Operators {
		if operator.WindowBlocks > result.Options.WindowBlocks {
			fmt.Fprintf(w, "%s switches slowly, so its advantage is measured with a window of %d blocks.\n",
				sanitizeText(operator.Name), operator.WindowBlocks)
		}
	}
}

// writeGainTable writes a row for each interval in which a flagged operator gained. It writes nothing if none is flagged.
func writeGainTable(w io.Writer, result *audit.Result) {
	if !slices.ContainsFunc(result.Operators, func(operator *audit.OperatorResult) bool { return operator.IsFlagged }) {
		return
	}

	columns := newColumnWriter(w)
	fmt.Fprintln(columns, "\noperator\tgained in\ttime\tblocks\tadvantage\twindow")
	for _, operator := range result.Operators {
		for _, gain := range operator.GainIntervals {
			fmt.Fprintf(columns, "%s\t%s\t%s\t%d\t%s\t%d\n", sanitizeText(operator.Name), result.FormatHeightRange(gain),
				result.FormatTimeRange(gain.FromTimeSeconds, gain.ToTimeSeconds), gain.BlockCount,
				formatSignedPercent(gain.AdvantagePercent), gain.WindowBlocks)
		}
	}
	columns.Flush()
}

// formatAuditConclusion returns the sentence below the operator table, which names the flagged operators if there are any.
func formatAuditConclusion(operators []*audit.OperatorResult) string {
	var flaggedNames []string
	for _, operator := range operators {
		if operator.IsFlagged {
			flaggedNames = append(flaggedNames, sanitizeText(operator.Name))
		}
	}

	switch {
	case len(flaggedNames) > 0:
		return fmt.Sprintf("Flagged: %s. That shows timing, not intent, and depends on the accuracy of the list's miner names.",
			strings.Join(flaggedNames, ", "))
	case slices.ContainsFunc(operators, (*audit.OperatorResult).IsEvaluated):
		return "No operator is flagged."
	default:
		return "No operator could be evaluated."
	}
}

// formatSignedPercent formats *percent with an explicit sign. A negative value that rounds to zero becomes "+0.0%".
func formatSignedPercent(percent *float64) string {
	return strings.Replace(formatMetric("%+.1f%%", percent), "-0.0%", "+0.0%", 1)
}
