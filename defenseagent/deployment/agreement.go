package deployment

import (
	"cmp"
	"fmt"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// AgreementChecker checks that all attestations for the same block are equal: those of the replicas, and that of the traced defense.
// Nodes on different forks attest to different blocks, so they are not compared.
type AgreementChecker struct {
	// CheckCount is the number of attestations that were compared with the first attestation for their block.
	CheckCount int64
	// DisagreementCount is the number of those attestations whose digest differed.
	DisagreementCount int64
	// FirstDisagreement describes the first such attestation, or is empty if there is none.
	FirstDisagreement string
	// FirstFailure describes the first failure of a replica's controller, or is empty if there is none.
	FirstFailure string

	tracedAttester          attester
	firstAttestationByBlock map[string]*trace.Attestation
	hasAttestedByNode       map[units.Node]bool
}

// NewAgreementChecker returns a checker for a run in which tracedAgent runs the traced defense.
func NewAgreementChecker(tracedAgent *defenseagent.Agent) *AgreementChecker {
	return &AgreementChecker{
		tracedAttester:          attester{node: units.NoNode, agent: tracedAgent},
		firstAttestationByBlock: map[string]*trace.Attestation{},
		hasAttestedByNode:       map[units.Node]bool{},
	}
}

// NodeCount returns the number of nodes that have sent an attestation.
func (c *AgreementChecker) NodeCount() int { return len(c.hasAttestedByNode) }

// Observe processes the next row of the run. It must be called when the row is emitted, because it reads the traced agent's chain.
func (c *AgreementChecker) Observe(row trace.Row) {
	attestation, isFromReplica := row.(*trace.Attestation)
	if isFromReplica && attestation.Failure != "" {
		c.FirstFailure = cmp.Or(c.FirstFailure, fmt.Sprintf("on %s, %s", attestation.Node, attestation.Failure))
		return
	}

	if isFromReplica {
		c.hasAttestedByNode[attestation.Node] = true
	} else {
		attestation = c.tracedAttester.addRow(row)
	}
	if attestation != nil {
		c.checkAttestation(attestation)
	}
}

// checkAttestation compares attestation with the first one for its block, or stores it if it is the first.
func (c *AgreementChecker) checkAttestation(attestation *trace.Attestation) {
	first := c.firstAttestationByBlock[attestation.Block]
	if first == nil {
		c.firstAttestationByBlock[attestation.Block] = attestation
		return
	}

	c.CheckCount++
	if attestation.Digest == first.Digest {
		return
	}
	c.DisagreementCount++
	if c.FirstDisagreement == "" {
		c.FirstDisagreement = fmt.Sprintf("%s and %s decided differently on block %s at height %d",
			formatAttesterName(first.Node), formatAttesterName(attestation.Node), attestation.Block, attestation.Height)
	}
}

func formatAttesterName(node units.Node) string {
	if node == units.NoNode {
		return "the traced defense"
	}
	return node.String()
}
