package safety

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// certificateSummary is the part of a commit certificate that is needed to validate a commit.
type certificateSummary struct {
	view    int64
	blockID string
	// signerCount counts the distinct signers that are members of the committee.
	signerCount int
}

// observeCertificate records a commit certificate, whether or not any validator commits its block.
func (c *Checker) observeCertificate(row *trace.Certificate) {
	c.maxCertificateHeight = max(c.maxCertificateHeight, row.Height)

	signers := parseNodes(row.Signers)
	signerCount := len(signers) - countNodesNotIn(signers, c.committees.findCommittee(row.Height).members)
	state := c.getOrAddHeight(row.Height)
	summary := certificateSummary{view: row.View, blockID: row.Block, signerCount: signerCount}
	evidence := state.getOrAddEvidence()
	evidence.certificates = append(evidence.certificates, summary)
	if !c.committees.isQuorum(row.Height, signerCount) {
		return
	}

	if state.firstCertifiedBlock == "" {
		state.firstCertifiedBlock = row.Block
	} else if state.firstCertifiedBlock != row.Block && c.conflictingBlockByHeight[row.Height] == "" {
		c.conflictingBlockByHeight[row.Height] = row.Block
	}
}

// checkCertificates reports the certificates that cannot exist within the fault bound, where any two quorums share an honest validator.
func (c *Checker) checkCertificates() {
	if c.config.exceedsFaultBound() {
		return
	}

	firstUncommittedHeight := c.maxCommittedHeight + 1
	if c.maxCertificateHeight > firstUncommittedHeight {
		c.addViolation(PropertyValidity, firstUncommittedHeight, "no honest validator committed it, though a quorum certified height %d",
			c.maxCertificateHeight)
	}
	for height, conflictingBlock := range c.conflictingBlockByHeight {
		c.addViolation(PropertyAgreement, height, "quorums certified both %s and %s",
			c.heights[height].firstCertifiedBlock, conflictingBlock)
	}
}

// describeConflictingCertificates returns the [Report.Caveat] of a run with no violation: "" unless a height has two certified blocks.
func (c *Checker) describeConflictingCertificates() string {
	if len(c.conflictingBlockByHeight) == 0 {
		return ""
	}
	heights := slices.Collect(maps.Keys(c.conflictingBlockByHeight))
	return fmt.Sprintf("the faulty validators got two blocks certified at height %d (such heights: %d); "+
		"that counts as no violation only because honest validators did not commit both", slices.Min(heights), len(heights))
}
