package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/audit"
	"github.com/wavetank/wavetank/trace"
)

const (
	// maxOperatorFindingCount is the maximum number of flagged operators that have a finding each.
	maxOperatorFindingCount = 10
	// maxOperatorRowCount is the maximum number of rows in the table of operators.
	maxOperatorRowCount = 200
)

// loadAuditPage builds the page for a file that contains the output of wavetank audit --json.
// The title is the file name without its extension.
func loadAuditPage(path string) (*Page, error) {
	var result audit.Result
	if err := trace.ReadJSON(path, &result); err != nil {
		return nil, err
	}
	if result.Operators == nil || result.Options.WindowBlocks == 0 || slices.ContainsFunc(result.Operators, hasNullEntry) {
		return nil, fmt.Errorf("%s is not what wavetank audit --json prints", path)
	}

	title := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return NewAuditPage(&result, title), nil
}

// hasNullEntry reports whether operator or one of its intervals is nil, as it can be in an edited JSON file.
func hasNullEntry(operator *audit.OperatorResult) bool {
	return operator == nil || slices.Contains(operator.GainIntervals, nil) || slices.Contains(operator.SwitchingIntervals, nil)
}

// NewAuditPage builds the page for the result of an audit.
func NewAuditPage(result *audit.Result, title string) *Page {
	page := &Page{
		Kind:     "audit",
		Title:    title,
		Subtitle: formatAuditSubtitle(result),
		Caveat: "A flag is evidence of timing, not of intent, and depends on the accuracy of the miner names in the input. " +
			"An operator without a flag may still switch its hashrate.",
	}

	page.summarizeOperators(result)
	page.addKeyMetric("Blocks evaluated", fmt.Sprint(result.UsableBlockCount), fmt.Sprintf("of %d listed", result.BlockCount))
	page.addKeyMetric("Block interval", formatSeconds(result.MeanIntervalSeconds), "mean, by the blocks' timestamps")
	page.summarizeOscillation(result)
	page.Findings = append(page.Findings, result.Limitations...)

	options := result.Options
	page.addProvenance("Thresholds", fmt.Sprintf("window %d blocks, theta %g, alpha %.4g%%, minimum advantage %.4g%%",
		options.WindowBlocks, options.Theta, 100*options.Alpha, 100*options.MinAdvantage))
	if len(result.SearchedWindows) > 1 {
		page.addProvenance("Windows searched", strings.Trim(fmt.Sprint(result.SearchedWindows), "[]")+" blocks")
	}

	page.AddFigures(buildAdvantageFigure(result.Operators), buildActivityFigure(result.Operators), buildAuditDifficultyFigure(result))
	page.addTable(buildGainTable(result))
	page.addTable(buildOperatorTable(result.Operators))
	return page
}

func (p *Page) summarizeOscillation(result *audit.Result) {
	oscillation := result.Oscillation
	if oscillation == nil {
		return
	}
	p.addKeyMetric("Difficulty variation", formatMetric("%.1f%%", &oscillation.DifficultyStdDevPercent),
		"standard deviation about the local level")
	if result.HasTooFewRetargets {
		p.addFinding("The chain's oscillation is %s.", oscillation.Strength)
		return
	}
	p.addFinding("The chain's oscillation is %s. All miners together earn %s per hash than a steady miner would.",
		oscillation.Strength, formatMoreOrLess(oscillation.NetworkAdvantagePercent))
	p.addKeyMetric("Possible hopping gain", formatMetric("%+.1f%%", &oscillation.HopperGainPercent),
		"per hash, by mining only at low difficulty")
}

func formatAuditSubtitle(result *audit.Result) string {
	subtitle := FormatCount(result.BlockCount, "block")
	if result.FirstHeight != nil && result.LastHeight != nil {
		subtitle += fmt.Sprintf(" · heights %d to %d", *result.FirstHeight, *result.LastHeight)
	}
	if result.HasCalendarTimes() {
		subtitle += " · " + result.FormatTimeRange(result.FirstTimeSeconds, result.LastTimeSeconds)
	}
	return subtitle
}

func listFlaggedOperators(operators []*audit.OperatorResult) []*audit.OperatorResult {
	return slices.DeleteFunc(slices.Clone(operators), func(operator *audit.OperatorResult) bool { return !operator.IsFlagged })
}

// summarizeOperators sets the status and the verdict of an audit's page, and adds a finding for the first flagged operators.
func (p *Page) summarizeOperators(result *audit.Result) {
	operators := result.Operators
	flagged := listFlaggedOperators(operators)
	for _, operator := range flagged[:min(len(flagged), maxOperatorFindingCount)] {
		p.addFinding("%s earns %s per hash against a steady miner (95%% interval: %s), over %s. Pattern: %s.%s",
			quoteName(operator.Name), formatSignedPercent(operator.AdvantagePercent), operator.FormatInterval(UndefinedText),
			FormatCount(operator.BlockCount, "block"), operator.Pattern, describeGains(result, operator))
	}

	evaluatedCount := 0
	for _, operator := range operators {
		if operator.IsEvaluated() {
			evaluatedCount++
		}
	}

	switch {
	case len(flagged) > 0:
		p.Status = fmt.Sprint(len(flagged), " flagged")
		p.Severity = SeverityFailed
		if len(flagged) == 1 {
			p.Verdict = quoteName(flagged[0].Name) + " switches its hashrate, and gains by it."
		} else {
			p.Verdict = fmt.Sprintf("%d of the %d evaluated operators switch their hashrate, and gain by it.", len(flagged), evaluatedCount)
		}
	case evaluatedCount > 0:
		p.Status = "nobody flagged"
		p.Severity = SeverityNeutral
		p.Verdict = fmt.Sprintf("Of %s, none is shown to gain by switching its hashrate.",
			FormatCount(evaluatedCount, "evaluated operator"))
	default:
		p.Status = "no verdict"
		p.Severity = SeverityInvalid
		p.Verdict = "No operator could be evaluated from these blocks."
	}
}

// describeGains returns a sentence that says when operator gained. It returns "" for a JSON file that has no such intervals.
func describeGains(result *audit.Result, operator *audit.OperatorResult) string {
	switch gains := operator.GainIntervals; len(gains) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(" It gained %s in %s (%s).", formatSignedPercent(gains[0].AdvantagePercent),
			result.FormatHeightRange(gains[0]), result.FormatTimeRange(gains[0].FromTimeSeconds, gains[0].ToTimeSeconds))
	default:
		return fmt.Sprintf(" It gained in %d intervals within %s.", len(gains),
			result.FormatTimeRange(gains[0].FromTimeSeconds, gains[len(gains)-1].ToTimeSeconds))
	}
}

// buildGainTable has a row for each interval in which a flagged operator gained.
func buildGainTable(result *audit.Result) Table {
	table := Table{
		Title:  "When the flagged operators gained",
		Header: []string{"Name", "Range", "Time", "Blocks", "Advantage", "Window"},
		Note:   "Each range is selected for its evidence, so its advantage is biased upward.",
	}
	for _, operator := range result.Operators {
		for _, gain := range operator.GainIntervals {
			table.addRow(
				operator.Name,
				result.FormatHeightRange(gain),
				result.FormatTimeRange(gain.FromTimeSeconds, gain.ToTimeSeconds),
				fmt.Sprint(gain.BlockCount),
				formatSignedPercent(gain.AdvantagePercent),
				fmt.Sprint(gain.WindowBlocks),
			)
		}
	}
	return table
}

func buildOperatorTable(operators []*audit.OperatorResult) Table {
	table := Table{Title: "Operators", Header: []string{"Name", "Blocks", "Share", "Advantage", "95% interval", "Verdict"}}
	if len(operators) > maxOperatorRowCount {
		table.Note = fmt.Sprintf("%d of %d: the flagged, and then the largest. wavetank audit --json lists all.",
			maxOperatorRowCount, len(operators))
		operators = operators[:maxOperatorRowCount]
	}

	for _, operator := range operators {
		table.addRow(
			operator.Name,
			fmt.Sprint(operator.BlockCount),
			formatFractionAsPercent(&operator.BlockShare),
			formatSignedPercent(operator.AdvantagePercent),
			operator.FormatInterval(UndefinedText),
			operator.Verdict,
		)
	}
	return table
}
