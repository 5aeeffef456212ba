package sweep

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/report"
)

// The limits on the content of a page. results.csv has the complete data.
const (
	maxPlottedVariants  = 200
	maxPlottedMetrics   = 24
	maxDescribedMetrics = 4
	maxReportedNotes    = 5
)

// BuildPage returns the report of the sweep, which may be incomplete.
func (d *Directory) BuildPage(view ViewOptions) (*report.Page, error) {
	estimates, err := d.ComputeEstimates(view)
	if err != nil {
		return nil, err
	}
	metrics := estimates.Metrics
	if len(view.Metrics) == 0 {
		metrics = estimates.HeadlineMetrics()
		slices.SortStableFunc(metrics, func(a, b string) int { return getMetricPriority(b) - getMetricPriority(a) })
	}

	status, severity := estimates.describeStatus()
	findings := estimates.listFindings(metrics)
	page := &report.Page{
		Kind:       "sweep",
		Title:      estimates.Name,
		Subtitle:   estimates.formatSubtitle(),
		Status:     status,
		Severity:   severity,
		Verdict:    findings[0],
		Findings:   findings[1:],
		Caveat:     estimates.formatCaveat(metrics),
		KeyMetrics: estimates.listRunCounts(),
		Provenance: estimates.listProvenance(),
	}

	for _, metric := range truncateList(metrics, maxPlottedMetrics) {
		estimates.addMetricFigures(page, metric)
	}
	if estimates.MissingCount > 0 {
		page.SetFigureWarning("INCOMPLETE SWEEP: " + report.FormatCount(estimates.MissingCount, "run") + " missing")
	}
	if len(estimates.FailedRuns) > 0 {
		page.Tables = append(page.Tables, estimates.buildFailedRunTable())
	}
	return page, nil
}

// priorityMetricSuffixes end the names of the headline metrics that come first on a page, in ascending order of priority.
var priorityMetricSuffixes = []string{".honest_loss_pct", ".revenue_rate_pct", ".advantage_pct", ".profit_pct"}

// getMetricPriority orders the headline metrics on a page, highest first.
func getMetricPriority(metric string) int {
	wholeRunMetric, _ := removeAttackQualifier(metric)
	return slices.IndexFunc(priorityMetricSuffixes, func(suffix string) bool { return strings.HasSuffix(wholeRunMetric, suffix) })
}

// truncateList returns the first maxCount of items, or all of them if there are fewer.
func truncateList[T any](items []T, maxCount int) []T { return items[:min(len(items), maxCount)] }

// describeStatus returns the text and the severity of the page's status badge.
func (e *Estimates) describeStatus() (string, report.Severity) {
	switch {
	case e.MissingCount > 0:
		return "incomplete", report.SeverityInvalid
	case e.Runs.Invalid > 0:
		return string(analysis.StatusInvalid), report.SeverityInvalid
	case e.Runs.Failed > 0:
		return fmt.Sprintf("%d failed", e.Runs.Failed), report.SeverityFailed
	default:
		return string(analysis.StatusPassed), report.SeverityPassed
	}
}

func (e *Estimates) formatSubtitle() string {
	lastSeed := e.FirstSeed + int64(e.SeedCount) - 1
	return fmt.Sprintf("%s · seeds %d to %d", report.FormatCount(len(e.Variants), "variant"), e.FirstSeed, lastSeed)
}

// formatCaveat returns the statistical limitations of a page that shows metrics.
func (e *Estimates) formatCaveat(metrics []string) string {
	if e.SeedCount == 1 {
		return "The sweep has one seed, so there are no intervals, and any difference may be due to chance."
	}

	caveat := "Intervals are 95% confidence intervals from Student's t, not corrected for multiple comparisons: " +
		"about one in twenty excludes the true value."
	if slices.ContainsFunc(metrics, e.hasPartialEstimate) {
		caveat += " An estimate marked with n uses only that many seeds: " +
			"on the others the metric is undefined, or the run is invalid or missing."
	}
	return caveat
}

// hasPartialEstimate reports whether any mean or difference of metric is partial.
func (e *Estimates) hasPartialEstimate(metric string) bool {
	return slices.ContainsFunc(e.Variants, func(variant VariantEstimate) bool {
		return e.isPartial(variant.Means[metric]) || e.isPartial(variant.Differences[metric])
	})
}

// isPartial reports whether estimate is defined, but is computed from fewer than all seeds.
func (e *Estimates) isPartial(estimate stats.Estimate) bool {
	return estimate.Mean != nil && estimate.Count != e.SeedCount
}

// formatEstimate returns estimate followed by unitSuffix and, if it is partial, by its sample size.
func (e *Estimates) formatEstimate(estimate stats.Estimate, unitSuffix string) string {
	text := estimate.String() + unitSuffix
	if e.isPartial(estimate) {
		text += fmt.Sprintf(" (n = %d)", estimate.Count)
	}
	return text
}

func (e *Estimates) listRunCounts() []report.NamedValue {
	return []report.NamedValue{
		{Name: "Passed", Value: strconv.Itoa(e.Runs.Passed), Note: "runs"},
		{Name: "Failed", Value: strconv.Itoa(e.Runs.Failed), Note: "runs, included in the means"},
		{Name: "Invalid", Value: strconv.Itoa(e.Runs.Invalid), Note: "runs, excluded from the means"},
	}
}

func (e *Estimates) listProvenance() []report.NamedValue {
	provenance := []report.NamedValue{
		{Name: "Run by", Value: fmt.Sprintf("wavetank %s on the %s engine", e.Build, e.Engine)},
		{Name: "Scenario", Value: e.Scenario},
	}
	for _, override := range e.Overrides {
		provenance = append(provenance, report.NamedValue{Name: "Set", Value: override})
	}
	for _, sample := range e.Samples {
		provenance = append(provenance, report.NamedValue{Name: "Sampled for each seed", Value: sample.String()})
	}
	return provenance
}

func (e *Estimates) buildFailedRunTable() report.Table {
	table := report.Table{
		Title:  "Runs that did not pass",
		Note:   ResultsFile + " lists every run.",
		Header: []string{"Variant", "Seed", "Status", "Reasons", "Directory"},
	}
	for _, run := range e.FailedRuns {
		variant := strings.Join(e.ListRunOverrides(run.Variant, run.Seed), ", ")
		seed := strconv.FormatInt(run.Seed, 10)
		table.Rows = append(table.Rows, []string{variant, seed, string(run.Status), run.Reasons, run.RunDirectory})
	}
	return table
}

// WriteRunReports writes a report into each run directory that the sweep kept.
func (d *Directory) WriteRunReports(ctx context.Context) error {
	var runDirectories []string
	err := d.ForEachRun(func(record RunRecord) error {
		if d.findRunDirectory(record) != "" {
			runDirectories = append(runDirectories, filepath.Join(d.Path, record.RunDirectory))
		}
		return nil
	})
	if err != nil {
		return err
	}

	runJob := func(_ context.Context, jobIndex int) (struct{}, error) {
		return struct{}{}, writeRunReport(runDirectories[jobIndex])
	}
	_, err = parallel.Collect(ctx, parallel.Pool{}, len(runDirectories), runJob)
	return err
}

func writeRunReport(runDirectory string) error {
	page, err := report.LoadRunPage(runDirectory)
	if err != nil {
		return err
	}
	return page.Save(filepath.Join(runDirectory, report.FileName))
}
