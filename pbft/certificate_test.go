package pbft

import (
	"testing"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

func TestFinalityGossipIDDistinguishesForgedCertificates(t *testing.T) {
	cluster := newTestCluster(4, 1, Config{})
	block := cluster.newFirstBlock(0, Draft{})
	computeGossipID := func(step Step, view int64, signers ...units.Node) chain.ID {
		certificate := cluster.signCertificate(step, Round{Height: 1, View: view}, block, signers...)
		return cluster.keyring.NewFinality(certificate).GossipID()
	}

	validID := computeGossipID(Commit, 0, 0, 1, 2)
	if actual := computeGossipID(Commit, 2, 1, 2, 3); actual != validID {
		t.Errorf("gossip ID of another valid certificate of the block = %s, expected %s", actual, validID)
	}

	forgeries := []struct {
		name    string
		step    Step
		signers []units.Node
	}{
		{name: "accepts instead of commits", step: Accept, signers: []units.Node{0, 1, 2}},
		{name: "too few signers", step: Commit, signers: []units.Node{0, 1}},
		{name: "a duplicate signer", step: Commit, signers: []units.Node{0, 1, 1}},
	}
	for _, forgery := range forgeries {
		if actual := computeGossipID(forgery.step, 0, forgery.signers...); actual == validID {
			t.Errorf("a certificate with %s has the valid gossip ID %s, expected a different one", forgery.name, actual)
		}
	}
}

func TestVerifyCertificateRejectsUnknownCommittee(t *testing.T) {
	cluster := newClusterWithRemovals(1)
	block := NewBlock(Header{Height: 1, ChangeCount: 5}, "")
	certificate := cluster.signCertificate(Commit, Round{Height: 1}, block, 0, 1, 2, 3)

	if cluster.keyring.VerifyCertificate(&certificate, Commit) {
		t.Error("VerifyCertificate = true for a header with 5 reconfigurations when 4 were issued, expected false")
	}
}

func TestVerifyCertificateRejectsHeaderOfAnotherBlock(t *testing.T) {
	// With the header of a later committee, whose quorum is smaller, four signatures would be enough.
	cluster := newClusterWithRemovals(1)
	certificate := cluster.signCertificate(Commit, Round{Height: 1}, cluster.newFirstBlock(0, Draft{}), 0, 1, 2, 3)
	for _, content := range []*Block{nil, NewBlock(Header{Height: 1, ChangeCount: 4}, "")} {
		certificate.Content = content
		if cluster.keyring.VerifyCertificate(&certificate, Commit) {
			t.Errorf("VerifyCertificate = true with the content %+v, expected false", content)
		}
	}
}
