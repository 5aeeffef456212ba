package adversary

import (
	"cmp"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("twins", "Runs two honest replicas with one signing key, each of which communicates with half of the other validators.",
		func() Config { return &Twins{} })
}

// Twins configures a validator that produces Byzantine behavior from correct code. It runs two independent replicas
// with one identity, so it equivocates, and each replica ignores what the other has prepared.
type Twins struct {
	Base              `yaml:",inline"`
	ReshuffleInterval units.Time `yaml:"reshuffle,omitempty" above:"0s" help:"The interval at which the two halves exchange one validator. Default: pbft.timeout, or five heights of a registered protocol."`
}

// Vote implements [Voter].
func (c *Twins) Vote(nodeContext Seat, honest node.Voting) node.Voting {
	return func(setup pbft.Setup) pbft.Voter {
		voter := &twinsVoter{config: c, setup: setup, partition: newValidatorPartition(nodeContext, &c.Base, setup.InitialCommittee.Members)}
		for _, side := range twinSides {
			// During the attack, the second twin proposes a different block than the first.
			twinSetup := mutateProposals(setup, func(_ pbft.Round, draft *pbft.Draft) {
				draft.Rival = side == secondSide && voter.isAttacking()
			})
			twinSetup.Host = twinHost{Host: setup.Host, voter: voter, side: side}
			voter.twins[side] = honest(twinSetup)
		}
		return voter
	}
}

// twinSides lists the sides that have a twin, in the order in which the twins run.
var twinSides = [...]partitionSide{firstSide, secondSide}

// twinsVoter is one node of a [Twins] adversary. It routes each incoming message to one or both of its replicas.
type twinsVoter struct {
	config    *Twins
	setup     pbft.Setup
	partition *validatorPartition
	// twins is indexed by the side that each replica communicates with.
	twins [len(twinSides)]pbft.Voter
}

func (v *twinsVoter) isAttacking() bool { return v.config.Attacks(v.setup.Host.Now()) }

// computeRotation returns the current rotation of the partition, which is the number of reshuffle intervals since time 0.
func (v *twinsVoter) computeRotation() int64 {
	interval := cmp.Or(v.config.ReshuffleInterval, v.setup.Timeout)
	return int64(v.setup.Host.Now() / interval)
}

// isStandby reports whether side's twin is the second twin outside the attack interval. That twin
// only follows the chain: it sends no messages, emits no rows and does not add to the work counters.
func (v *twinsVoter) isStandby(side partitionSide) bool {
	return side == secondSide && !v.isAttacking()
}

func (v *twinsVoter) Start() { v.callBothTwins(pbft.Voter.Start) }

func (v *twinsVoter) Wake() { v.callBothTwins(pbft.Voter.Wake) }

func (v *twinsVoter) Tick() { v.callBothTwins(pbft.Voter.Tick) }

func (v *twinsVoter) Deadline() units.Time {
	return min(v.twins[firstSide].Deadline(), v.twins[secondSide].Deadline())
}

func (v *twinsVoter) Receive(sender units.Node, message pbft.Message) {
	receivingSide := v.selectReceivingSide(sender, message)
	for _, side := range twinSides {
		if receivingSide == side || receivingSide == bothSides {
			v.callTwin(side, func(twin pbft.Voter) { twin.Receive(sender, message) })
		}
	}
}

func (v *twinsVoter) callBothTwins(method func(pbft.Voter)) {
	for _, side := range twinSides {
		v.callTwin(side, method)
	}
}

// callTwin calls method on side's twin. It restores the shared work counters after a call
// of a standby twin, whose work is not part of the validator's load.
func (v *twinsVoter) callTwin(side partitionSide, method func(pbft.Voter)) {
	savedCounters := *v.setup.Counters
	method(v.twins[side])
	if v.isStandby(side) {
		*v.setup.Counters = savedCounters
	}
}

// selectReceivingSide returns the side of the twin that receives message, or bothSides. Both twins receive
// decisions and outsiders' commits, because the twin with the smaller half would otherwise fall behind and stop voting.
func (v *twinsVoter) selectReceivingSide(sender units.Node, message pbft.Message) partitionSide {
	senderIndex := v.setup.InitialCommittee.FindMemberIndex(sender)
	senderSide := v.partition.computeSide(senderIndex, v.computeRotation())

	switch message := message.(type) {
	case *pbft.Decision:
		return bothSides
	case *pbft.Proposal:
		if senderSide == bothSides {
			return v.findProposingSide(message.Round, message.Content)
		}
	case *pbft.Vote:
		if senderSide == bothSides {
			return v.findProposingSide(message.Round, message.Content)
		}
		if message.Step == pbft.Commit {
			return bothSides
		}
	}

	if !v.isAttacking() {
		return bothSides
	}
	return senderSide
}

// findProposingSide returns the side of the adversary's twin that proposed block in round, or bothSides if that cannot
// be determined. Routing by it makes the first twins of all the adversary's nodes cooperate, and likewise the second twins.
func (v *twinsVoter) findProposingSide(round pbft.Round, block *pbft.Block) partitionSide {
	if block == nil || block.Header().MinedBlock != (chain.ID{}) || !v.isAttacking() {
		return bothSides
	}

	proposer := v.setup.CommitteeAt(round.Height).Proposer(round)
	switch {
	case !v.config.Nodes.Contains(proposer):
		return bothSides
	case v.setup.IsConflictingBlock(round, block):
		return secondSide
	default:
		return firstSide
	}
}

// twinHost is the pbft.Host of one twin. During the attack, it sends only to the twin's side and to the adversary's
// other nodes. Outside the attack, the first twin sends to all validators and the second to none.
type twinHost struct {
	pbft.Host
	voter *twinsVoter
	side  partitionSide
}

func (h twinHost) Broadcast(message pbft.Message) { h.Send(allValidators, message) }

func (h twinHost) Send(recipient units.Node, message pbft.Message) {
	if !h.voter.isAttacking() {
		if h.side == firstSide {
			sendOrBroadcast(h.Host, recipient, message)
		}
		return
	}

	h.voter.partition.forEachRecipient(recipient, h.voter.computeRotation(), func(peer units.Node, peerSide partitionSide) {
		if peerSide == h.side || peerSide == bothSides {
			h.Host.Send(peer, message)
		}
	})
}

// Emit drops every row of a standby twin. It also drops the second twin's commit rows, so that the node has one for each height.
func (h twinHost) Emit(row trace.Row) {
	_, isCommit := row.(*trace.Commit)
	isDuplicateCommit := isCommit && h.side == secondSide
	if !isDuplicateCommit && !h.voter.isStandby(h.side) {
		h.Host.Emit(row)
	}
}
