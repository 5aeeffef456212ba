package safety

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// This file has the rules for the commits of the built-in protocols, which need a proposal and a certificate.

// pbftRules implements protocolRules.
type pbftRules struct{ *Checker }

// recordProposal ignores a proposal unless its sender is the proposer of its round.
func (r pbftRules) recordProposal(proposal *trace.Proposal) {
	if len(r.config.Validators) == 0 || proposal.Node != r.committees.findProposer(proposal.Height, proposal.View) {
		return
	}
	evidence := r.getOrAddHeight(proposal.Height).getOrAddEvidence()
	evidence.proposedBlocks = append(evidence.proposedBlocks, proposal.Block)
}

func (r pbftRules) validateCommit(commit *trace.Commit) {
	r.checkCommitteeAdopted(commit)
	validator := r.validators[commit.Node]
	if validator == nil {
		r.addViolation(PropertyValidity, commit.Height, "%s committed %s but is not a validator", commit.Node, commit.Block)
		return
	}

	state := r.getOrAddHeight(commit.Height)
	evidence := state.getOrAddEvidence()
	if problem := r.describeInvalidCommit(commit, &validator.lastCommit, evidence); problem != "" {
		r.addViolation(PropertyValidity, commit.Height, "%s committed %s, %s", commit.Node, commit.Block, problem)
	}
	if commit.At > validator.lastCommit.At {
		r.checkOwnCertificate(&validator.lastCommit)
		validator.earlierCommit = validator.lastCommit
	}
	validator.lastCommit = *commit

	evidence.commitCount++
	if evidence.commitCount == len(r.validators) {
		state.evidence = nil
	}
}

func (r pbftRules) finishCommits() {
	for _, node := range r.config.Validators {
		r.checkOwnCertificate(&r.validators[node].lastCommit)
	}
	r.checkCertificates()
}

// describeInvalidCommit returns a clause that explains why commit is invalid, or "" if it is valid.
// previous is the same validator's previous commit, and evidence belongs to commit's height.
func (c *Checker) describeInvalidCommit(commit, previous *trace.Commit, evidence *commitEvidence) string {
	if commit.Height != previous.Height+1 {
		return fmt.Sprintf("though its previous commit was at height %d", previous.Height)
	}
	if !slices.Contains(evidence.proposedBlocks, commit.Block) {
		return "which no proposer offered at that height"
	}
	if c.config.HasMining {
		block := c.minedBlocksByID[commit.Block]
		if block == nil || block.Height != commit.Height {
			return "which nobody mined at that height"
		}
		if commit.Height > 1 && block.Parent != previous.Block {
			return "which does not extend its final block " + previous.Block
		}
	}
	if commit.View == trace.NoView {
		return "" // a descendant's certificate must cover it, which checkOwnCertificate verifies
	}

	index := slices.IndexFunc(evidence.certificates, func(certificate certificateSummary) bool {
		return certificate.view == commit.View && certificate.blockID == commit.Block
	})
	if index < 0 {
		return fmt.Sprintf("which has no certificate in view %d", commit.View)
	}
	signerCount := evidence.certificates[index].signerCount
	if !c.committees.isQuorum(commit.Height, signerCount) {
		memberCount := len(c.committees.findCommittee(commit.Height).members)
		return fmt.Sprintf("whose certificate has %d of %d validators, too few for a quorum", signerCount, memberCount)
	}
	return ""
}

// checkOwnCertificate checks that commit, a validator's last commit at one point in time, has a certificate of its own.
// The validator's other commits at that time are its ancestors, and may depend on that certificate.
func (c *Checker) checkOwnCertificate(commit *trace.Commit) {
	if commit.View == trace.NoView {
		c.addViolation(PropertyValidity, commit.Height, "%s committed %s without a certificate of it or of a descendant",
			commit.Node, commit.Block)
	}
}
