package sweep

import (
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/stats"
)

// Estimates contains the statistics of a sweep, from which its tables and figures are built.
type Estimates struct {
	Manifest
	// Runs counts the finished runs of all variants.
	Runs RunCounts `json:"runs"`
	// MissingCount is the number of runs in this shard that have not finished.
	MissingCount int `json:"missing"`
	// Metrics are the names of the estimated fields, in the order of [ViewOptions.Metrics] and then of the summary. A field
	// that no valid run defines is included only if the view has its exact name.
	Metrics []string `json:"metrics"`
	// RatioMetrics are those of Metrics whose means are ratios of sums over the seeds, and not averages of the runs' values.
	RatioMetrics []string `json:"ratios"`
	// BaselineSetting is the key.path=value that all baselines have, or "" if there are no axes.
	BaselineSetting string `json:"against"`
	// Variants is indexed by variant.
	Variants []VariantEstimate `json:"variants"`
	// FailedRuns lists the first invalid runs, followed by the first failed runs.
	FailedRuns []FailedRun `json:"troubled"`
	// Notes quotes, for each variant, the notes of its first run that has any, with the number of its runs that have notes.
	// Variants whose first notes are identical share one entry.
	Notes []string `json:"notes"`
}

// RunCounts counts runs by status.
type RunCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Invalid int `json:"invalid"`
}

func (c *RunCounts) addRun(status analysis.Status) {
	switch status {
	case analysis.StatusPassed:
		c.Passed++
	case analysis.StatusFailed:
		c.Failed++
	default:
		c.Invalid++
	}
}

// ValidCount returns the number of runs whose metrics are valid. It includes the failed runs, because excluding them would
// bias a mean.
func (c RunCounts) ValidCount() int { return c.Passed + c.Failed }

// Status returns the most severe status among the runs.
func (c RunCounts) Status() analysis.Status {
	switch {
	case c.Invalid > 0:
		return analysis.StatusInvalid
	case c.Failed > 0:
		return analysis.StatusFailed
	default:
		return analysis.StatusPassed
	}
}

// VariantEstimate contains the statistics of the valid runs of one variant.
type VariantEstimate struct {
	// Values contains the variant's value on each axis.
	Values []string  `json:"values"`
	Runs   RunCounts `json:"runs"`
	// Means is keyed by metric name.
	Means map[string]stats.Estimate `json:"means"`
	// Baseline is the index of the variant with which this one is compared, or nil if this variant is a baseline.
	Baseline *int `json:"baseline"`
	// PairCount is the number of seeds on which both this variant and its baseline have a valid run.
	PairCount int `json:"pairs"`
	// Differences estimates, by metric name, this variant minus its baseline on those seeds. It is empty for a baseline.
	Differences map[string]stats.Estimate `json:"differences"`
}

// FailedRun describes a run that failed or is invalid.
type FailedRun struct {
	// Variant is the index of the run's variant.
	Variant int             `json:"variant"`
	Seed    int64           `json:"seed"`
	Status  analysis.Status `json:"status"`
	// Reasons contains the reasons from the run's summary, separated by semicolons.
	Reasons string `json:"reasons"`
	// RunDirectory is the path of the run directory relative to the sweep directory, or "" if it was not kept.
	RunDirectory string `json:"trace"`
}

// ComputeEstimates computes the means and paired differences of the runs that have finished. It keeps the metrics of only
// one seed in memory at a time.
func (d *Directory) ComputeEstimates(view ViewOptions) (*Estimates, error) {
	baseline, err := d.findBaselineValue(view.BaselineSetting)
	if err != nil {
		return nil, err
	}

	estimates := &Estimates{Manifest: d.Manifest, MissingCount: d.countMissingRuns(), FailedRuns: []FailedRun{}}
	if len(d.Axes) > 0 {
		axis := d.Axes[baseline.axisIndex]
		estimates.BaselineSetting = axis.Key + "=" + axis.Values[baseline.valueIndex]
	}
	for variantIndex := range d.VariantCount() {
		variant := VariantEstimate{Values: d.ListValues(variantIndex), Baseline: d.findBaselineVariant(variantIndex, baseline)}
		estimates.Variants = append(estimates.Variants, variant)
	}

	aggregator := newRunAggregator(estimates)
	if err := d.ForEachRun(aggregator.addRun); err != nil {
		return nil, err
	}
	if err := aggregator.finalizeEstimates(view.Metrics); err != nil {
		return nil, err
	}
	return estimates, nil
}

// splitFieldName splits name immediately after its last dot. If it has no dot, prefix is "".
func splitFieldName(name string) (prefix, lastComponent string) {
	splitIndex := strings.LastIndex(name, ".") + 1
	return name[:splitIndex], name[splitIndex:]
}
