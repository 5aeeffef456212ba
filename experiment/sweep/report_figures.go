package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/report/figure"
)

// percentSuffix ends the name of a metric that is a percentage.
const percentSuffix = "_pct"

// metricUnits maps the suffix of a metric's name to its unit. The first match applies.
var metricUnits = []struct{ suffix, unit string }{
	{suffix: "advantage_pct", unit: "% more reward per hash than honest miners"},
	{suffix: "profit_pct", unit: "% more reward per hash, after penalties"},
	{suffix: "revenue_rate_pct", unit: "% more reward per day than by steady honest mining"},
	{suffix: percentSuffix, unit: "%"},
	{suffix: "_s", unit: "seconds"},
	{suffix: "_rate", unit: "fraction"},
	{suffix: "_share", unit: "fraction"},
	{suffix: ".fpr", unit: "fraction"},
	{suffix: ".f1", unit: "0 to 1"},
	{suffix: ".precision", unit: "0 to 1"},
	{suffix: ".recall", unit: "0 to 1"},
	{suffix: ".auc", unit: "0 to 1; 0.5 is chance"},
	{suffix: ".committed", unit: "heights"},
	{suffix: ".height", unit: "blocks"},
	{suffix: ".max_reorg", unit: "blocks"},
	{suffix: ".view_changes", unit: "rounds"},
}

// formatAxisLabel returns the last component of metric's name, followed by its unit if that is known.
func formatAxisLabel(metric string) string {
	_, shortName := splitFieldName(metric)
	wholeRunMetric, _ := removeAttackQualifier(metric)
	for _, entry := range metricUnits {
		if strings.HasSuffix(wholeRunMetric, entry.suffix) {
			return shortName + " (" + entry.unit + ")"
		}
	}
	return shortName
}

// addMetricFigures adds a figure of the means of metric to page. If a plotted variant has a baseline, it adds a figure of
// the paired differences beside it.
func (e *Estimates) addMetricFigures(page *report.Page, metric string) {
	title, _ := describeMetric(metric)
	differenceChart := e.buildDifferenceChart(metric)
	hasDifferences := len(differenceChart.Rows) > 0

	page.AddFigures(&figure.Figure{
		Name:        page.MakeUniqueFigureName("mean " + metric),
		Title:       title,
		Caption:     e.formatMeanCaption(metric),
		IsHalfWidth: hasDifferences,
		Chart:       e.buildMeanChart(metric),
	})
	if !hasDifferences {
		return
	}

	caption := fmt.Sprintf("%s, minus its value with %s on the same seed.", title, e.BaselineSetting)
	if e.SeedCount > 1 {
		caption += " Orange intervals exclude 0."
	}
	page.AddFigures(&figure.Figure{
		Name:        page.MakeUniqueFigureName("difference " + metric),
		Title:       "Paired difference",
		Caption:     caption,
		IsHalfWidth: true,
		Chart:       differenceChart,
	})
}

func (e *Estimates) formatMeanCaption(metric string) string {
	caption := fmt.Sprintf("The mean of %s over %s", metric, report.FormatCount(e.SeedCount, "seed"))
	if slices.Contains(e.RatioMetrics, metric) {
		caption += ", as a ratio of sums"
	}
	if e.SeedCount > 1 {
		caption += ", with its 95% interval"
	}
	if len(e.Axes) > 0 {
		caption += ", by " + strings.Join(e.listKeys(), " and ")
	}
	return caption + "."
}

// buildMeanChart returns a chart with a row for each plotted variant.
func (e *Estimates) buildMeanChart(metric string) *figure.IntervalChart {
	chart := &figure.IntervalChart{X: figure.Axis{Label: formatAxisLabel(metric)}}
	if strings.HasSuffix(metric, percentSuffix) {
		chart.X.IncludedValues = []float64{0}
	}

	for _, variant := range truncateList(e.Variants, maxPlottedVariants) {
		chart.Rows = append(chart.Rows, e.buildIntervalRow(variant, variant.Means[metric], figure.Blue))
	}
	return chart
}

// buildDifferenceChart returns a chart with a row for each plotted variant that has a baseline.
func (e *Estimates) buildDifferenceChart(metric string) *figure.IntervalChart {
	_, shortName := splitFieldName(metric)
	chart := &figure.IntervalChart{X: figure.Axis{Label: "Difference in " + shortName, IncludedValues: []float64{0}}}
	if strings.HasSuffix(metric, percentSuffix) {
		chart.X.Label += " (percentage points)"
	}

	for _, variant := range truncateList(e.Variants, maxPlottedVariants) {
		if variant.Baseline == nil {
			continue
		}
		difference := variant.Differences[metric]
		color := figure.Gray
		if difference.Excludes(0) {
			color = figure.Red // a vermilion, which the caption calls orange
		}
		chart.Rows = append(chart.Rows, e.buildIntervalRow(variant, difference, color))
	}
	return chart
}

// buildIntervalRow returns the chart row of estimate, labeled with the values of variant.
func (e *Estimates) buildIntervalRow(variant VariantEstimate, estimate stats.Estimate, color figure.Color) figure.IntervalRow {
	label := "all runs"
	if len(e.Axes) > 0 {
		label = strings.Join(variant.Values, ", ")
	}
	valueText := report.UndefinedText
	if estimate.Mean != nil {
		valueText = e.formatEstimate(estimate, "")
	}

	return figure.IntervalRow{
		Label:     label,
		Value:     report.ValueOrNaN(estimate.Mean),
		Low:       report.ValueOrNaN(estimate.Low),
		High:      report.ValueOrNaN(estimate.High),
		ValueText: valueText,
		Color:     color,
	}
}
