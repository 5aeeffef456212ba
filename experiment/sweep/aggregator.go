package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/stats"
)

// maxListedRunsPerStatus limits the invalid runs and the failed runs in Estimates.FailedRuns. results.csv lists all.
const maxListedRunsPerStatus = 100

// runAggregator computes an Estimates from run records, which must be added in seed order.
type runAggregator struct {
	estimates *Estimates
	// fieldNames contains the names of the fields of all valid runs.
	fieldNames fieldNameSet
	// samplesByMetric is indexed by metric name and then by variant. It has only the metrics that some valid run defines.
	samplesByMetric map[string][]metricSamples
	// ratioSamplesByMetric is indexed in the same way. It has only the metrics whose totals some valid run defines.
	ratioSamplesByMetric map[string][]ratioSamples
	notesByVariant       []variantNotes

	// currentSeed is the seed of the latest record.
	currentSeed int64
	// currentMetricsByVariant contains the defined metrics of each valid run on currentSeed, until they are paired.
	currentMetricsByVariant map[int]runMetrics
}

// runMetrics contains the defined values and ratios of one run, by metric name.
type runMetrics struct {
	values map[string]float64
	ratios map[string]*stats.Ratio
}

// metricSamples accumulates one metric of one variant.
type metricSamples struct {
	values stats.Sample
	// differences contains the variant's value minus its baseline's, for each seed on which both are defined.
	differences stats.Sample
}

// ratioSamples is the equivalent of metricSamples for a metric that is a quotient of totals.
type ratioSamples struct {
	values, differences stats.RatioSample
}

// variantNotes counts the valid runs of one variant that have notes, and keeps the seed and the notes of the first.
type variantNotes struct {
	runCount  int
	firstSeed int64
	firstText string
}

// newRunAggregator returns an aggregator that completes estimates, whose Variants must have their Values and Baseline.
func newRunAggregator(estimates *Estimates) *runAggregator {
	return &runAggregator{
		estimates:               estimates,
		samplesByMetric:         map[string][]metricSamples{},
		ratioSamplesByMetric:    map[string][]ratioSamples{},
		notesByVariant:          make([]variantNotes, len(estimates.Variants)),
		currentMetricsByVariant: map[int]runMetrics{},
	}
}

// addRun adds one run. It never fails, and returns an error only to match the parameter of [Directory.ForEachRun].
func (a *runAggregator) addRun(record RunRecord) error {
	if record.Seed != a.currentSeed {
		a.pairCurrentSeed()
		a.currentSeed = record.Seed
	}

	fields := record.FlattenSummary()
	a.addStatus(record, fields.getReasons())
	if record.Status == analysis.StatusInvalid {
		return nil
	}

	a.fieldNames.addFields(fields)
	a.addNotes(record, fields.listNotes())
	valueByMetric := a.addValues(record.Variant, fields)
	ratioByMetric := a.addRatios(record.Variant, fields, valueByMetric)
	a.currentMetricsByVariant[record.Variant] = runMetrics{values: valueByMetric, ratios: ratioByMetric}
	return nil
}

// addStatus counts the run, and lists it in FailedRuns if it did not pass and the limit for its status is not exceeded.
func (a *runAggregator) addStatus(record RunRecord, reasons string) {
	estimates := a.estimates
	estimates.Runs.addRun(record.Status)
	estimates.Variants[record.Variant].Runs.addRun(record.Status)

	failedRun := FailedRun{
		Variant:      record.Variant,
		Seed:         record.Seed,
		Status:       record.Status,
		Reasons:      reasons,
		RunDirectory: record.RunDirectory,
	}
	switch {
	case record.Status == analysis.StatusFailed && estimates.Runs.Failed <= maxListedRunsPerStatus:
		estimates.FailedRuns = append(estimates.FailedRuns, failedRun)
	case record.Status == analysis.StatusInvalid && estimates.Runs.Invalid <= maxListedRunsPerStatus:
		earlierInvalidCount := estimates.Runs.Invalid - 1
		estimates.FailedRuns = slices.Insert(estimates.FailedRuns, earlierInvalidCount, failedRun)
	}
}

func (a *runAggregator) addNotes(record RunRecord, notes []string) {
	if len(notes) == 0 {
		return
	}

	entry := &a.notesByVariant[record.Variant]
	if entry.runCount == 0 {
		entry.firstSeed = record.Seed
		entry.firstText = strings.Join(notes, "; ")
	}
	entry.runCount++
}

// addValues adds the defined metrics among fields to the variant's samples, and returns them.
func (a *runAggregator) addValues(variantIndex int, fields Fields) map[string]float64 {
	valueByMetric := map[string]float64{}
	for _, field := range fields {
		value := field.ParseMetric()
		if value == nil {
			continue
		}
		valueByMetric[field.Name] = *value

		samplesByVariant := a.samplesByMetric[field.Name]
		if samplesByVariant == nil {
			samplesByVariant = make([]metricSamples, len(a.estimates.Variants))
			a.samplesByMetric[field.Name] = samplesByVariant
		}
		samplesByVariant[variantIndex].values.Add(value)
	}
	return valueByMetric
}

// addRatios adds the totals behind each of fields that has any to the variant's samples, and returns them. That includes a null
// field, because a run whose own denominator is 0 still contributes to the sums.
func (a *runAggregator) addRatios(variantIndex int, fields Fields, valueByMetric map[string]float64) map[string]*stats.Ratio {
	ratioByMetric := map[string]*stats.Ratio{}
	for _, field := range fields {
		ratio := buildRatio(field.Name, valueByMetric)
		if !ratio.IsDefined() {
			continue
		}
		ratioByMetric[field.Name] = ratio

		if a.ratioSamplesByMetric[field.Name] == nil {
			a.ratioSamplesByMetric[field.Name] = make([]ratioSamples, len(a.estimates.Variants))
		}
		a.ratioSamplesByMetric[field.Name][variantIndex].values.Add(ratio)
	}
	return ratioByMetric
}

// pairCurrentSeed adds the differences between each variant and its baseline on a.currentSeed, and discards that seed's
// metrics. Each sample receives at most one value, so the iteration order of the maps does not affect the result.
func (a *runAggregator) pairCurrentSeed() {
	for variantIndex, run := range a.currentMetricsByVariant {
		variant := &a.estimates.Variants[variantIndex]
		if variant.Baseline == nil {
			continue
		}
		baselineRun, hasValidBaseline := a.currentMetricsByVariant[*variant.Baseline]
		if !hasValidBaseline {
			continue
		}

		variant.PairCount++
		for metric, value := range run.values {
			if baselineValue, isDefined := baselineRun.values[metric]; isDefined {
				a.samplesByMetric[metric][variantIndex].differences.AddDifference(&value, &baselineValue)
			}
		}
		for metric, ratio := range run.ratios {
			a.ratioSamplesByMetric[metric][variantIndex].differences.AddDifference(ratio, baselineRun.ratios[metric])
		}
	}
	clear(a.currentMetricsByVariant)
}

// finalizeEstimates sets the metrics that match metricPatterns, their estimates and the notes, after the last run is added.
func (a *runAggregator) finalizeEstimates(metricPatterns []string) error {
	a.pairCurrentSeed()

	metrics, err := a.selectMetrics(metricPatterns)
	if err != nil {
		return err
	}
	a.estimates.Metrics = metrics
	a.estimates.RatioMetrics = slices.DeleteFunc(slices.Clone(metrics), func(metric string) bool { return !a.hasTotals(metric) })

	for variantIndex := range a.estimates.Variants {
		a.estimateVariant(variantIndex)
	}
	a.estimates.Notes = append(a.listMissingTotalsNote(), a.summarizeNotes()...)
	return nil
}

// isDefined reports whether the field is a number or a boolean in some valid run.
func (a *runAggregator) isDefined(fieldName string) bool { return a.samplesByMetric[fieldName] != nil }

// hasTotals reports whether some valid run defines the totals of which metric is a quotient.
func (a *runAggregator) hasTotals(metric string) bool { return a.ratioSamplesByMetric[metric] != nil }

// selectMetrics returns the names of the metrics that match patterns, or of all metrics if patterns is empty. The result is
// never nil, so that it is encoded as a JSON array.
func (a *runAggregator) selectMetrics(patterns []string) ([]string, error) {
	metrics := []string{}
	if len(patterns) == 0 {
		for _, name := range a.fieldNames.names {
			if a.isDefined(name) {
				metrics = append(metrics, name)
			}
		}
		return metrics, nil
	}

	// The fields of a variant without a valid run are unknown, so a pattern without a match is then not an error.
	hasUnknownFields := slices.ContainsFunc(a.estimates.Variants, func(variant VariantEstimate) bool {
		return variant.Runs.ValidCount() == 0
	})
	for _, pattern := range patterns {
		hasMatch := false
		for _, name := range a.fieldNames.names {
			if !matchFieldName(pattern, name) {
				continue
			}
			hasMatch = true

			// A field that is requested by its exact name is included even if no run defines it.
			isSelected := a.isDefined(name) || pattern == name
			if isSelected && !slices.Contains(metrics, name) {
				metrics = append(metrics, name)
			}
		}
		if !hasMatch && !hasUnknownFields {
			return nil, newUnknownMetricError(pattern)
		}
	}
	return metrics, nil
}

// estimateVariant sets the variant's Means and Differences for each selected metric.
func (a *runAggregator) estimateVariant(variantIndex int) {
	variant := &a.estimates.Variants[variantIndex]
	variant.Means = map[string]stats.Estimate{}
	variant.Differences = map[string]stats.Estimate{}

	for _, metric := range a.estimates.Metrics {
		values, differences := a.getSamples(metric, variantIndex)

		// The metric was null or absent in each run or pair that the samples lack.
		values.PadWithUndefined(variant.Runs.ValidCount())
		differences.PadWithUndefined(variant.PairCount)

		variant.Means[metric] = values.Estimate()
		if variant.Baseline != nil {
			variant.Differences[metric] = differences.Estimate()
		}
	}
}

// estimator is a [stats.Sample] or a [stats.RatioSample].
type estimator interface {
	PadWithUndefined(totalCount int)
	Estimate() stats.Estimate
}

// getSamples returns the samples from which the variant's mean and paired difference of metric are estimated.
func (a *runAggregator) getSamples(metric string, variantIndex int) (values, differences estimator) {
	switch {
	case a.hasTotals(metric):
		samples := &a.ratioSamplesByMetric[metric][variantIndex]
		return &samples.values, &samples.differences
	case a.isDefined(metric):
		samples := &a.samplesByMetric[metric][variantIndex]
		return &samples.values, &samples.differences
	default:
		return &stats.Sample{}, &stats.Sample{}
	}
}

// listMissingTotalsNote returns a note if a selected metric is a quotient of totals that the stored summaries lack, as those of a
// format-1 sweep may. The result is never nil.
func (a *runAggregator) listMissingTotalsNote() []string {
	for _, metric := range a.estimates.Metrics {
		if findRatioBuilder(metric) != nil && a.isDefined(metric) && !a.hasTotals(metric) {
			const noteFormat = "the stored runs lack the totals behind ratios such as %s, so those are averages of the runs' values, " +
				"which are biased for short runs; repeat the sweep with this build"
			return []string{fmt.Sprintf(noteFormat, metric)}
		}
	}
	return []string{}
}

// summarizeNotes returns the entries of [Estimates.Notes] that quote the runs' notes.
func (a *runAggregator) summarizeNotes() []string {
	runCountByText := map[string]int{}
	for _, entry := range a.notesByVariant {
		runCountByText[entry.firstText] += entry.runCount
	}

	var notes []string
	validCount := a.estimates.Runs.ValidCount()
	for variantIndex, entry := range a.notesByVariant {
		runCount := runCountByText[entry.firstText]
		if runCount == 0 {
			continue
		}
		delete(runCountByText, entry.firstText) // later variants with the same text get no entry

		runSettings := append(a.estimates.ListRunOverrides(variantIndex, entry.firstSeed), fmt.Sprintf("seed %d", entry.firstSeed))
		exampleRun := strings.Join(runSettings, ", ")
		notes = append(notes, fmt.Sprintf("in %d of %d runs, such as %s: %s", runCount, validCount, exampleRun, entry.firstText))
	}
	return notes
}
