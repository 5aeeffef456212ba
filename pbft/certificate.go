package pbft

import (
	"crypto/sha256"
	"fmt"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/sign"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Certificate is a quorum's signatures of one step on one block in one round. The step is Accept in a prepared certificate
// and Commit in a commit certificate. It is not stored: the message field that contains the certificate determines it.
type Certificate struct {
	Round
	Block chain.ID
	// Content is the value of Block, without its body.
	Content *Block
	// Signers are exactly a quorum, in ascending order of node.
	Signers []Endorsement
}

// Endorsement is one validator's signature in a certificate.
type Endorsement struct {
	Node      units.Node
	Signature Signature
}

// computeSize returns the modeled size of c in bytes, or 0 if c is nil.
func (c *Certificate) computeSize() int {
	if c == nil {
		return 0
	}
	return messageHeaderBytes + blockIDBytes + len(c.Signers)*endorsementBytes
}

// getView returns c.View, or trace.NoView, which is lower than any view, if c is nil.
func (c *Certificate) getView() int64 {
	if c == nil {
		return trace.NoView
	}
	return c.View
}

// formatBlockName returns the trace name of c.Block, or the empty string if c is nil.
func (c *Certificate) formatBlockName() string {
	if c == nil {
		return ""
	}
	return c.Block.String()
}

// CertificateVerifier verifies certificates, both for validators and for nodes that only follow the committee's decisions.
type CertificateVerifier struct {
	*Rules
	Verifier sign.Verifier
}

// VerifyCertificate reports whether certificate has valid signatures of step from exactly a quorum of distinct members.
// It uses the committee that the header of the certificate's block specifies.
func (v CertificateVerifier) VerifyCertificate(certificate *Certificate, step Step) bool {
	if !certificate.Content.hasID(certificate.Block) {
		return false
	}
	committee := v.findCommitteeAfterChanges(int(certificate.Content.header.ChangeCount))
	if committee == nil || !certificate.isValidRound() || len(certificate.Signers) != committee.Quorum {
		return false
	}

	// Requiring strictly ascending member indexes excludes both duplicates and non-members.
	statement := NewStatement(step, certificate.Round, certificate.Block)
	previousIndex := notMember
	for _, signer := range certificate.Signers {
		memberIndex := committee.FindMemberIndex(signer.Node)
		if memberIndex <= previousIndex || !v.Verifier.Verify(signer.Node, statement, signer.Signature) {
			return false
		}
		previousIndex = memberIndex
	}
	return true
}

// Finality is the message that distributes a commit certificate by gossip. [CertificateVerifier.NewFinality] creates it.
type Finality struct {
	Certificate
	gossipID chain.ID
}

// NewFinality wraps a commit certificate for gossip.
//
// All valid certificates of a block get the same gossip ID, so that only one of them floods the network. A forged certificate
// gets a different ID, so that it cannot make a node discard a valid one as a duplicate. For that reason each receiver
// computes the ID, and it is never sent.
func (v CertificateVerifier) NewFinality(certificate Certificate) *Finality {
	preimage := fmt.Appendf(nil, "finality %d %x", certificate.Height, certificate.Block[:])
	if !v.VerifyCertificate(&certificate, Commit) {
		preimage = fmt.Appendf(preimage, " forged in %d by", certificate.View)
		for _, signer := range certificate.Signers {
			preimage = fmt.Appendf(preimage, " %d", signer.Node)
		}
	}
	return &Finality{Certificate: certificate, gossipID: sha256.Sum256(preimage)}
}

// GossipID returns the ID by which gossip detects duplicates of the message.
func (f *Finality) GossipID() chain.ID { return f.gossipID }

// Kind implements [Message].
func (*Finality) Kind() string { return "finality" }

// Subject implements [Message].
func (f *Finality) Subject() string { return f.formatBlockName() }

// Size implements [Message].
func (f *Finality) Size() int { return f.computeSize() }
