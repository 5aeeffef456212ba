package safety

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// protocolRules is the part of the check that depends on what is known about the protocol.
type protocolRules interface {
	// recordProposal records a proposal as evidence for later commits.
	recordProposal(proposal *trace.Proposal)
	// validateCommit records a violation if the node may not make commit, and updates the node's state.
	validateCommit(commit *trace.Commit)
	// checkProgress returns the outcome of the progress check for a run with a committee and no fork that stopped at endTime, and
	// the reason if that outcome is ProgressUnknown. It records a violation if the outcome is ProgressViolated.
	checkProgress(endTime units.Time) (outcome, unknownReason string)
	// finishCommits runs the checks of commits that need the whole trace.
	finishCommits()
}

// observeCommit validates a commit, checks it for agreement, and records it.
func (c *Checker) observeCommit(commit *trace.Commit) {
	c.commitCount++
	state := c.getOrAddHeight(commit.Height)
	c.rules.validateCommit(commit)

	if c.isHonestAt(commit.Node, commit.At) {
		c.observeHonestCommit(commit, state)
	} else if c.validators[commit.Node] != nil && !slices.Contains(state.faultyCommitBlocks, commit.Block) {
		state.faultyCommitBlocks = append(state.faultyCommitBlocks, commit.Block)
	}
}

// observeHonestCommit records the first honest commit of a height in state, and checks that each later one agrees with it.
func (c *Checker) observeHonestCommit(commit *trace.Commit, state *heightState) {
	first := state.firstHonestCommit
	if first == nil {
		state.firstHonestCommit = commit
		c.maxCommittedHeight = max(c.maxCommittedHeight, commit.Height)
		return
	}
	if first.Block != commit.Block {
		c.addViolation(PropertyAgreement, commit.Height, "%s committed %s at %s, and %s committed %s at %s",
			first.Node, first.Block, first.At, commit.Node, commit.Block, commit.At)
	}
}
