package safety

// This file has the rules for the commits of a registered protocol, of which the checker knows only its spec.

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// registeredRules implements protocolRules.
type registeredRules struct {
	*Checker
	proposedValues map[string]bool
	// highestCommitByNode contains each node's first commit of the highest height that it has committed.
	highestCommitByNode map[units.Node]trace.Commit
}

func newRegisteredRules(checker *Checker) *registeredRules {
	return &registeredRules{Checker: checker, proposedValues: map[string]bool{}, highestCommitByNode: map[units.Node]trace.Commit{}}
}

func (r *registeredRules) recordProposal(proposal *trace.Proposal) {
	r.proposedValues[proposal.Block] = true
}

// validateCommit checks the order and the validity of an honest node's commit. A node that is not a member may commit too.
func (r *registeredRules) validateCommit(commit *trace.Commit) {
	if r.validators[commit.Node] == nil {
		r.validators[commit.Node] = &validatorState{}
	}
	validator := r.validators[commit.Node]

	if problem := r.describeDisorder(commit, &validator.lastCommit); problem != "" && r.isHonestAt(commit.Node, commit.At) {
		r.addViolation(PropertyOrder, commit.Height, "%s committed %s at %s, %s", commit.Node, commit.Block, commit.At, problem)
	}
	if !r.proposedValues[commit.Block] && r.isHonestAt(commit.Node, commit.At) {
		r.addViolation(PropertyValidity, commit.Height, "%s committed %s at %s, which no node had proposed%s",
			commit.Node, commit.Block, commit.At, r.formatForgeryHint(commit.At))
	}

	validator.lastCommit = *commit
	if commit.Height > r.highestCommitByNode[commit.Node].Height {
		r.highestCommitByNode[commit.Node] = *commit
	}
}

func (*registeredRules) finishCommits() {}

// formatForgeryHint returns the end of the description of an unproposed value, or "" if no attack has started by the time now.
// A correct protocol can commit a value that a faulty leader substitutes in its messages.
func (r *registeredRules) formatForgeryHint(now units.Time) string {
	if !slices.ContainsFunc(r.config.Attacks, func(attack Attack) bool { return attack.Intervals[0].From <= now }) {
		return ""
	}
	return "; if an adversary forged it, the adversary must pass it to Env.RecordProposal"
}

// describeDisorder returns a clause that explains why commit cannot follow the same node's previous commit, or "" if it can.
func (r *registeredRules) describeDisorder(commit, previous *trace.Commit) string {
	highestHeight := r.highestCommitByNode[commit.Node].Height
	isSkip := commit.Height > previous.Height+1 && r.config.Protocol.SkipsHeights
	switch {
	case commit.Height < 1:
		return "though heights start at 1"
	case commit.Height == previous.Height+1:
		return ""
	case commit.Height <= highestHeight+1 && r.hasCrashedBetween(commit.Node, previous.At, commit.At):
		return ""
	case isSkip && r.heights[commit.Height-1] == nil:
		return "though no node had committed the height below"
	case isSkip:
		return ""
	}
	return fmt.Sprintf("though its previous commit was at height %d", previous.Height)
}

// hasCrashedBetween reports whether a crash of node began from startTime to endTime.
func (r *registeredRules) hasCrashedBetween(node units.Node, startTime, endTime units.Time) bool {
	return slices.ContainsFunc(r.config.Faults, func(fault Fault) bool {
		return fault.Down && startTime <= fault.From && fault.From <= endTime && fault.Nodes.Contains(node)
	})
}
