package adversary

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/units"
)

// allValidators is the recipient of a broadcast: every validator except the sender.
const allValidators = units.NoNode

// sendFunc handles one outgoing message of a replica. recipient may be allValidators.
type sendFunc func(recipient units.Node, message pbft.Message)

// sendOrBroadcast sends message through host to recipient, which may be allValidators.
func sendOrBroadcast(host pbft.Host, recipient units.Node, message pbft.Message) {
	if recipient == allValidators {
		host.Broadcast(message)
	} else {
		host.Send(recipient, message)
	}
}

// interceptSends returns a copy of setup whose replica passes its outgoing messages to handleSend, instead
// of sending them, during schedule's attack interval.
func interceptSends(setup pbft.Setup, schedule *Base, handleSend sendFunc) pbft.Setup {
	setup.Host = &interceptingHost{Host: setup.Host, schedule: schedule, handleSend: handleSend}
	return setup
}

// interceptingHost is the pbft.Host that interceptSends installs.
type interceptingHost struct {
	pbft.Host
	schedule   *Base
	handleSend sendFunc
}

func (h *interceptingHost) Broadcast(message pbft.Message) { h.Send(allValidators, message) }

func (h *interceptingHost) Send(recipient units.Node, message pbft.Message) {
	if h.schedule.Attacks(h.Now()) {
		h.handleSend(recipient, message)
	} else {
		sendOrBroadcast(h.Host, recipient, message)
	}
}

// unpackResends wraps handleSend so that it receives the parts of a pbft.Resend as separate messages, and so treats
// them as it treated the originals. An empty Resend follows the parts, because a Resend also requests a decision.
func unpackResends(handleSend sendFunc) sendFunc {
	return func(recipient units.Node, message pbft.Message) {
		resend, ok := message.(*pbft.Resend)
		if !ok {
			handleSend(recipient, message)
			return
		}

		for _, part := range resend.Parts() {
			handleSend(recipient, part)
		}
		handleSend(recipient, &pbft.Resend{Height: resend.Height})
	}
}

// observeVerdicts returns a copy of setup that calls onVerdict after each new verdict that its replica sends during
// schedule's attack interval. A verdict that is repeated in a pbft.Resend does not count. No message is changed.
func observeVerdicts(setup pbft.Setup, schedule *Base, onVerdict func(verdict *pbft.Vote)) pbft.Setup {
	return interceptSends(setup, schedule, func(recipient units.Node, message pbft.Message) {
		sendOrBroadcast(setup.Host, recipient, message)
		if vote, ok := message.(*pbft.Vote); ok && vote.Step != pbft.Commit {
			onVerdict(vote)
		}
	})
}

// mutateProposals returns a copy of setup whose ledger calls mutateDraft on each draft before it builds the block to propose.
func mutateProposals(setup pbft.Setup, mutateDraft func(pbft.Round, *pbft.Draft)) pbft.Setup {
	newHonestLedger := setup.NewLedger
	setup.NewLedger = func() pbft.Ledger { return proposalMutator{Ledger: newHonestLedger(), mutateDraft: mutateDraft} }
	return setup
}

// proposalMutator is the pbft.Ledger that mutateProposals installs.
type proposalMutator struct {
	pbft.Ledger
	mutateDraft func(pbft.Round, *pbft.Draft)
}

func (p proposalMutator) Candidate(round pbft.Round, draft pbft.Draft) chain.ID {
	p.mutateDraft(round, &draft)
	return p.Ledger.Candidate(round, draft)
}

// shareLedger creates the replica's ledger in advance, so that the adversary can build blocks on the same chain.
// It returns that ledger, and a copy of setup whose NewLedger returns it.
func shareLedger(setup pbft.Setup) (pbft.Setup, pbft.Ledger) {
	ledger := setup.NewLedger()
	setup.NewLedger = func() pbft.Ledger { return ledger }
	return setup, ledger
}
