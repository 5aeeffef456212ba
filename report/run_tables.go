package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxTableRowCount is the maximum number of rows in a table of trace rows or of peers.
const maxTableRowCount = 50

// keepLatestRows returns the last maxTableRowCount of rows. If that omits any, it extends table.Note with the name of
// the file that contains them all.
func keepLatestRows[R trace.Row](table *Table, rows []R) []R {
	if len(rows) <= maxTableRowCount {
		return rows
	}

	truncationNote := fmt.Sprintf("The last %d of %d rows; trace/%s.jsonl contains all.", maxTableRowCount, len(rows), rows[0].Table())
	table.Note = strings.TrimSpace(table.Note + " " + truncationNote)
	return rows[len(rows)-maxTableRowCount:]
}

// formatGroundTruth returns adversaryName, or "honest" for honestGroup.
func formatGroundTruth(adversaryName string) string {
	return cmp.Or(adversaryName, "honest")
}

func (b *runPageBuilder) buildExpectationTable() Table {
	table := Table{Title: "Expectations", Header: []string{"Outcome", "Expression", "Values"}}
	for _, expectation := range b.summary.Expectations {
		outcome := "FAILED"
		if expectation.Passed {
			outcome = "held"
		}
		table.addRow(outcome, expectation.Expression, expectation.Detail)
	}
	return table
}

func (b *runPageBuilder) buildFlagTable() Table {
	table := Table{
		Title:       "Flags and their evidence",
		IsCollapsed: true,
		Header:      []string{"Time", "Height", "Operator", "Ground truth", "Change", "Blocks", "Score", "p-value", "Pattern"},
	}
	flags := b.collector.defense.Flags
	if len(flags) == 0 {
		return table
	}

	groupByOperator := b.mapOperatorsToGroups()
	for _, flag := range keepLatestRows(&table, flags) {
		table.addRow(
			formatDuration(flag.At),
			fmt.Sprint(flag.Height),
			flag.Operator,
			formatGroundTruth(groupByOperator[flag.Operator]),
			flag.Kind,
			fmt.Sprint(flag.BlockCount),
			formatMetric("%.3f", flag.Score),
			formatMetric("%.2g", flag.PValue),
			flag.Pattern,
		)
	}
	return table
}

func (b *runPageBuilder) buildGovernanceTable() Table {
	table := Table{
		Title:       "Steps of the proposals",
		Note:        "After a rollback, the parameters are those restored.",
		IsCollapsed: true,
		Header:      []string{"Time", "Height", "Proposal", "Step", "Theta", "Alpha", "Cooldown", "Evidence"},
	}
	for _, event := range keepLatestRows(&table, b.listProposalEvents()) {
		table.addRow(
			formatDuration(event.At),
			fmt.Sprint(event.DecidedHeight),
			fmt.Sprint(event.ProposalNumber),
			formatGovernanceEventKind(event),
			fmt.Sprintf("%.4g", event.Theta),
			fmt.Sprintf("%.4g%%", 100*event.Alpha),
			fmt.Sprint(event.Cooldown),
			formatGovernanceEvidence(event),
		)
	}
	return table
}

// formatGovernanceEvidence lists the vote count and the measurements that event contains.
func formatGovernanceEvidence(event *trace.GovernanceEvent) string {
	var parts []string
	if event.BlockCount > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s in favor", event.VoteCount, FormatCount(event.BlockCount, "block")))
	}
	if event.PenalizedShare != nil { // penalties were measured, although FPR may still be undefined
		parts = append(parts, "known-honest blocks penalized: "+formatFractionAsPercent(event.FPR))
	}
	if event.IntervalGrowth != nil {
		growthPercent := 100 * *event.IntervalGrowth
		parts = append(parts, "block interval "+formatSignedPercent(&growthPercent))
	}
	return strings.Join(parts, "; ")
}

func (b *runPageBuilder) buildCommitteeChangeTable() Table {
	table := Table{
		Title:  "Changes of the committee",
		Header: []string{"Time", "From height", "Validator", "Ground truth", "Change", "Members", "Quorum"},
	}
	for _, change := range keepLatestRows(&table, b.committee.changes) {
		table.addRow(
			formatDuration(change.At),
			fmt.Sprint(change.Height),
			change.Subject.String(),
			formatGroundTruth(b.findVotingAdversary(change.Subject)),
			formatCommitteeChangeKind(change.Change),
			change.Members,
			fmt.Sprint(change.Quorum),
		)
	}
	return table
}

// formatCommitteeChangeKind returns the label of kind, or kind itself if it is unknown.
func formatCommitteeChangeKind(kind string) string {
	for _, style := range committeeChangeStyles {
		if style.kind == kind {
			return style.label
		}
	}
	return kind
}

func (b *runPageBuilder) buildFaultTable() Table {
	table := Table{Title: "Faults", Header: []string{"Kind", "Target", "From", "Until", "Effect"}}
	for faultIndex, fault := range b.scenario.Faults {
		scope := fault.Value.Where()
		until := "the end"
		if scope.For > 0 {
			until = scope.EndTime().String()
		}
		target := netem.NewFrameFilter(fault.Value).DescribeTarget()
		table.addRow(fault.Kind, target, scope.At.String(), until, b.describeFaultEffect(faultIndex))
	}
	return table
}

// describeFaultEffect returns the effect of a fault if the page has a summary, and otherwise the fault's state at endTime.
func (b *runPageBuilder) describeFaultEffect(faultIndex int) string {
	fault := b.scenario.Faults[faultIndex].Value
	scope, effect := fault.Where(), fault.Effect()
	switch {
	case scope.At >= b.endTime:
		return "not started"
	case b.summary != nil && (effect.Skew != 0 || effect.Surge != 0): // clock and hashrate faults affect no frames
		return "applied to " + FormatCount(len(scope.Nodes.Nodes), "node")
	case b.summary != nil && faultIndex < len(b.summary.Faults):
		return FormatCount(b.summary.Faults[faultIndex].FrameCount, "frame") + " dropped or delayed"
	case scope.IsActive(b.endTime):
		return "active"
	default:
		return "ended"
	}
}

func (b *runPageBuilder) buildPeerTable() Table {
	table := Table{Title: "Peers", IsCollapsed: true, Header: []string{"Node", "Role", "Links"}}
	if b.isInvalidRun() {
		return table
	}

	if b.scenario.HasMining() {
		table.Header = append(table.Header, "Hashrate share", "Best-chain blocks")
	}
	if b.scenario.HasCommittee() {
		table.Header = append(table.Header, "Dissented", "Absent")
	}
	if b.collector.commits != nil {
		table.Header = append(table.Header, "Committed height")
	}
	if b.committee.hasTrustScores() {
		table.Header = append(table.Header, "Trust (0 to 100)")
	}

	nodes := b.rankPeers()
	if len(nodes) > maxTableRowCount {
		table.Note = fmt.Sprintf("%d of %d: adversaries, then validators, then the largest miners.", maxTableRowCount, len(nodes))
		nodes = nodes[:maxTableRowCount]
	}

	degreeByNode := computeNodeDegrees(b.scenario)
	blockCountByNode := map[units.Node]int{}
	for _, block := range b.chain.BestChain {
		blockCountByNode[b.chain.GroundTruth.ResolveMiner(block)]++
	}

	for _, node := range nodes {
		cells := []string{node.String(), b.describePeerRole(node), fmt.Sprint(degreeByNode[node])}
		if b.scenario.HasMining() {
			cells = append(cells, b.formatMinerCells(node, blockCountByNode[node])...)
		}
		if validator := b.committee.findValidator(node); validator != nil {
			cells = append(cells, formatValidatorCells(validator)...)
		}
		if commits := b.collector.commits; commits != nil {
			cells = append(cells, commits.formatCommittedHeight(node))
		}
		padding := make([]string, len(table.Header)-len(cells))
		table.addRow(append(cells, padding...)...)
	}
	return table
}

// rankPeers returns all nodes: adversaries, then validators, then the others, each in descending order of hashrate.
func (b *runPageBuilder) rankPeers() []units.Node {
	const validatorPriority, adversaryPriority = 1, 2

	priorityByNode := make([]int, b.scenario.Nodes)
	for _, validator := range b.committee.validators {
		priorityByNode[validator.node] = validatorPriority
	}
	for _, label := range orchestrator.BuildAdversaryLabels(b.scenario) {
		if b.resolveAdversaryName(label) != honestGroup {
			priorityByNode[label.Node] = adversaryPriority
		}
	}

	shareByNode := b.scenario.HashrateShares
	nodes := units.ListFirstNodes(b.scenario.Nodes)
	slices.SortFunc(nodes, func(first, second units.Node) int {
		return cmp.Or(
			cmp.Compare(priorityByNode[second], priorityByNode[first]),
			cmp.Compare(shareByNode[second], shareByNode[first]),
			cmp.Compare(first, second),
		)
	})
	return nodes
}

// describePeerRole returns the names of the adversaries that control node, or "honest". On the live page it also
// marks a node that is crashed or partitioned off.
func (b *runPageBuilder) describePeerRole(node units.Node) string {
	adversaryNames := []string{b.findMiningAdversary(node), b.findVotingAdversary(node)}
	adversaryNames = slices.DeleteFunc(adversaryNames, func(name string) bool { return name == honestGroup })

	role := formatGroundTruth(strings.Join(adversaryNames, ", "))
	if b.isRunning && isNodeIsolated(b.scenario, node, b.endTime) {
		role += " (crashed or partitioned)"
	}
	return role
}

// formatMinerCells returns the hashrate share of node and its number of best-chain blocks. Without labels, blocks with
// synthetic operator names cannot be attributed, so that number is unknown for an adversary with fresh identities.
func (b *runPageBuilder) formatMinerCells(node units.Node, blockCount int) []string {
	share := formatFractionAsPercent(&b.scenario.HashrateShares[node])
	if b.collector.areLabelsMissing && slices.Contains(b.freshIdentityAdversaryNames, b.findMiningAdversary(node)) {
		return []string{share, "unknown"}
	}
	return []string{share, fmt.Sprint(blockCount)}
}

// formatValidatorCells returns the percentages of its rounds in which validator dissented and was absent, followed by
// its latest trust score if it has one.
func formatValidatorCells(validator *validatorStats) []string {
	total := sumBuckets(validator.buckets)
	dissentCount := total.dissentingRejectCount + total.dissentingAcceptCount
	cells := []string{
		formatFractionAsPercent(analysis.ComputeRatio(int(dissentCount), int(total.voteCount))),
		formatFractionAsPercent(analysis.ComputeRatio(int(total.absenceCount), int(total.voteCount))),
	}

	if trustScore := validator.latestTrustScore; trustScore != nil {
		cells = append(cells, fmt.Sprintf("%.1f, %s", trustScore.Score, trustScore.Tier))
	}
	return cells
}
