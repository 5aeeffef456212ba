package report

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/analysis"
)

// summarizeMiningAdversary adds the findings and the profit metric of the mining adversary with the given name.
func (b *runPageBuilder) summarizeMiningAdversary(name string) {
	metrics := b.summary.Adversaries[name]
	if metrics == nil {
		return
	}

	subject := fmt.Sprintf("The %s attacker", metrics.Kind)
	if name != metrics.Kind {
		subject += " " + quoteName(name)
	}
	if metrics.FromSeconds >= b.summary.DurationSeconds {
		b.page.addFinding("%s mined honestly: the run stopped before its attack began.", subject)
		return
	}
	if !b.summary.HasMeasuredAttack(metrics) {
		b.page.addFinding("%s attacked only during the warmup, so its attack was not measured.", subject)
		return
	}

	// The goal of double-spend and eclipse attacks is not the block reward, so their outcome precedes the profit.
	if metrics.AttemptCount != nil && metrics.SuccessCount != nil {
		b.page.addFinding("%s succeeded in %d of %s.", subject, *metrics.SuccessCount, FormatCount(*metrics.AttemptCount, "double spend"))
		if metrics.UnfinishedCount != nil && *metrics.UnfinishedCount > 0 {
			b.page.extendLastFinding("That includes %s.", FormatCount(*metrics.UnfinishedCount, "unfinished attempt"))
		}
	}
	if metrics.VictimBlocksLost != nil && metrics.FalseConfirmations != nil {
		b.page.addFinding("%s cost its victims %s, and showed them %s.",
			subject, FormatCount(*metrics.VictimBlocksLost, "block"), FormatCount(*metrics.FalseConfirmations, "false confirmation"))
	}
	b.summarizeProfit(name, subject)
}

// summarizeProfit adds the revenue findings and metrics of a mining adversary, for its attack interval.
// subject is the phrase that names it in a sentence.
func (b *runPageBuilder) summarizeProfit(adversaryName, subject string) {
	metrics := b.summary.Adversaries[adversaryName]
	profit, advantage := metrics.ProfitInAttackPercent, metrics.AdvantageInAttackPercent
	revenueRate := metrics.RevenueRateInAttackPercent
	isPartial := b.summary.HasPartialAttackInterval(metrics)
	intervalQualifier := ""
	if isPartial {
		intervalQualifier = " during its attack"
	}

	profitNote := "reward per hash, against honest miners"
	switch {
	case profit == nil || advantage == nil:
		b.page.addFinding("%s has an undefined profit: it spent no hashes, or the honest miners earned nothing to compare with.", subject)
	case b.scenario.HasDefense():
		b.page.addFinding("%s earned %s per hash than the honest miners after penalties%s, and %s before them.",
			subject, formatMoreOrLess(*profit), intervalQualifier, formatMoreOrLess(*advantage))
		profitNote = "per hash, after penalties; " + formatSignedPercent(advantage) + " before"
	default:
		b.page.addFinding("%s earned %s per hash than the honest miners%s.", subject, formatMoreOrLess(*profit), intervalQualifier)
	}
	baselinePhrase, revenueRateNote := b.describeRevenueBaseline()
	if revenueRate != nil {
		b.page.extendLastFinding("Per day, it earned %s than %s.", formatMoreOrLess(*revenueRate), baselinePhrase)
	}
	b.summarizeShares(metrics)

	if isPartial {
		profitNote += "; " + formatSignedPercent(metrics.ProfitPercent) + " with its honest time"
	}
	b.page.addKeyMetric("Profit of "+adversaryName, formatSignedPercent(profit), profitNote)
	if profit != nil {
		b.page.addKeyMetric("Revenue rate of "+adversaryName, formatSignedPercent(revenueRate), revenueRateNote)
	}
}

// describeRevenueBaseline returns the baseline of a revenue rate, as the end of a comparison and as the note of a key metric.
// The baseline has no attack at all, so with several mining adversaries a gain need not result from the adversary's own attack.
func (b *runPageBuilder) describeRevenueBaseline() (phrase, note string) {
	minerCount := 0
	for _, metrics := range b.summary.Adversaries {
		if metrics.BlockCount != nil && metrics.FromSeconds < b.summary.DurationSeconds {
			minerCount++
		}
	}
	if minerCount > 1 {
		return "if no miner attacked, which is the combined effect of all attacks", "per day, against a network without any attack"
	}
	return "by steady honest mining", "per day, against steady honest mining"
}

// summarizeShares adds a sentence on a mining adversary's shares of the blocks and of the hashes in its attack interval.
func (b *runPageBuilder) summarizeShares(metrics *analysis.AdversaryMetrics) {
	prefix, revenueShare, hashShare := "It", metrics.RevenueShare, metrics.HashShare
	if b.summary.HasPartialAttackInterval(metrics) {
		prefix, revenueShare, hashShare = "While it attacked, it", metrics.RevenueShareInAttack, metrics.HashShareInAttack
	}
	if revenueShare == nil || hashShare == nil {
		return
	}

	sentence := fmt.Sprintf("%s found %s of the best chain's blocks with %s of all hashes.",
		prefix, formatFractionAsPercent(revenueShare), formatFractionAsPercent(hashShare))
	if len(b.page.Findings) > 1 {
		b.page.extendLastFinding("%s", sentence)
	} else { // the first finding becomes the verdict, which must stay short
		b.page.addFinding("%s", sentence)
	}
}

func (b *runPageBuilder) summarizeDefense() {
	metrics := b.summary.Defense
	if metrics.Controller == nil || metrics.FlagCount == nil || metrics.ConfirmedCount == nil {
		return
	}

	if *metrics.FlagCount == 0 && *metrics.ConfirmedCount == 0 {
		b.page.addFinding("The defense raised no flag.")
	} else {
		b.page.addFinding("The defense raised %s and confirmed %d.", FormatCount(*metrics.FlagCount, "flag"), *metrics.ConfirmedCount)
	}
	if metrics.DetectionDelaySeconds != nil {
		b.page.extendLastFinding("Of the flags on an attacker that it confirmed, the first was raised %s after the attack began.",
			formatSeconds(metrics.DetectionDelaySeconds))
	}
	if metrics.Recall != nil {
		b.page.extendLastFinding("It penalized %s of the attack's blocks.", formatFractionAsPercent(metrics.Recall))
	}
	if metrics.HonestLossPercent != nil {
		lostFraction := *metrics.HonestLossPercent / 100
		b.page.extendLastFinding("Honest miners lost %s of their rewards.", formatFractionAsPercent(&lostFraction))
	}

	b.page.addKeyMetric("Defense F1", formatMetric("%.3f", metrics.F1),
		"precision "+formatMetric("%.3f", metrics.Precision)+", recall "+formatMetric("%.3f", metrics.Recall))
	b.page.addKeyMetric("False positives", formatFractionAsPercent(metrics.FPR), "of the non-attack blocks")
}

func (b *runPageBuilder) summarizeGovernance() {
	metrics := b.summary.Defense.Governance
	counts := []*int64{metrics.ProposedCount, metrics.PassedCount, metrics.RejectedCount, metrics.ActivatedCount, metrics.RolledBackCount}
	if slices.Contains(counts, nil) {
		return
	}

	if *metrics.ProposedCount == 0 {
		b.page.addFinding("The controller proposed no change of the defense's parameters.")
		return
	}
	b.page.addFinding("The controller made %s: the miners passed %d and rejected %d.",
		FormatCount(*metrics.ProposedCount, "proposal"), *metrics.PassedCount, *metrics.RejectedCount)
	b.page.extendLastFinding("Of those passed, %d became active and %d had to be rolled back.",
		*metrics.ActivatedCount, *metrics.RolledBackCount)
}

func (b *runPageBuilder) summarizeDeployment() {
	metrics := b.summary.Defense.Deployment
	if metrics.NodeCount != nil && metrics.CheckCount != nil && metrics.DisagreementCount != nil {
		b.page.addFinding("The defense ran on %s, with %s in %s.",
			FormatCount(*metrics.NodeCount, "node"),
			FormatCount(*metrics.DisagreementCount, "disagreement"),
			FormatCount(*metrics.CheckCount, "check"))
	}
	if metrics.PolicyHash != nil {
		b.page.addProvenance("Defense policy", *metrics.PolicyHash)
	}
}
