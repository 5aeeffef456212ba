package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/analysis"
)

// The summarize methods in the findings files convert a run's summary to findings and key metrics. They compute no
// metric themselves, so the page always agrees with summary.json.

// fillInvalidRunPage fills in the page of an invalid run, or of a killed run, for which summary is nil.
func (b *runPageBuilder) fillInvalidRunPage(summary *analysis.Summary) {
	page := b.page
	page.Severity = SeverityInvalid
	if summary == nil {
		page.Status = "incomplete"
		page.Verdict = "This run did not finish, so it has no results."
		page.addFinding("It has no summary: it was killed, or it was still running when this page was generated. " +
			"Its last rows may be missing.")
	} else {
		page.Status = string(analysis.StatusInvalid)
		page.Verdict = "This run is invalid, so it has no results."
		for _, reason := range summary.Reasons {
			page.addFinding("Cause: %s.", reason)
		}
	}
	page.Caveat = "The figures show the stored part of the trace, for debugging. An emulator failure can look like an attack. " +
		"Do not cite them as results."

	b.addFiguresAndTables()
	page.SetFigureWarning(strings.ToUpper(page.Status) + " RUN: not a result")
}

// fillValidRunPage fills in the page of a run that passed or failed.
func (b *runPageBuilder) fillValidRunPage(summary *analysis.Summary) {
	b.summary = summary
	page := b.page
	page.Status = string(summary.Status)
	page.Caveat = "This is one seed, so every metric includes random variation; “wavetank sweep” gives intervals over many seeds."
	if summary.Status == analysis.StatusPassed {
		page.Severity = SeverityPassed
		page.Caveat = "Passed means only that no expectation or safety check failed. " + page.Caveat
	} else {
		page.Severity = SeverityFailed
		for _, reason := range summary.Reasons {
			page.addFinding("The run failed: %s.", reason)
		}
	}

	// The findings are in order of importance, and the first becomes the verdict. There is always at least one.
	for _, name := range slices.Concat(b.miningAdversaryNames, b.unstartedMinerNames) {
		b.summarizeMiningAdversary(name)
	}
	b.summarizeDefense()
	b.summarizeGovernance()
	b.summarizeDeployment()
	b.summarizeTrust()
	b.summarizeWorkload()
	b.summarizeCommittee()
	b.summarizeMemberCommits()
	b.summarizeChain()
	for _, note := range summary.Notes {
		page.addFinding("Note: %s.", note)
	}
	page.Verdict = page.Findings[0]
	page.Findings = page.Findings[1:]

	page.addProvenance("Trace digest", summary.Digest)
	page.addTable(b.buildExpectationTable())
	b.addFiguresAndTables()
}

func (b *runPageBuilder) summarizeChain() {
	if b.scenario.HasOutsideProtocol() && b.scenario.ProtocolSpec.NeverCommits {
		return
	}
	convergence := b.describeConvergence()
	if !b.scenario.HasMining() {
		b.page.addFinding("%s", convergence)
		b.addWaitingMetric()
		return
	}

	metrics := b.summary.Chain
	if metrics.MinedCount == 0 {
		b.page.addFinding("No block was mined.")
	} else {
		b.page.addFinding("The best chain reached height %d. %s", metrics.Height, convergence)
	}

	b.page.addKeyMetric("Block interval", formatSeconds(metrics.MeanIntervalSeconds),
		"mean; the target is "+formatDuration(b.scenario.Mining.BlockTime))
	b.addWaitingMetric()
	minedNote := fmt.Sprintf("of %d mined", metrics.MinedCount)
	if b.summary.WarmupSeconds > 0 && metrics.MeasuredMinedCount != nil {
		minedNote = fmt.Sprintf("of %d mined after the warmup", *metrics.MeasuredMinedCount)
	}
	b.page.addKeyMetric("Stale blocks", formatFractionAsPercent(metrics.StaleRate),
		fmt.Sprintf("%s; deepest reorg: %d", minedNote, metrics.MaxReorgDepth))
	b.page.addKeyMetric("Propagation", formatSeconds(metrics.PropagationP50Seconds),
		"median; 90th percentile "+formatSeconds(metrics.PropagationP90Seconds))
}

func (b *runPageBuilder) addWaitingMetric() {
	metrics := b.summary.Chain
	b.page.addKeyMetric("Wait for a block", formatSeconds(metrics.MeanWaitSeconds),
		"mean; longest interval: "+formatSeconds(metrics.MaxIntervalSeconds))
}

// describeConvergence returns a sentence on whether the honest nodes ended on the same chain.
func (b *runPageBuilder) describeConvergence() string {
	hasConverged := b.summary.Chain.Converged
	if hasConverged == nil {
		return "No honest node was live at the end."
	}
	if *hasConverged {
		return fmt.Sprintf("The live honest nodes ended on one chain, ignoring its last %d blocks.", analysis.ConvergenceDepth)
	}

	description := "The live honest nodes did not converge: some ended on another branch, or far behind."
	if b.scenario.HasMining() {
		description += " Blocks on other branches count as stale, and earn nothing."
	}
	return description
}
