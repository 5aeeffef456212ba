package pbft

import (
	"slices"

	"github.com/wavetank/wavetank/cpu"
	"github.com/wavetank/wavetank/internal/sign"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// TracingHost sits between a node and its voter: it is the [Voter] of the node, and the [Host] of the voter. It forwards calls
// in both directions, and records the proposals, verdicts and view changes that the voter sends. The trace therefore shows
// what any voter actually sent, whether it is honest or not.
type TracingHost struct {
	Voter
	nodeHost Host
	rules    *Rules
	self     units.Node
	counters WorkCounters
	costs    cpu.Costs
	// chargeCPU is nil if CPU time is not charged. chargedTime is the part of the work in counters that it has received.
	chargeCPU   func(units.Time)
	chargedTime units.Time

	// A message is sent to many peers and may be retransmitted, but is recorded only once.
	tracedVerdicts   votedRounds
	tracedStatements statementCache // of proposals and view changes
}

// NewTracingHost returns a host for the voter that newVoter creates. newVoter receives a copy of setup in which Host is the
// new host, Counters is set, and NewLedger adds support for reconfiguration to each ledger.
func NewTracingHost(setup Setup, newVoter func(Setup) Voter) *TracingHost {
	host := &TracingHost{nodeHost: setup.Host, rules: setup.Rules, self: setup.Self, costs: cpu.DefaultCosts()}

	newBaseLedger := setup.NewLedger
	setup.NewLedger = func() Ledger { return reconfiguringLedger{Ledger: newBaseLedger(), host: host} }
	setup.Host = host
	setup.Counters = &host.counters

	host.Voter = newVoter(setup)
	return host
}

// SetCPUCosts makes h pass the time of the voter's signatures and verifications to chargeCPU, before each message that it sends and
// after each that it receives. Unless costs is zero, it also replaces the default costs in the column cpu_us.
func (h *TracingHost) SetCPUCosts(costs cpu.Costs, chargeCPU func(units.Time)) {
	if costs != (cpu.Costs{}) {
		h.costs, h.chargeCPU = costs, chargeCPU
	}
}

// chargeWork charges the work that the voter has done since the previous call.
func (h *TracingHost) chargeWork() {
	totalTime := h.costs.ComputeTime(h.counters.SignedCount, h.counters.VerifiedCount, 0)
	if h.chargeCPU != nil && totalTime > h.chargedTime {
		h.chargeCPU(totalTime - h.chargedTime)
		h.chargedTime = totalTime
	}
}

// InvalidMessageCount returns the number of messages that the voter has dropped as malformed, forged or misdirected.
func (h *TracingHost) InvalidMessageCount() int64 { return h.counters.InvalidMessageCount }

// Receive implements [Voter].
func (h *TracingHost) Receive(sender units.Node, message Message) {
	h.counters.ReceivedCount++
	h.counters.ReceivedBytes += int64(message.Size())
	h.Voter.Receive(sender, message)
	h.chargeWork()
}

// Now implements [Host].
func (h *TracingHost) Now() units.Time { return h.nodeHost.Now() }

// Emit implements [Host].
func (h *TracingHost) Emit(row trace.Row) { h.nodeHost.Emit(row) }

// Send implements [Host].
func (h *TracingHost) Send(receiver units.Node, message Message) {
	h.chargeWork()
	message = h.rules.Blocks.attachContent(message)
	h.recordMessage(message)
	h.nodeHost.Send(receiver, message)
}

// Broadcast implements [Host].
func (h *TracingHost) Broadcast(message Message) {
	h.chargeWork()
	message = h.rules.Blocks.attachContent(message)
	h.recordMessage(message)
	h.nodeHost.Broadcast(message)
}

// recordMessage emits the trace rows of an outgoing message.
func (h *TracingHost) recordMessage(message Message) {
	switch message := message.(type) {
	case *Vote:
		h.recordVerdict(message)
	case *Proposal:
		h.recordProposal(message)
	case *ViewChange:
		h.recordViewChange(message)
	case *Resend:
		for _, part := range message.Parts() {
			h.recordMessage(part)
		}
	}
}

// recordVerdict emits a row if vote is this validator's first verdict of its round. The row includes the work done since
// the previous verdict.
func (h *TracingHost) recordVerdict(vote *Vote) {
	if vote.Step == Commit || vote.Node != h.self || h.tracedVerdicts.containsRound(vote.Round) {
		return
	}
	h.tracedVerdicts.addRound(vote.Round)

	counters := h.counters
	h.Emit(&trace.VerdictReport{
		At:     h.Now(),
		Node:   h.self,
		Height: vote.Height,
		View:   vote.View,
		Accept: vote.Step == Accept,
		CPU:    h.costs.ComputeTime(counters.SignedCount, counters.VerifiedCount, counters.ReceivedCount),
		Memory: counters.ReceivedBytes,
	})
	h.counters = WorkCounters{InvalidMessageCount: counters.InvalidMessageCount}
	h.chargedTime = 0
}

// recordProposal emits a row for a new proposal in a round that this validator is the proposer of.
// It also emits the body of a new block if the run has a workload, and a ground-truth label if the block is invalid.
func (h *TracingHost) recordProposal(proposal *Proposal) {
	if h.rules.CommitteeAt(proposal.Height).Proposer(proposal.Round) != h.self {
		return
	}
	isNew := h.tracedStatements.moveToFront(NewStatement(Propose, proposal.Round, proposal.Block))
	if !isNew {
		return
	}

	h.Emit(&trace.Proposal{
		At:           h.Now(),
		Node:         h.self,
		Height:       proposal.Height,
		View:         proposal.View,
		Block:        proposal.Subject(),
		PreparedView: proposal.Prepared.getView(),
	})
	if proposal.Content == nil {
		return
	}
	if h.rules.Workload != nil && proposal.Prepared == nil {
		h.Emit(trace.NewBlockBody(h.Now(), proposal.Subject(), proposal.Content.transactions))
	}
	if proposal.Content.header.IsFlawed {
		h.Emit(&trace.Label{At: h.Now(), Kind: trace.LabelInvalidProposal, Node: h.self, Block: proposal.Subject()})
	}
}

// recordViewChange emits a row for a new view change.
func (h *TracingHost) recordViewChange(viewChange *ViewChange) {
	isNew := h.tracedStatements.moveToFront(viewChange.buildStatement(viewChange.Round))
	if !isNew {
		return
	}

	h.Emit(&trace.ViewChange{
		At:            h.Now(),
		Node:          h.self,
		Height:        viewChange.Height,
		View:          viewChange.View,
		Cause:         viewChange.Cause.String(),
		PreparedView:  viewChange.PreparedView,
		PreparedBlock: viewChange.Subject(),
	})
}

// statementCache is a least-recently-used set of statements, with the most recent first.
type statementCache [8]sign.Statement

// moveToFront makes statement the most recent entry. If it was absent, it evicts the oldest entry and returns true.
func (c *statementCache) moveToFront(statement sign.Statement) (isNew bool) {
	index := slices.Index(c[:], statement)
	isNew = index < 0
	if isNew {
		index = len(c) - 1
	}

	copy(c[1:index+1], c[:index])
	c[0] = statement
	return isNew
}
