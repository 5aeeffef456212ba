package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/experiment/sweep"
)

// maxSweepListLength is the maximum number of failed runs, and of notes, in the status of a sweep.
const maxSweepListLength = 5

// printSweepResult prints the estimates of a sweep, followed by its status. It returns the exit code of the worst run,
// or [exitInvalid] if runs are missing.
func (a *app) printSweepResult(sweepDirectory *sweep.Directory, view sweepViewFlags) error {
	estimates, err := sweepDirectory.ComputeEstimates(view.options)
	if err != nil {
		return err
	}

	printErr := a.printResultInFormat(view.format, estimates, func(w io.Writer) {
		metricNames := estimates.Metrics
		if len(view.options.Metrics) == 0 {
			metricNames = estimates.HeadlineMetrics()
		}
		writeTables(w, view.format, buildSweepTables(estimates, metricNames))
	})

	// With JSON, Markdown or LaTeX, the status goes to standard error, so that standard output can be used unmodified.
	statusOutput := a.stderr
	if !a.isJSONOutput && view.format == tableFormatPlain {
		statusOutput = a.stdout
		fmt.Fprintln(statusOutput)
	}
	writeSweepStatus(statusOutput, estimates, sweepDirectory.Path)

	switch {
	case printErr != nil:
		return printErr
	case estimates.MissingCount > 0:
		return exitInvalid
	default:
		return convertStatusToExitCode(estimates.Runs.Status())
	}
}

// buildSweepTables returns the table of means and, if any variant has a baseline, the table of paired differences.
func buildSweepTables(estimates *sweep.Estimates, metricNames []string) []resultTable {
	var axisKeys []string
	for _, axis := range estimates.Axes {
		axisKeys = append(axisKeys, axis.Key)
	}

	hasUnsuccessfulRuns := estimates.Runs.Failed+estimates.Runs.Invalid > 0
	runCountColumns := []string{"runs"}
	if hasUnsuccessfulRuns {
		runCountColumns = append(runCountColumns, "failed", "invalid")
	}

	means := resultTable{
		title:           "Means with 95% confidence intervals",
		header:          slices.Concat(axisKeys, runCountColumns, metricNames),
		textColumnCount: len(axisKeys),
	}
	differences := resultTable{
		title:           "Differences from " + estimates.BaselineSetting + ", paired by seed",
		header:          slices.Concat(axisKeys, []string{"pairs"}, metricNames),
		textColumnCount: len(axisKeys),
	}
	for _, variant := range estimates.Variants {
		runCounts := []int{variant.Runs.ValidCount() + variant.Runs.Invalid}
		if hasUnsuccessfulRuns {
			runCounts = append(runCounts, variant.Runs.Failed, variant.Runs.Invalid)
		}
		means.addRow(buildVariantRow(variant.Values, runCounts, metricNames, variant.Means)...)

		if variant.Baseline != nil {
			differences.addRow(buildVariantRow(variant.Values, []int{variant.PairCount}, metricNames, variant.Differences)...)
		}
	}

	if len(differences.rows) == 0 {
		return []resultTable{means}
	}
	return []resultTable{means, differences}
}

// buildVariantRow returns a row that consists of axisValues, counts, and the estimate of each metric in metricNames.
func buildVariantRow(axisValues []string, counts []int, metricNames []string, estimateByMetric map[string]stats.Estimate) []tableCell {
	var row []tableCell
	for _, value := range axisValues {
		row = append(row, newTextCell(value))
	}
	for _, count := range counts {
		row = append(row, newTextCell(strconv.Itoa(count)))
	}
	for _, metricName := range metricNames {
		row = append(row, newEstimateCell(estimateByMetric[metricName]))
	}
	return row
}

// writeSweepStatus writes the number of runs by status, the first runs that did not pass, the notes, and the path of the results.
func writeSweepStatus(w io.Writer, estimates *sweep.Estimates, sweepPath string) {
	shardSuffix := ""
	if estimates.Shard.Count > 1 {
		shardSuffix = fmt.Sprintf(", shard %s", estimates.Shard)
	}
	runCounts := estimates.Runs
	fmt.Fprintf(w, "%s, %s%s: %d passed, %d failed, %d invalid\n",
		sanitizeText(estimates.Name), formatSeedRange(estimates.FirstSeed, estimates.SeedCount), shardSuffix,
		runCounts.Passed, runCounts.Failed, runCounts.Invalid)
	for _, sample := range estimates.Samples {
		fmt.Fprintf(w, "Sampled for each seed: %s\n", sanitizeText(sample.String()))
	}
	if runCounts.Invalid > 0 {
		fmt.Fprintln(w, "Invalid runs are excluded from the means; --resume retries them.")
	}

	writeFailedRuns(w, estimates, sweepPath)
	writeSweepNotes(w, estimates.Notes)

	if estimates.MissingCount > 0 {
		fmt.Fprintf(w, "%d runs have not ended yet.\n", estimates.MissingCount)
	} else {
		fmt.Fprintf(w, "A row for each run: %s\n", filepath.Join(sweepPath, sweep.ResultsFile))
	}
}

// writeFailedRuns lists the first failed or invalid runs, each with its run directory or, if that was not kept, a command that repeats it.
func writeFailedRuns(w io.Writer, estimates *sweep.Estimates, sweepPath string) {
	listedRuns := estimates.FailedRuns[:min(len(estimates.FailedRuns), maxSweepListLength)]
	for _, run := range listedRuns {
		parameters := append(estimates.ListRunOverrides(run.Variant, run.Seed), fmt.Sprintf("seed %d", run.Seed))
		fmt.Fprintf(w, "  %s, %s: %s\n", sanitizeText(strings.Join(parameters, ", ")), run.Status, sanitizeText(run.Reasons))
		if run.RunDirectory != "" {
			fmt.Fprintf(w, "    trace: %s\n", filepath.Join(sweepPath, run.RunDirectory))
		} else {
			fmt.Fprintf(w, "    rerun: %s\n", sanitizeText(estimates.FormatRunCommand(run.Variant, run.Seed)))
		}
	}

	omittedCount := estimates.Runs.Failed + estimates.Runs.Invalid - maxSweepListLength
	if omittedCount > 0 {
		fmt.Fprintf(w, "  and %d more\n", omittedCount)
	}
}

func writeSweepNotes(w io.Writer, notes []string) {
	for _, note := range notes[:min(len(notes), maxSweepListLength)] {
		fmt.Fprintf(w, "NOTE %s\n", sanitizeText(note))
	}

	omittedCount := len(notes) - maxSweepListLength
	if omittedCount > 0 {
		fmt.Fprintf(w, "and %d more notes; --json lists them\n", omittedCount)
	}
}
