package sweep

import (
	"slices"
	"strings"
)

// attackQualifier distinguishes the name of an adversary's metric over its attack interval from that over the whole run.
const attackQualifier = "_in_attack"

// headlineMetric selects metrics that are shown by default.
type headlineMetric struct {
	pattern string
	// redundantWith, if not "", is the last name component of a sibling field. The metric is omitted if its formatted mean
	// equals the sibling's in every variant.
	redundantWith string
}

var headlineMetrics = []headlineMetric{
	{pattern: "adversaries.*.revenue_share"},
	{pattern: "adversaries.*.advantage_pct"},
	{pattern: "adversaries.*.profit_pct", redundantWith: "advantage_pct"},
	{pattern: "adversaries.*.revenue_rate_pct"},
	{pattern: "adversaries.*.success_rate"},
	{pattern: "defense.f1"},
	{pattern: "defense.honest_loss_pct"},
	{pattern: "trust.auc"},
	{pattern: "workload.throughput_tps"},
	{pattern: "workload.latency_p50_s"},
	{pattern: "workload.latency_p99_s"},
	{pattern: "workload.backlog"},
	{pattern: "chain.stale_rate"},
	{pattern: "chain.mean_interval_s"},
	{pattern: "chain.mean_wait_s"},
	{pattern: "pbft.committed"},
	{pattern: "pbft.view_changes"},
	{pattern: "commits.interval_p50_s"},
	{pattern: "commits.interval_p99_s"},
	{pattern: "commits.max_interval_s"},
}

// HeadlineMetrics returns the subset of e.Metrics that is shown when the user selects none. An adversary's metrics are those of
// its attack interval. It omits a metric that is undefined in every variant, or that duplicates another.
func (e *Estimates) HeadlineMetrics() []string {
	var metrics []string
	for _, headline := range headlineMetrics {
		for _, metric := range e.Metrics {
			if !matchFieldName(headline.pattern, metric) {
				continue
			}

			// An empty redundantWith refers to no field, so the comparison is then with an undefined mean.
			prefix, _ := splitFieldName(metric)
			shownMetric := e.selectAttackForm(metric)
			if e.hasDifferentMeans(shownMetric, e.selectAttackForm(prefix+headline.redundantWith)) {
				metrics = append(metrics, shownMetric)
			}
		}
	}
	return metrics
}

// selectAttackForm returns the name of metric over the attack interval, if there is such a metric and its means are different.
// Otherwise it returns metric.
func (e *Estimates) selectAttackForm(metric string) string {
	attackForm := metric + attackQualifier
	if stem, isPercent := strings.CutSuffix(metric, percentSuffix); isPercent {
		attackForm = stem + attackQualifier + percentSuffix
	}

	isDefined := e.hasDifferentMeans(attackForm, "")
	if isDefined && e.hasDifferentMeans(attackForm, metric) {
		return attackForm
	}
	return metric
}

// hasDifferentMeans reports whether the formatted means of two metrics differ in some variant.
func (e *Estimates) hasDifferentMeans(metric, otherMetric string) bool {
	return slices.ContainsFunc(e.Variants, func(variant VariantEstimate) bool {
		return variant.Means[metric].String() != variant.Means[otherMetric].String()
	})
}

// removeAttackQualifier returns the name of the whole-run form of metric, and whether metric covers only the attack interval.
func removeAttackQualifier(metric string) (wholeRunMetric string, isAttackForm bool) {
	prefix, lastComponent := splitFieldName(metric)
	before, after, isAttackForm := strings.Cut(lastComponent, attackQualifier)
	return prefix + before + after, isAttackForm
}
