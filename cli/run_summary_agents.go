package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// writeDefenseSection writes the detection metrics of the defense, its flags, and its effect on block rewards.
func (w summaryWriter) writeDefenseSection() {
	metrics := w.summary.Defense
	if metrics.Controller == nil {
		return
	}

	w.writeLine("defense", "%s: F1 %s (precision %s, recall %s), %s false positives",
		*metrics.Controller, formatMetric("%.3f", metrics.F1), formatMetric("%.3f", metrics.Precision),
		formatMetric("%.3f", metrics.Recall), formatAsPercent("%.2f%%", metrics.FPR))
	w.writeLine("flags", "%d raised, %d confirmed, %d released; %s",
		*metrics.FlagCount, *metrics.ConfirmedCount, *metrics.ReleasedCount, formatDetectionDelay(metrics.DetectionDelaySeconds))

	ledger := metrics.Ledger
	w.writeLine("rewards", "%.0f mined: %.1f paid, %.1f held, %.1f forfeited; honest miners lost %s",
		*ledger.Mined, *ledger.Paid, *ledger.Held, *ledger.Forfeited, formatMetric("%.2f%%", metrics.HonestLossPercent))
}

func formatDetectionDelay(delaySeconds *float64) string {
	if delaySeconds == nil {
		return "no flag raised on an attacker during its attack was confirmed"
	}
	delay := truncateForDisplay(units.Time(*delaySeconds) * units.Second)
	return "the first confirmed flag on an attacker was raised after " + delay.String()
}

// writeDeploymentSection writes how the defense policy was verified, executed and governed.
func (w summaryWriter) writeDeploymentSection() {
	deployment := w.summary.Defense.Deployment
	if deployment.PolicyHash != nil && (*deployment.Pinned || *deployment.Signed) {
		w.writeLine("policy", "%s, %s and %s",
			*deployment.PolicyHash, formatPredicate("pinned", *deployment.Pinned), formatPredicate("signed", *deployment.Signed))
	}
	if deployment.StateCount != nil {
		w.writeLine("fixed point", "the same action as float32 in %s of %d states",
			formatAsPercent("%.2f%%", deployment.FloatAgreement), *deployment.StateCount)
	}
	if deployment.NodeCount != nil {
		w.writeLine("agreement", "%d nodes evaluated their own chains: %d disagreements in %d checks",
			*deployment.NodeCount, *deployment.DisagreementCount, *deployment.CheckCount)
	}

	governance := w.summary.Defense.Governance
	if governance.ProposedCount != nil {
		w.writeLine("governance", "%d proposed, %d passed, %d rejected, %d activated, %d rolled back",
			*governance.ProposedCount, *governance.PassedCount, *governance.RejectedCount, *governance.ActivatedCount,
			*governance.RolledBackCount)
	}
}

// formatPredicate returns adjective, with the prefix "not " unless isTrue.
func formatPredicate(adjective string, isTrue bool) string {
	if isTrue {
		return adjective
	}
	return "not " + adjective
}

// writeTrustSection writes the final trust tiers of the validators and, with trust.govern, the committee changes.
func (w summaryWriter) writeTrustSection() {
	metrics := w.summary.Trust
	if len(metrics.Tiers) == 0 {
		return
	}

	text := formatTierCounts(metrics.Tiers)
	if metrics.AUC != nil {
		text += fmt.Sprintf("; AUC %.2f", *metrics.AUC)
	}
	w.writeLine("trust", "%s", text)

	if metrics.CommitteeChangeCount != nil {
		w.writeLine("govern", "%d changes committed; removed: %s; barred from proposing: %s",
			*metrics.CommitteeChangeCount, cmp.Or(*metrics.RemovedNodes, "none"), cmp.Or(*metrics.BarredNodes, "none"))
	}
}

// formatTierCounts returns the number of validators in each tier, and lists those below the highest tier.
// An example is "17 high, 0 watch, 3 low (n4-n6)".
func formatTierCounts(tierByNodeName map[string]string) string {
	var tierDescriptions []string
	for _, tier := range []string{trace.TierHigh, trace.TierWatch, trace.TierLow} {
		nodes := findNodesInTier(tierByNodeName, tier)
		description := fmt.Sprintf("%d %s", len(nodes), tier)
		if tier != trace.TierHigh && len(nodes) > 0 {
			description += fmt.Sprintf(" (%s)", units.SelectNodes(nodes...))
		}
		tierDescriptions = append(tierDescriptions, description)
	}
	return strings.Join(tierDescriptions, ", ")
}

// findNodesInTier returns the nodes in tier, in unspecified order. It skips a name that is not a valid node name.
func findNodesInTier(tierByNodeName map[string]string, tier string) []units.Node {
	var nodes []units.Node
	for nodeName, nodeTier := range tierByNodeName {
		if nodeTier != tier {
			continue
		}

		var node units.Node
		if err := node.UnmarshalText([]byte(nodeName)); err == nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
