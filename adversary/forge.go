package adversary

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
)

func init() {
	Register("forge", "Votes honestly, and in each round sends forged prepared and commit certificates for a block of its own.",
		func() Config { return &Forge{} })
}

// Forge configures a validator that sends certificates which no quorum has signed.
type Forge struct {
	Base `yaml:",inline"`
}

// forgeryMethod is a way to build a certificate from only the forger's own signature.
type forgeryMethod uint64

const (
	// forgeSingleSigner lists the forger once, which is less than a quorum.
	forgeSingleSigner forgeryMethod = iota
	// forgeRepeatedSigner lists the forger a quorum of times.
	forgeRepeatedSigner
	// forgeImpersonatedSigners lists a quorum of distinct members, each with the forger's signature.
	forgeImpersonatedSigners

	forgeryMethodCount
)

// Vote implements [Voter].
func (c *Forge) Vote(nodeContext Seat, honest node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		setup, ledger := shareLedger(setup)
		forger := &certificateForger{nodeContext: nodeContext, setup: setup, ledger: ledger}
		return honest(observeVerdicts(setup, &c.Base, forger.sendForgeries))
	}
}

// certificateForger builds and sends the forged certificates of one node of a [Forge] adversary.
type certificateForger struct {
	nodeContext Seat
	setup       pbft.Setup
	ledger      pbft.Ledger
}

// sendForgeries sends three forged certificates for verdict's round, all built by one randomly selected method.
func (f *certificateForger) sendForgeries(verdict *pbft.Vote) {
	round := verdict.Round
	conflictingBlock := f.ledger.Candidate(round, pbft.Draft{Rival: true})
	randomBits := f.nodeContext.Key.With(round.Height).At(uint64(round.View))
	method := forgeryMethod(randomBits) % forgeryMethodCount

	prepared := f.forgeCertificate(pbft.Accept, round, conflictingBlock, method)
	nextRound := pbft.Round{Height: round.Height, View: round.View + 1}
	f.setup.Host.Broadcast(pbft.NewViewChange(f.setup.Sign, f.setup.Self, nextRound, pbft.TimedOut, &prepared))

	committed := f.forgeCertificate(pbft.Commit, round, conflictingBlock, method)
	f.setup.Host.Broadcast(&pbft.Decision{Certificate: committed})

	// The third is for the proposed block, so that gossip might treat the real certificate as a duplicate of it.
	finality := f.setup.NewFinality(f.forgeCertificate(pbft.Commit, round, verdict.Block, method))
	for _, neighbor := range f.nodeContext.Layout.Neighbors(f.setup.Self) {
		f.setup.Host.Send(neighbor, finality)
	}
}

// forgeCertificate returns a certificate for step on block in round that contains only the forger's own signature.
func (f *certificateForger) forgeCertificate(step pbft.Step, round pbft.Round, block chain.ID, method forgeryMethod) pbft.Certificate {
	committee := f.setup.CommitteeAt(round.Height)
	signature := f.setup.Sign(pbft.NewStatement(step, round, block))

	signers := []pbft.Endorsement{{Node: f.setup.Self, Signature: signature}}
	switch method {
	case forgeSingleSigner:
	case forgeRepeatedSigner:
		signers = slices.Repeat(signers, committee.Quorum)
	case forgeImpersonatedSigners:
		signers = slices.Repeat(signers, committee.Quorum)
		for i := range signers {
			signers[i].Node = committee.Members[i]
		}
	}
	return pbft.Certificate{Round: round, Block: block, Content: f.setup.Blocks.FindBlock(block).WithoutBody(), Signers: signers}
}
