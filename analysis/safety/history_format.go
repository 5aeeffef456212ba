package safety

import (
	"fmt"
	"io"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxUnstartedViews limits how many views that were requested but never started are printed. A spam adversary requests many.
const maxUnstartedViews = 3

// Print writes the history to w as human-readable text.
func (h *HeightHistory) Print(w io.Writer) {
	commitGroups := groupValidators(h.Commits, func(commit *trace.Commit) (units.Node, units.Time, string) {
		return commit.Node, commit.At, commit.Block
	})
	memberCount := len(h.committees.findCommittee(h.Height).members)
	fmt.Fprintf(w, "height %d: %s (%d validators, quorum %d)\n",
		h.Height, h.describeOutcome(commitGroups), memberCount, h.committees.computeQuorumSize(h.Height))
	h.printFaults(w)
	h.printViews(w)

	fmt.Fprintln(w)
	h.printCommits(w, commitGroups)
	h.printCommitteeChange(w)
	h.printDoubleSigners(w)
}

// describeOutcome summarizes what was committed at the height. commitGroups has one group for each committed block.
func (h *HeightHistory) describeOutcome(commitGroups []*validatorGroup) string {
	honestBlockCount := 0 // blocks that at least one honest validator committed
	for _, group := range commitGroups {
		if countNodesNotIn(group.nodes, h.config.Faulty.Nodes) > 0 {
			honestBlockCount++
		}
	}

	switch {
	case len(commitGroups) == 0:
		return "not committed"
	case honestBlockCount > 1:
		return fmt.Sprintf("FORK, %d different blocks committed", len(commitGroups))
	case len(commitGroups) > 1:
		return fmt.Sprintf("%d different blocks committed, but no two by honest validators", len(commitGroups))
	case honestBlockCount == 0:
		return commitGroups[0].key + " committed, but by no honest validator"
	default:
		return commitGroups[0].key + " committed"
	}
}

// printFaults lists the scheduled faults that had an effect between the start of the height and its last commit.
func (h *HeightHistory) printFaults(w io.Writer) {
	endTime := units.Never
	if len(h.Commits) > 0 {
		endTime = h.Commits[len(h.Commits)-1].At
	}

	effectEndTimes := h.config.computeEffectEndTimes()
	for i, fault := range h.config.Faults {
		if fault.From > endTime || effectEndTimes[i] <= h.startTime {
			continue
		}
		until := "the end"
		if fault.Until != units.Never {
			until = fault.Until.String()
		}
		fmt.Fprintf(w, "fault: %s of %s, from %s to %s\n", fault.Kind, fault.DescribeTarget(), fault.From, until)
	}
}

// printViews prints every view that started, and the first maxUnstartedViews of the others.
func (h *HeightHistory) printViews(w io.Writer) {
	unstartedCount := 0
	for _, view := range h.Views {
		if !view.hasStarted() {
			unstartedCount++
			if unstartedCount > maxUnstartedViews {
				continue
			}
		}
		printView(w, view)
	}
	if unstartedCount > maxUnstartedViews {
		fmt.Fprintf(w, "\n%d more views were requested and never started\n", unstartedCount-maxUnstartedViews)
	}
}

// printCommits lists the validators that committed each block, and those that committed none.
func (h *HeightHistory) printCommits(w io.Writer, commitGroups []*validatorGroup) {
	uncommittedNodes := slices.Clone(h.config.Validators)
	for _, group := range commitGroups {
		fmt.Fprintf(w, "%s committed by %s at %s\n", group.key, formatNodes(group.nodes), group.formatTimeRange())
		uncommittedNodes = slices.DeleteFunc(uncommittedNodes, func(node units.Node) bool { return slices.Contains(group.nodes, node) })
	}
	if len(uncommittedNodes) > 0 {
		fmt.Fprintf(w, "nothing committed by %s\n", formatNodes(uncommittedNodes))
	}
}

func (h *HeightHistory) printCommitteeChange(w io.Writer) {
	if change := h.CommitteeChange; change != nil {
		fmt.Fprintf(w, "the block carries the change %s %s: from height %d the committee is %s, and the proposers are %s\n",
			change.Change, change.Subject, change.Height, change.Members, change.Proposers)
	}
}

// printDoubleSigners lists the validators that signed both the first certificate and the first certificate for a different block.
func (h *HeightHistory) printDoubleSigners(w io.Writer) {
	var certificates []*trace.Certificate
	for _, view := range h.Views {
		certificates = append(certificates, view.Certificates...)
	}
	conflictIndex := slices.IndexFunc(certificates, func(certificate *trace.Certificate) bool {
		return certificate.Block != certificates[0].Block
	})
	if conflictIndex < 0 {
		return
	}

	firstSigners := units.SelectNodes(parseNodes(certificates[0].Signers)...)
	secondSigners := parseNodes(certificates[conflictIndex].Signers)
	doubleSigners := slices.DeleteFunc(secondSigners, func(node units.Node) bool { return !firstSigners.Contains(node) })
	fmt.Fprintf(w, "both certificates signed by %s, where PBFT tolerates %d faulty\n",
		formatNodes(doubleSigners), h.config.computeFaultBound())
}

// printView prints a heading for view, followed by its view changes, proposals, votes, proofs and certificates.
func printView(w io.Writer, view *ViewHistory) {
	outcome := "undecided at the end"
	if view.Round != nil {
		outcome = fmt.Sprintf("round %d, %s at %s", view.Round.Round, view.Round.Decision, view.Round.At)
	} else if !view.hasStarted() {
		outcome = "requested, but no round followed"
	}
	fmt.Fprintf(w, "\nview %d, proposer %s: %s\n", view.View, view.Proposer, outcome)

	printViewChanges(w, view)
	printProposals(w, view)
	printVotes(w, view)
	printUncountedVotes(w, view)
	for _, proof := range view.Proofs {
		printDetailLine(w, "equivocation", "%s signed %s %s and %s %s, as %s saw at %s",
			proof.Node, proof.First, proof.FirstBlock, proof.Second, proof.SecondBlock, proof.Witness, proof.At)
	}
	for _, certificate := range view.Certificates {
		printDetailLine(w, "certificate", "%s signed by %s, first held by %s at %s",
			certificate.Block, formatNodes(parseNodes(certificate.Signers)), certificate.Node, certificate.At)
	}
}

func printViewChanges(w io.Writer, view *ViewHistory) {
	groups := groupValidators(view.ViewChanges, func(request *trace.ViewChange) (units.Node, units.Time, string) {
		return request.Node, request.At, describeViewChange(request)
	})
	for _, group := range groups {
		printDetailLine(w, "requested by", "%s at %s, %s", formatNodes(group.nodes), group.formatTimeRange(), group.key)
	}
}

// describeViewChange returns the cause that request states, and the prepared certificate that it claims, if any.
func describeViewChange(request *trace.ViewChange) string {
	var description string
	switch request.Cause {
	case trace.Timeout:
		description = "on a timeout"
	case "rejects":
		description = "on too many rejects"
	case "joined":
		description = "joining f+1 others"
	default:
		description = "for no stated cause"
	}

	if request.PreparedView != trace.NoView {
		description += fmt.Sprintf(", claiming %s prepared in view %d", request.PreparedBlock, request.PreparedView)
	}
	return description
}

func printProposals(w io.Writer, view *ViewHistory) {
	for _, proposal := range view.Proposals {
		reproposalSuffix := ""
		if proposal.PreparedView != trace.NoView {
			reproposalSuffix = fmt.Sprintf(", again, as it was prepared in view %d", proposal.PreparedView)
		}
		printDetailLine(w, "proposal", "%s at %s%s", proposal.Block, proposal.At, reproposalSuffix)
	}
	if len(view.Proposals) == 0 && view.hasStarted() {
		printDetailLine(w, "proposal", "none")
	}
}

// printVotes prints one line for each verdict. It omits the absent validators if there was no proposal to vote on,
// and those that printUncountedVotes lists as late.
func printVotes(w io.Writer, view *ViewHistory) {
	votes := slices.DeleteFunc(slices.Clone(view.Votes), func(vote *trace.Vote) bool {
		isLate := slices.ContainsFunc(view.UncountedVotes, func(late *trace.UncountedVote) bool { return late.Node == vote.Node })
		return isLate && vote.Verdict == trace.Absent
	})
	groups := groupValidators(votes, func(vote *trace.Vote) (units.Node, units.Time, string) {
		return vote.Node, vote.Latency, vote.Verdict
	})
	for _, group := range groups {
		verdict := group.key
		if verdict != trace.Absent {
			printDetailLine(w, verdict, "%s after %s", formatNodes(group.nodes), group.formatTimeRange())
		} else if len(view.Proposals) > 0 {
			printDetailLine(w, verdict, "%s", formatNodes(group.nodes))
		}
	}
}

// printUncountedVotes prints one line for each verdict that was late, or whose round was never decided.
func printUncountedVotes(w io.Writer, view *ViewHistory) {
	groups := groupValidators(view.UncountedVotes, func(vote *trace.UncountedVote) (units.Node, units.Time, string) {
		return vote.Node, vote.SentAt, vote.Verdict
	})
	for _, group := range groups {
		label := group.key
		if view.Round != nil {
			label = "late " + label
		}
		printDetailLine(w, label, "%s at %s", formatNodes(group.nodes), group.formatTimeRange())
	}
}

// printDetailLine prints an indented line under a view's heading, with label in a column of its own.
func printDetailLine(w io.Writer, label, format string, args ...any) {
	fmt.Fprintf(w, "  %-12s %s\n", label, fmt.Sprintf(format, args...))
}

// validatorGroup is the validators whose rows have the same key, such as a block ID or a verdict. It is printed as one line.
type validatorGroup struct {
	key              string
	nodes            []units.Node
	minTime, maxTime units.Time
}

// groupValidators groups rows by the key that extractFields returns, in order of first appearance.
func groupValidators[T any](rows []T, extractFields func(T) (node units.Node, time units.Time, key string)) []*validatorGroup {
	var groups []*validatorGroup
	for _, row := range rows {
		node, time, key := extractFields(row)
		index := slices.IndexFunc(groups, func(group *validatorGroup) bool { return group.key == key })
		if index < 0 {
			index = len(groups)
			groups = append(groups, &validatorGroup{key: key, minTime: time, maxTime: time})
		}

		group := groups[index]
		group.nodes = append(group.nodes, node)
		group.minTime = min(group.minTime, time)
		group.maxTime = max(group.maxTime, time)
	}
	return groups
}

func (g *validatorGroup) formatTimeRange() string {
	if g.minTime == g.maxTime {
		return g.minTime.String()
	}
	return fmt.Sprintf("%s to %s", g.minTime, g.maxTime)
}

// formatNodes returns nodes as a selection, followed by their count unless it is 1: "n3", or "n0-n5, n7 (7)".
func formatNodes(nodes []units.Node) string {
	selection := units.SelectNodes(nodes...)
	if len(selection.Nodes) == 1 {
		return selection.String()
	}
	return fmt.Sprintf("%s (%d)", selection, len(selection.Nodes))
}
