package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/report"
)

// listFindings returns the sentences at the top of a page that shows metrics, most important first. There is at least one.
func (e *Estimates) listFindings(metrics []string) []string {
	var findings []string
	addFinding := func(format string, args ...any) { findings = append(findings, fmt.Sprintf(format, args...)) }

	if e.MissingCount > 0 {
		addFinding("This sweep is incomplete. It lacks %s, and the estimates use only the finished runs.",
			report.FormatCount(e.MissingCount, "run"))
	}
	if e.Runs.Invalid > 0 {
		addFinding("Invalid runs, %d in total, are excluded. That may bias the means; --resume retries them.", e.Runs.Invalid)
	}
	for _, metric := range truncateList(metrics, maxDescribedMetrics) {
		findings = append(findings, e.describeMeans(metric))
	}
	if e.Runs.Failed > 0 {
		addFinding("%d of %s failed an expectation or a safety check, or stalled. The table below lists the reasons.",
			e.Runs.Failed, report.FormatCount(e.Runs.ValidCount(), "valid run"))
	}

	for _, note := range truncateList(e.Notes, maxReportedNotes) {
		addFinding("Note: %s.", note)
	}
	if omittedCount := len(e.Notes) - maxReportedNotes; omittedCount > 0 {
		addFinding("%s has %s.", ResultsFile, report.FormatCount(omittedCount, "more note"))
	}

	if len(metrics) == 0 {
		addFinding("No valid run defines a metric to show.")
	}
	if e.Shard.Count > 1 {
		addFinding("This is only shard %s of a larger sweep.", e.Shard)
	}
	if len(e.Variants) > maxPlottedVariants || len(metrics) > maxPlottedMetrics {
		addFinding("Only the first %d variants and %d metrics are plotted. %s contains all of them.",
			maxPlottedVariants, maxPlottedMetrics, ResultsFile)
	}
	return findings
}

// describeMeans returns a finding that states the range of the means of metric across the variants.
func (e *Estimates) describeMeans(metric string) string {
	title, unitSuffix := describeMetric(metric)
	formatMean := func(variantIndex int) string {
		return e.formatEstimate(e.Variants[variantIndex].Means[metric], unitSuffix)
	}
	formatMeanWithVariant := func(variantIndex int) string {
		return formatMean(variantIndex) + " with " + strings.Join(e.ListOverrides(variantIndex), " and ")
	}

	minIndex, maxIndex, definedCount := e.findExtremeMeans(metric)
	switch {
	case definedCount == 0:
		return title + " is undefined in every run."
	case len(e.Variants) == 1:
		return fmt.Sprintf("%s is %s.", title, formatMean(minIndex))
	case definedCount == 1:
		return fmt.Sprintf("%s is %s, and no other variant has a value.", title, formatMeanWithVariant(minIndex))
	case minIndex == maxIndex:
		return fmt.Sprintf("%s is %s, and has the same mean wherever else it is defined.", title, formatMeanWithVariant(minIndex))
	}

	finding := fmt.Sprintf("%s ranges from %s, to %s.", title, formatMeanWithVariant(minIndex), formatMeanWithVariant(maxIndex))
	if e.areDifferencesInsignificant(metric) {
		finding += " No difference from " + e.BaselineSetting + " is statistically significant."
		if len(e.Axes) > 1 {
			finding += " Only that key is compared."
		}
	}
	return finding
}

// findExtremeMeans returns the indexes of the first variants with the smallest and the largest mean of metric, and the
// number of variants in which that mean is defined. The indexes are meaningless if definedCount is 0.
func (e *Estimates) findExtremeMeans(metric string) (minIndex, maxIndex, definedCount int) {
	var minMean, maxMean float64
	for variantIndex, variant := range e.Variants {
		mean := variant.Means[metric].Mean
		if mean == nil {
			continue
		}

		if definedCount == 0 || *mean < minMean {
			minIndex, minMean = variantIndex, *mean
		}
		if definedCount == 0 || *mean > maxMean {
			maxIndex, maxMean = variantIndex, *mean
		}
		definedCount++
	}
	return minIndex, maxIndex, definedCount
}

// areDifferencesInsignificant reports whether at least one paired difference of metric has a confidence interval, and all
// such intervals contain 0.
func (e *Estimates) areDifferencesInsignificant(metric string) bool {
	hasInterval := func(variant VariantEstimate) bool { return variant.Differences[metric].Margin != nil }
	isSignificant := func(variant VariantEstimate) bool { return variant.Differences[metric].Excludes(0) }
	return slices.ContainsFunc(e.Variants, hasInterval) && !slices.ContainsFunc(e.Variants, isSignificant)
}

// describeMetric returns a title for metric, which can start a sentence, and the unit that follows its value. The title of
// a metric without a description is its name.
func describeMetric(metric string) (title, unitSuffix string) {
	wholeRunMetric, isAttackForm := removeAttackQualifier(metric)
	title, unitSuffix = describeWholeRunMetric(wholeRunMetric)
	switch {
	case title == "":
		return metric, ""
	case isAttackForm:
		return title + " during its attack", unitSuffix
	default:
		return title, unitSuffix
	}
}

// describeWholeRunMetric is describeMetric for a name without attackQualifier. The title is "" if metric has no description.
func describeWholeRunMetric(metric string) (title, unitSuffix string) {
	adversaryName, fieldName := splitAdversaryMetric(metric)
	switch fieldName {
	case "advantage_pct":
		return "The advantage of “" + adversaryName + "”", "%"
	case "profit_pct":
		return "The profit of “" + adversaryName + "”", "%"
	case "revenue_rate_pct":
		return "The change in the daily revenue of “" + adversaryName + "”", "%"
	case "success_rate":
		return "The success rate of “" + adversaryName + "”", ""
	case "revenue_share":
		return "The share of blocks found by “" + adversaryName + "”", ""
	case "defense.f1":
		return "The defense's F1", ""
	case "defense.honest_loss_pct":
		return "The honest miners' loss", "%"
	case "trust.auc":
		return "The AUC of trust", ""
	case "chain.stale_rate":
		return "The share of stale blocks", ""
	case "chain.mean_interval_s":
		return "The block interval", " s"
	case "chain.mean_wait_s":
		return "The wait for the next block", " s"
	case "commits.interval_p50_s":
		return "The median time between commits", " s"
	case "commits.interval_p99_s":
		return "The 99th percentile of the time between commits", " s"
	case "commits.max_interval_s":
		return "The longest time between commits", " s"
	default:
		return "", ""
	}
}

// splitAdversaryMetric splits a metric of the form adversaries.NAME.FIELD, where NAME may contain dots. For any other
// metric it returns "" and metric.
func splitAdversaryMetric(metric string) (adversaryName, fieldName string) {
	nameAndField, hasPrefix := strings.CutPrefix(metric, "adversaries.")
	adversaryName, fieldName, hasField := strings.CutLast(nameAndField, ".")
	if !hasPrefix || !hasField {
		return "", metric
	}
	return adversaryName, fieldName
}
