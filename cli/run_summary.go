package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wavetank/wavetank/analysis"
)

// runDetails are the values in the text output of a run that are not part of its summary.
type runDetails struct {
	engineName   string
	wallDuration time.Duration
	runDirectory string
	// reportPath is "" if no report was written.
	reportPath string
}

// summaryWriter writes the lines of a run's text output. Each of its section methods writes nothing if the run lacks that feature.
type summaryWriter struct {
	// columns aligns the tab-separated label and text of each line.
	columns io.Writer
	summary *analysis.Summary
}

// writeRunSummary writes the text output of a run: a headline, the main metrics, and the paths of the output files.
func writeRunSummary(w io.Writer, summary *analysis.Summary, details runDetails) {
	simulatedDuration := truncateForDisplay(analysis.TimeFromSeconds(summary.DurationSeconds))
	fmt.Fprintf(w, "%s %s: %s simulated in %.1fs (engine %s, seed %d)\n",
		summary.Name, summary.Status, simulatedDuration, details.wallDuration.Seconds(), details.engineName, summary.Seed)

	columns := newColumnWriter(w)
	defer columns.Flush()
	writer := summaryWriter{columns: columns, summary: summary}

	// The metrics of an invalid run would be misleading.
	if summary.Status != analysis.StatusInvalid {
		writer.writeAllSections()
	}
	writer.writeLine("directory", "%s", details.runDirectory)
	if details.reportPath != "" {
		writer.writeLine("report", "%s", details.reportPath)
	}
}

// writeLine writes label in the first column, and the formatted text in the second.
func (w summaryWriter) writeLine(label, format string, args ...any) {
	fmt.Fprintf(w.columns, "  %s\t%s\n", label, fmt.Sprintf(format, args...))
}

func (w summaryWriter) writeAllSections() {
	w.writeChainSection()
	w.writeCommitteeSection()
	w.writeWorkloadSection()
	w.writeUtilizationLine()
	w.writeAdversarySection()
	w.writeDefenseSection()
	w.writeDeploymentSection()
	w.writeTrustSection()
	w.writeNetworkSection()

	for _, note := range w.summary.Notes {
		w.writeLine("NOTE", "%s", note)
	}
	for _, reason := range w.summary.Reasons {
		w.writeLine("FAILED", "%s", reason)
	}
	w.writeLine("digest", "%s", w.summary.Digest)
}

func (w summaryWriter) writeChainSection() {
	metrics := w.summary.Chain
	if metrics == (analysis.ChainMetrics{}) { // the protocol has no chain
		return
	}

	convergence := formatConvergence(metrics.Converged)
	if metrics.MinedCount == 0 {
		w.writeLine("chain", "height %d, a block every %s, %s",
			metrics.Height, formatMetric("%.3fs", metrics.MeanIntervalSeconds), convergence)
		w.writeWaitingLine("%.3fs")
		return
	}

	w.writeLine("chain", "height %d, a block every %s, %s stale, deepest reorg %d, %s",
		metrics.Height, formatMetric("%.1fs", metrics.MeanIntervalSeconds), formatAsPercent("%.2f%%", metrics.StaleRate),
		metrics.MaxReorgDepth, convergence)
	w.writeWaitingLine("%.1fs")
	w.writeLine("propagation", "median %s, 90th percentile %s",
		formatMetric("%.3gs", metrics.PropagationP50Seconds), formatMetric("%.3gs", metrics.PropagationP90Seconds))
}

// writeWaitingLine writes the mean wait for a block and the longest block interval, each with secondsFormat.
func (w summaryWriter) writeWaitingLine(secondsFormat string) {
	metrics := w.summary.Chain
	w.writeLine("waiting", "mean %s until the next block, longest interval %s",
		formatMetric(secondsFormat, metrics.MeanWaitSeconds), formatMetric(secondsFormat, metrics.MaxIntervalSeconds))
}

func formatConvergence(isConverged *bool) string {
	switch {
	case isConverged == nil:
		return "no honest node is live"
	case *isConverged:
		return "converged"
	default:
		return "NOT converged"
	}
}

// writeCommitteeSection writes the PBFT metrics, any warnings about the committee, and the result of the safety check.
func (w summaryWriter) writeCommitteeSection() {
	metrics := w.summary.PBFT
	if metrics.RoundCount == nil {
		if w.summary.Commits.Height != nil {
			w.writeCommitsLine()
			w.writeSafetyLine()
		}
		return
	}

	w.writeLine("pbft", "%d heights committed in %d rounds (%d rejected, %d timed out), %s from proposal to commit",
		*metrics.CommittedHeight, *metrics.RoundCount, *metrics.RejectedCount, *metrics.TimedOutCount,
		formatMetric("%.3gs", metrics.MeanCommitSeconds))
	w.writeCommitsLine()
	if w.summary.IsCommitteeStalled() {
		stallDuration := truncateForDisplay(analysis.TimeFromSeconds(*metrics.SinceCommitSeconds))
		w.writeLine("committee", "NOTHING COMMITTED in the last %s; a round that no quorum decides is not counted", stallDuration)
	}
	if *metrics.BoundExceeded {
		w.writeLine("committee", "%d of %d validators are faulty, which EXCEEDS THE BOUND of %d",
			*metrics.FaultyCount, *metrics.ValidatorCount, *metrics.ToleratedFaults)
	}
	if *metrics.InvalidCommitCount > 0 {
		w.writeLine("committee", "%d invalid blocks were committed", *metrics.InvalidCommitCount)
	}
	if *metrics.EquivocationCount > 0 {
		w.writeLine("committee", "%d proofs of equivocation", *metrics.EquivocationCount)
	}
	w.writeSafetyLine()
}

func (w summaryWriter) writeSafetyLine() {
	safetyReport := w.summary.Safety
	progress := safetyReport.Progress
	if safetyReport.ProgressUnknownReason != "" {
		progress += ": " + safetyReport.ProgressUnknownReason
	}
	w.writeLine("safety", "%d violations, progress %s", safetyReport.ViolationCount, progress)
}

// writeCommitsLine writes the times between heights, and the attacks under which they were measured.
func (w summaryWriter) writeCommitsLine() {
	attackSuffix := ""
	if attacks := w.summary.DescribeVotingAttacks(); attacks != "" {
		attackSuffix = ", under " + attacks
	}
	metrics := w.summary.Commits
	w.writeLine("commits", "between heights: median %s, 99th percentile %s, longest %s%s",
		formatMetric("%.3fs", metrics.IntervalP50Seconds), formatMetric("%.3fs", metrics.IntervalP99Seconds),
		formatMetric("%.3fs", metrics.MaxIntervalSeconds), attackSuffix)
}

func (w summaryWriter) writeWorkloadSection() {
	metrics := w.summary.Workload
	if metrics.OfferedRate == nil {
		return
	}
	w.writeLine("workload", "%s of %.6g offered tx/s, backlog %d; latency median %s, 99th percentile %s",
		formatMetric("%.5g", metrics.Throughput), *metrics.OfferedRate, *metrics.Backlog,
		formatMetric("%.3fs", metrics.LatencyP50Seconds), formatMetric("%.3fs", metrics.LatencyP99Seconds))
}

// writeAdversarySection writes the metrics of each mining adversary, sorted by name.
func (w summaryWriter) writeAdversarySection() {
	for _, name := range slices.Sorted(maps.Keys(w.summary.Adversaries)) {
		metrics := w.summary.Adversaries[name]
		if metrics.BlockCount != nil {
			w.writeMiningAdversary(name, metrics)
		}
	}
}

func (w summaryWriter) writeMiningAdversary(name string, metrics *analysis.AdversaryMetrics) {
	overallRevenue := formatRevenue(metrics.RevenueShare, metrics.HashShare,
		metrics.AdvantagePercent, metrics.ProfitPercent, metrics.RevenueRatePercent)
	attackRevenue := formatRevenue(metrics.RevenueShareInAttack, metrics.HashShareInAttack,
		metrics.AdvantageInAttackPercent, metrics.ProfitInAttackPercent, metrics.RevenueRateInAttackPercent)
	switch {
	case w.summary.MeasurementStart() >= analysis.TimeFromSeconds(w.summary.DurationSeconds):
		w.writeLine(name, "not measured: the run stopped during the warmup")
		return
	case !w.summary.HasMeasuredAttack(metrics):
		w.writeLine(name, "while mining honestly, %s", overallRevenue)
		return
	case w.summary.HasPartialAttackInterval(metrics):
		w.writeLine(name, "during the attack, %s", attackRevenue)
		w.writeLine(name, "with its honest time, %s", overallRevenue)
	default:
		w.writeLine(name, "%s", attackRevenue)
	}

	switch {
	case metrics.AttemptCount != nil:
		w.writeLine(name, "%d of %d double spends succeeded (%s), %d unfinished",
			*metrics.SuccessCount, *metrics.AttemptCount, formatAsPercent("%.1f%%", metrics.SuccessRate), *metrics.UnfinishedCount)
	case metrics.VictimBlocksLost != nil:
		w.writeLine(name, "its victims lost %d blocks and saw %d false confirmations",
			*metrics.VictimBlocksLost, *metrics.FalseConfirmations)
	}
}

func formatRevenue(revenueShare, hashShare, advantagePercent, profitPercent, revenueRatePercent *float64) string {
	return fmt.Sprintf("%s of the blocks for %s of the hashes: advantage %s, profit %s, revenue rate %s",
		formatAsPercent("%.1f%%", revenueShare), formatAsPercent("%.1f%%", hashShare),
		formatMetric("%+.1f%%", advantagePercent), formatMetric("%+.1f%%", profitPercent), formatMetric("%+.1f%%", revenueRatePercent))
}

func (w summaryWriter) writeNetworkSection() {
	metrics := w.summary.Network
	w.writeLine("network", "%d frames sent, %d dropped", metrics.Sent, metrics.Dropped)
	if metrics.MeanLatenessSeconds != nil {
		w.writeLine("lateness", "mean %s, maximum %s, in virtual time",
			formatAsMilliseconds(metrics.MeanLatenessSeconds), formatAsMilliseconds(metrics.MaxLatenessSeconds))
	}
}

// writeUtilizationLine writes each resource that worked for at least 1% of the run at some node.
func (w summaryWriter) writeUtilizationLine() {
	const minShare = 0.01
	var phrases []string
	for _, use := range w.summary.Utilization.ListUses() {
		if use.Share >= minShare {
			phrases = append(phrases, fmt.Sprintf("%s %.0f%%", use.Label, 100*use.Share))
		}
	}
	if len(phrases) > 0 {
		w.writeLine("busiest", "%s", strings.Join(phrases, ", "))
	}
}
