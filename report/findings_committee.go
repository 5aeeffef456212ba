package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func (b *runPageBuilder) summarizeTrust() {
	metrics := b.summary.Trust
	if len(metrics.Scores) == 0 {
		return
	}

	lowTierNodes := b.listLowTierNodes()
	tierFinding := "No validator ended in the lowest trust tier."
	if len(lowTierNodes) > 0 {
		tierFinding = fmt.Sprintf("At the end, the lowest trust tier contained %s.", units.SelectNodes(lowTierNodes...))
	}

	if metrics.DetectionRate != nil {
		startedNodes, pendingNodes := b.partitionByzantineValidators()
		subject := "Byzantine validators"
		if len(pendingNodes) > 0 {
			subject += " that attacked"
		}
		b.page.addFinding("At the end of the attack, the %s trust model ranked %.0f%% of the %s below every honest one.",
			b.scenario.Trust.Model.Kind, 100**metrics.DetectionRate, subject)

		if slices.Equal(units.SelectNodes(lowTierNodes...).Nodes, startedNodes) {
			tierFinding += " Those are exactly the " + subject + "."
		} else {
			tierFinding += fmt.Sprintf(" The %s are %s.", subject, units.SelectNodes(startedNodes...))
		}
		if len(pendingNodes) > 0 {
			tierFinding += fmt.Sprintf(" The attack of %s had not begun by the last round.", units.SelectNodes(pendingNodes...))
		}
	}

	if metrics.HonestLowTierCount != nil && *metrics.HonestLowTierCount > 0 {
		tierFinding += fmt.Sprintf(" %s entered that tier at some time.", FormatCount(*metrics.HonestLowTierCount, "honest validator"))
	}
	b.page.addFinding("%s", tierFinding)

	if metrics.RemovedNodes != nil && metrics.BarredNodes != nil {
		b.page.addFinding("Removed from the committee: %s. Still in the committee, but barred from proposing: %s.",
			cmp.Or(*metrics.RemovedNodes, "none"), cmp.Or(*metrics.BarredNodes, "none"))
	}
	b.page.addKeyMetric("Trust AUC", formatMetric("%.2f", metrics.AUC), "1 is a perfect ranking, 0.5 is chance")
}

// listLowTierNodes returns the validators that ended in the lowest trust tier.
func (b *runPageBuilder) listLowTierNodes() []units.Node {
	tierByNodeName := b.summary.Trust.Tiers

	var nodes []units.Node
	for _, nodeName := range slices.Sorted(maps.Keys(tierByNodeName)) {
		var node units.Node
		err := node.UnmarshalText([]byte(nodeName))
		if err == nil && tierByNodeName[nodeName] == trace.TierLow {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// partitionByzantineValidators splits the Byzantine validators into those whose attack had started by the last round,
// which are the ones that the trust metrics count, and those whose attack had not.
func (b *runPageBuilder) partitionByzantineValidators() (startedNodes, pendingNodes []units.Node) {
	rounds := b.committee.rounds
	for _, node := range b.scenario.FaultyValidators().Nodes {
		if len(rounds) > 0 && b.chain.GroundTruth.FindVotingLabel(node).At > rounds[len(rounds)-1].decidedAt {
			pendingNodes = append(pendingNodes, node)
		} else {
			startedNodes = append(startedNodes, node)
		}
	}
	return startedNodes, pendingNodes
}

func (b *runPageBuilder) summarizeCommittee() {
	metrics := b.summary.PBFT
	counts := []*int64{
		metrics.RoundCount, metrics.CommittedHeight, metrics.RejectedCount,
		metrics.TimedOutCount, metrics.InvalidCommitCount, metrics.EquivocationCount,
	}
	if slices.Contains(counts, nil) {
		return
	}

	b.page.addFinding("%s", b.describeCommits("committee", " in "+FormatCount(*metrics.RoundCount, "round")))
	if b.summary.IsCommitteeStalled() {
		b.page.addFinding("It committed nothing in the last %s. A round without a quorum is never decided, and is not counted.",
			formatSeconds(metrics.SinceCommitSeconds))
	}
	if metrics.FaultyCount != nil && metrics.ToleratedFaults != nil && *metrics.FaultyCount > *metrics.ToleratedFaults {
		b.page.addFinding("Adversaries control %s. PBFT tolerates %d in this committee, and gives no guarantees beyond that.",
			FormatCount(*metrics.FaultyCount, "validator"), *metrics.ToleratedFaults)
	}
	if *metrics.InvalidCommitCount > 0 {
		b.page.addFinding("It committed %s.", FormatCount(*metrics.InvalidCommitCount, "invalid block"))
	}
	if *metrics.EquivocationCount > 0 {
		b.page.addFinding("Validators collected %s of equivocation.", FormatCount(*metrics.EquivocationCount, "proof"))
	}
	b.addUnknownProgressFinding()

	b.page.addKeyMetric("Committed", fmt.Sprint(*metrics.CommittedHeight),
		fmt.Sprintf("heights; %s rejected, %d timed out", FormatCount(*metrics.RejectedCount, "round"), *metrics.TimedOutCount))
	b.addCommitIntervalMetric()
	b.page.addKeyMetric("Accepted round", formatSeconds(metrics.MeanCommitSeconds), "mean, from its proposal to the commit")
}

func (b *runPageBuilder) addUnknownProgressFinding() {
	if safetyResult := b.summary.Safety; safetyResult.Progress == safety.ProgressUnknown {
		b.page.addFinding("Whether it keeps making progress is unknown: %s.", safetyResult.ProgressUnknownReason)
	}
}

func (b *runPageBuilder) addCommitIntervalMetric() {
	commits := b.summary.Commits
	b.page.addKeyMetric("Between heights", formatSeconds(commits.IntervalP50Seconds),
		fmt.Sprintf("median; 99th percentile %s, longest %s",
			formatSeconds(commits.IntervalP99Seconds), formatSeconds(commits.MaxIntervalSeconds)))
}

// describeCommits returns the headline of the committer, a noun: the attacks on it, what it committed, and how long a height took.
// roundsPhrase follows the number of heights.
func (b *runPageBuilder) describeCommits(committer, roundsPhrase string) string {
	subject := "The " + committer
	if attacks := b.summary.DescribeVotingAttacks(); attacks != "" {
		subject = "Under " + attacks + ", the " + committer
	}

	// A stall is reported separately, and is no violation of safety.
	violationCount := b.summary.Safety.ViolationCount
	if b.summary.Safety.Progress == safety.ProgressViolated {
		violationCount--
	}
	violations := "no safety violation"
	if violationCount > 0 {
		violations = FormatCount(violationCount, "safety violation")
	}

	commits := b.summary.Commits
	height := *cmp.Or(commits.Height, b.summary.PBFT.CommittedHeight) // a format-1 summary has no section commits
	headline := fmt.Sprintf("%s committed %s%s, with %s.", subject, FormatCount(height, "height"), roundsPhrase, violations)
	if commits.MaxIntervalSeconds != nil && height > 0 {
		headline += fmt.Sprintf(" The time between heights had a median of %s, a 99th percentile of %s and a maximum of %s.",
			formatSeconds(commits.IntervalP50Seconds), formatSeconds(commits.IntervalP99Seconds), formatSeconds(commits.MaxIntervalSeconds))
	}
	return headline
}
