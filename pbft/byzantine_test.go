package pbft

import (
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	// byzantineNode signs the generated messages.
	byzantineNode units.Node = 0
	// referenceNode is the honest node whose state the generated messages are based on.
	referenceNode units.Node = 1
)

// messageGenerator generates random messages that byzantineNode signs correctly. Their fields are either close to the
// current state of referenceNode or extreme values.
type messageGenerator struct {
	cluster *testCluster
	random  *keyed.Stream
}

// pickValue returns one of values at random. Listing a value more than once makes it more likely.
func (g messageGenerator) pickValue[T any](values ...T) T { return values[g.random.IntN(len(values))] }

func (g messageGenerator) generateRound() Round {
	current := g.cluster.replicas[referenceNode].round

	distantHeight := current.Height + int64(g.random.IntN(1000))
	height := g.pickValue(
		current.Height, current.Height, current.Height, current.Height+1, current.Height-1, distantHeight, -1, math.MaxInt64)

	distantView := current.View + int64(g.random.IntN(1000))
	view := g.pickValue(0, current.View, current.View, current.View+1, distantView, -1, maxView, math.MaxInt64)
	return Round{Height: height, View: view}
}

// generateStep returns any step, or a value just outside the range of steps.
func (g messageGenerator) generateStep() Step { return Step(g.random.IntN(7)) }

// generateBlock returns a block for round whose parent is the last final block, with a random draft and committee change.
func (g messageGenerator) generateBlock(round Round) *Block {
	ledger := g.cluster.replicas[referenceNode].ledger.(reconfiguringLedger).Ledger.(boundedLedger)
	parent := ledger.blockByHeight[len(ledger.blockByHeight)-1]

	draft := Draft{Rival: g.pickValue(true, false), Flawed: g.pickValue(true, false, false)}
	header := g.cluster.keyring.NewSyntheticHeader(round, draft)
	header.Parent = parent.id
	header.ChangeCount = g.pickValue[int32](0, 0, 0, 0, 0, 1, -1, math.MaxInt32)
	header.AppliesNextChange = g.pickValue(false, false, false, true)
	return NewBlock(header, "")
}

// generateForgedCertificate returns up to four signatures of byzantineNode, attributed to arbitrary nodes.
func (g messageGenerator) generateForgedCertificate(round Round) *Certificate {
	step := g.pickValue(Accept, Commit)
	block := g.generateBlock(round)
	signers := slices.Repeat([]units.Node{byzantineNode}, g.random.IntN(5))

	certificate := g.cluster.signCertificate(step, round, block, signers...)
	for i := range certificate.Signers {
		certificate.Signers[i].Node = g.pickValue(units.Node(i), units.Node(i), byzantineNode, -1, 1<<20)
	}
	return &certificate
}

func (g messageGenerator) generateVote() *Vote {
	round := g.generateRound()
	claimedNode := g.pickValue(byzantineNode, byzantineNode, byzantineNode, 1, -5)
	step := g.generateStep()
	block := g.generateBlock(round)

	vote := NewVote(g.cluster.replicas[byzantineNode].Sign, claimedNode, step, round, block.id)
	vote.Content = g.pickValue(block, block, block, nil, g.generateBlock(round))
	vote.Offer = g.pickValue("", vote.Signature)
	for range g.random.IntN(3) {
		vote.Dissent = append(vote.Dissent, Ballot{
			Step:      g.generateStep(),
			Node:      units.Node(g.random.IntN(6) - 1),
			Block:     g.generateBlock(round).id,
			Signature: vote.Signature,
		})
	}
	return vote
}

func (g messageGenerator) generateViewChange(round Round) *ViewChange {
	cause := Cause(g.random.IntN(5))
	certificate := g.generateForgedCertificate(g.generateRound())
	prepared := g.pickValue(nil, certificate)
	return NewViewChange(g.cluster.replicas[byzantineNode].Sign, byzantineNode, round, cause, prepared)
}

// generateProposal returns a proposal for round that has either no claims or a quorum of copies of claim.
func (g messageGenerator) generateProposal(round Round, claim Claim) *Proposal {
	proposal := g.cluster.signProposal(byzantineNode, round, g.generateBlock(round))
	certificate := g.generateForgedCertificate(g.generateRound())
	proposal.Prepared = g.pickValue(nil, nil, certificate)
	proposal.Claims = slices.Repeat([]Claim{claim}, g.pickValue(0, 0, 3))
	return proposal
}

func (g messageGenerator) generateMessage() Message {
	round := g.generateRound()
	viewChange := g.generateViewChange(round)
	proposal := g.generateProposal(round, viewChange.Claim)
	firstVote := g.generateVote()
	secondVote := g.generateVote()
	resend := &Resend{Height: round.Height, Change: viewChange, Proposal: proposal, Verdict: g.generateVote()}

	decision := &Decision{Certificate: *g.generateForgedCertificate(round), More: true}
	decision.Path = make([]chain.ID, g.random.IntN(3))
	finality := g.cluster.keyring.NewFinality(*g.generateForgedCertificate(round))

	return g.pickValue[Message](firstVote, secondVote, viewChange, proposal, resend, decision, finality)
}

// requireBoundedState checks that no replica of a four-member cluster stores more than a fixed amount for byzantineNode.
func requireBoundedState(t *testing.T, cluster *testCluster) {
	t.Helper()
	const maxGroupCount = 4 // one for each member
	for _, replica := range cluster.replicas {
		if actual := len(replica.futureMessages[byzantineNode]); actual > maxFutureMessagesPerPeer {
			t.Fatalf("%s buffers %d future messages, expected at most %d", replica.Self, actual, maxFutureMessagesPerPeer)
		}
		if actual := max(len(replica.verdicts.groups), len(replica.commits.groups)); actual > maxGroupCount {
			t.Fatalf("%s has a tally of %d vote groups, expected at most %d", replica.Self, actual, maxGroupCount)
		}
	}
}

// requireSafeTrace checks that all replicas committed the same block at each height, and reported no honest node for equivocation.
func requireSafeTrace(t *testing.T, entries []trace.Entry) {
	t.Helper()
	blockByHeight := map[int64]string{}
	for _, entry := range entries {
		switch row := entry.Row.(type) {
		case *trace.Commit:
			if expected, ok := blockByHeight[row.Height]; ok && row.Block != expected {
				t.Fatalf("%s committed %s at height %d, expected %s", entry.Node, row.Block, row.Height, expected)
			}
			blockByHeight[row.Height] = row.Block
		case *trace.ProofReport:
			if row.Proof.Node != byzantineNode {
				t.Fatalf("proof of equivocation against %s, expected only against %s: %+v", row.Proof.Node, byzantineNode, row)
			}
		}
	}
}

func TestByzantineValidatorCannotViolateLivenessSafetyOrMemoryBounds(t *testing.T) {
	const (
		maxHeight         = 200
		maxSeconds        = 100 * maxHeight
		messagesPerSecond = 30
	)
	cluster := newTestCluster(4, maxHeight, Config{})
	cluster.isCrashed[byzantineNode] = true // The generator replaces its replica.
	cluster.startReplicas()
	generator := messageGenerator{cluster: cluster, random: keyed.New(1, "liar").Stream()}

	referenceReplica := cluster.replicas[referenceNode]
	for second := 0; referenceReplica.round.Height <= maxHeight; second++ {
		if second == maxSeconds {
			t.Fatalf("the replica is at %+v after %d seconds, expected height %d to commit", referenceReplica.round, second, maxHeight)
		}
		for range messagesPerSecond {
			receiver := units.Node(1 + generator.random.IntN(3))
			cluster.deliverMessage(byzantineNode, receiver, generator.generateMessage())
		}
		requireBoundedState(t, cluster)

		cluster.now += units.Second
		cluster.runUntilTime(cluster.now)
	}

	requireSafeTrace(t, cluster.entries)
	if cluster.hosts[referenceNode].InvalidMessageCount() == 0 {
		t.Error("the replica counted 0 invalid messages, expected some")
	}
}
