package rounds

import (
	"slices"

	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Assembler converts validators' reports into trace rows. It stores only the rounds that are still open.
type Assembler struct {
	rules   *pbft.Rules
	emitRow func(trace.Row)

	openRounds      []*roundState // ascending
	lastClosedRound pbft.Round
	// certifiedHeight is the maximum height of any commit certificate.
	certifiedHeight int64
	// committedHeights contains each validator's last committed height, by its index in the initial committee.
	committedHeights []int64
	// maxPendingCount is the maximum number of decided rounds that a Step left open.
	maxPendingCount int64
	// lastRowTime is the time in the latest row of the rounds table.
	lastRowTime units.Time
	// freeList contains the states of closed rounds, which are reused to avoid an allocation per round.
	freeList []*roundState
	stats    runStats
}

// New returns an assembler that passes its rows to emitRow.
func New(rules *pbft.Rules, emitRow func(trace.Row)) *Assembler {
	return &Assembler{
		rules:            rules,
		emitRow:          emitRow,
		committedHeights: make([]int64, len(rules.InitialCommittee.Members)),
		stats:            newRunStats(),
	}
}

// Observe implements [trace.Agent]. It also takes labels, from which it counts invalid blocks for the summary.
func (a *Assembler) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.VerdictReport:
		a.observeVerdict(row)
	case *trace.Proposal:
		a.observeProposal(row)
	case *trace.RoundReport:
		a.observeRoundReport(row)
	case *trace.CertificateReport:
		a.observeCertificate(row)
	case *trace.ProofReport:
		a.observeProof(&row.Proof)
	case *trace.CommitteeChange:
		a.rules.AppendReconfiguration(&trace.ReconfigurationCommand{Number: row.Number, Change: row.Change, Subject: row.Subject})
		a.rules.ApplyReconfiguration(row.Height, row.Number)
	case *trace.Commit:
		a.observeCommit(row)
	case *trace.Label:
		if row.Kind == trace.LabelInvalidProposal {
			a.stats.recordInvalidBlock(row.Block)
		}
	}
}

// observeCommit records the height that a validator has reached.
func (a *Assembler) observeCommit(commit *trace.Commit) {
	a.stats.recordCommit(commit)
	if validatorIndex := a.rules.InitialCommittee.FindMemberIndex(commit.Node); validatorIndex >= 0 {
		a.committedHeights[validatorIndex] = commit.Height
	}
}

// observeVerdict records a committee member's first verdict in a round.
func (a *Assembler) observeVerdict(report *trace.VerdictReport) {
	round := a.getOrOpenRound(report.At, pbft.Round{Height: report.Height, View: report.View})
	if round == nil {
		a.emitUncountedVote(report)
		return
	}
	memberIndex := round.committee.FindMemberIndex(report.Node)
	if memberIndex >= 0 && round.verdicts[memberIndex] == nil {
		round.verdicts[memberIndex] = report
		round.verdictCount++
	}
	if a.isReached(round) {
		a.startRound(report.At, round)
	}
}

// observeProposal records the first proposal of a round.
func (a *Assembler) observeProposal(proposal *trace.Proposal) {
	round := a.getOrOpenRound(proposal.At, pbft.Round{Height: proposal.Height, View: proposal.View})
	if round == nil || round.proposalTime != units.Never {
		return
	}
	round.proposalTime = proposal.At
	round.blockID = proposal.Block
	round.isReproposal = proposal.PreparedView != trace.NoView
	if a.isReached(round) {
		a.startRound(proposal.At, round)
	}
}

// isReached reports whether the committee has provably reached a round that a proposal or a verdict names: it is view 0 of a height
// whose predecessor is certified, or it has the verdicts of f+1 members, one of which is honest.
func (a *Assembler) isReached(round *roundState) bool {
	isNextHeight := round.id.View == 0 && round.id.Height <= a.certifiedHeight+1
	return isNextHeight || round.verdictCount > round.committee.MaxFaulty
}

// observeRoundReport records that a validator observed a quorum enter a view, or enough members reject it.
func (a *Assembler) observeRoundReport(report *trace.RoundReport) {
	// View 0 of the height produces no report of its own if its proposer is silent.
	a.registerVerifiedReport(report.At, pbft.Round{Height: report.Height, View: 0})

	round := a.registerVerifiedReport(report.At, pbft.Round{Height: report.Height, View: report.View})
	if round != nil && report.Rejected {
		round.rejectTime = min(round.rejectTime, report.At)
		round.endTime = min(round.endTime, report.At)
	}
}

// observeCertificate emits a certificate unless it is a duplicate, and commits its round on the first report.
func (a *Assembler) observeCertificate(report *trace.CertificateReport) {
	a.certifiedHeight = max(a.certifiedHeight, report.Height)
	isNew := a.stats.recordCertificate(report)
	if isNew {
		a.emitRow(&trace.Certificate{
			At:      report.At,
			Node:    report.Node,
			Height:  report.Height,
			View:    report.View,
			Block:   report.Block,
			Signers: units.Selection{Nodes: report.Signers}.String(),
		})
	}

	round := a.registerVerifiedReport(report.At, pbft.Round{Height: report.Height, View: report.View})
	if round != nil && !round.isCommitted() {
		round.commitTime = report.At
		round.endTime = min(round.endTime, report.At)
		round.blockID = report.Block
	}
}

// observeProof emits an equivocation proof unless it is a duplicate. The signatures in a proof make its witness irrelevant.
func (a *Assembler) observeProof(proof *trace.EquivocationProof) {
	isNew := a.stats.recordProof(proof)
	if isNew {
		a.emitRow(proof)
	}
}

// registerVerifiedReport starts the round id, which a report at the time now proves that the committee has reached.
// It returns that round's state, or nil if the round is closed.
func (a *Assembler) registerVerifiedReport(now units.Time, id pbft.Round) *roundState {
	round := a.getOrOpenRound(now, id)
	if round != nil {
		a.startRound(now, round)
	}
	return round
}

// getOrOpenRound returns the state of the round id, which it opens at the time now if necessary, or nil if the round is closed.
func (a *Assembler) getOrOpenRound(now units.Time, id pbft.Round) *roundState {
	if !a.lastClosedRound.Before(id) {
		return nil
	}

	index := a.findRoundIndex(id)
	if index == len(a.openRounds) || a.openRounds[index].id != id {
		a.openRounds = slices.Insert(a.openRounds, index, a.allocateRound(id))
		if slices.ContainsFunc(a.openRounds[index+1:], (*roundState).hasStarted) {
			a.openRounds[index].endTime = now
		}
	}
	return a.openRounds[index]
}

// findRoundIndex returns the index of the first open round that is not before id, or len(a.openRounds).
func (a *Assembler) findRoundIndex(id pbft.Round) int {
	// Most reports are about the latest round, so the search runs backward.
	index := len(a.openRounds)
	for index > 0 && !a.openRounds[index-1].id.Before(id) {
		index--
	}
	return index
}

// startRound starts an open round at the time now and ends the rounds before it, unless it has already started.
func (a *Assembler) startRound(now units.Time, round *roundState) {
	if round.hasStarted() {
		return
	}
	round.startTime = now

	// Validators cannot vote on a proposal before they reach its round, so sending it early must not make their verdicts late.
	round.proposalTime = max(round.proposalTime, now)

	for i := a.findRoundIndex(round.id) - 1; i >= 0 && !a.openRounds[i].hasEnded(); i-- {
		a.openRounds[i].endTime = now
	}
}

// allocateRound returns the initial state of the round id. It reuses an entry of a.freeList if there is one.
func (a *Assembler) allocateRound(id pbft.Round) *roundState {
	var round *roundState
	if lastIndex := len(a.freeList) - 1; lastIndex >= 0 {
		round = a.freeList[lastIndex]
		a.freeList = a.freeList[:lastIndex]
	} else {
		round = new(roundState)
	}
	round.resetState(id, a.rules.CommitteeAt(id.Height))
	return round
}

// Step implements [trace.Agent]. It closes, in order, the rounds that no report after now can change. A round that is not
// complete closes one timeout after its end, because a verdict or a commit may still be reported until then.
func (a *Assembler) Step(now units.Time, _ trace.AgentOutput) {
	closableCount := 0
	for _, round := range a.openRounds {
		if !a.isComplete(round) && now <= round.endTime+a.rules.ComputeRoundTimeout(round.id) {
			break
		}
		closableCount++
	}
	a.closeRounds(closableCount, now)
	a.maxPendingCount = max(a.maxPendingCount, a.CountDecidedRounds()-a.stats.roundCount)
}

// isComplete reports whether round has every member's verdict and a final decision. A failure is final once every member has
// committed that height, since a validator ignores the votes of the heights that it has passed.
func (a *Assembler) isComplete(round *roundState) bool {
	if round.verdictCount < len(round.verdicts) {
		return false
	}
	canStillCommit := func(member units.Node) bool {
		return a.committedHeights[a.rules.InitialCommittee.FindMemberIndex(member)] < round.id.Height
	}
	return round.isCommitted() || !slices.ContainsFunc(round.committee.Members, canStillCommit)
}

// MaxPendingRoundCount returns the maximum number of decided rounds whose rows were still pending after a Step.
func (a *Assembler) MaxPendingRoundCount() int64 { return a.maxPendingCount }

// Finish emits the remaining decided rounds of a run that stopped at endTime. A verdict that was not reported by then is absent.
func (a *Assembler) Finish(endTime units.Time, output trace.AgentOutput) {
	a.Step(endTime, output)
	a.closeRounds(a.countClosableAtEnd(), endTime)
	for _, round := range a.openRounds {
		a.emitUncountedVotes(round.verdicts)
	}
}

// CountDecidedRounds returns the number of rows that the rounds table would have if the run stopped now.
func (a *Assembler) CountDecidedRounds() int64 {
	count := a.stats.roundCount
	for _, round := range a.openRounds[:a.countClosableAtEnd()] {
		if round.hasStarted() {
			count++
		}
	}
	return count
}

// countClosableAtEnd returns the number of open rounds to close if the run stops now: those up to and including the last committed
// round, and those before the last round that ended. The latest failed round is excluded, because it could still commit.
// Earlier failed rounds are included: rejections are fast and timeouts grow, so hundreds of them can be open at once.
func (a *Assembler) countClosableAtEnd() int {
	for i, round := range slices.Backward(a.openRounds) {
		if round.isCommitted() {
			return i + 1
		}
		if round.hasStarted() && round.hasEnded() {
			return i
		}
	}
	return 0
}

// closeRounds closes the first count open rounds at the time now, and emits the rows of those that started.
func (a *Assembler) closeRounds(count int, now units.Time) {
	for _, round := range a.openRounds[:count] {
		a.lastClosedRound = round.id
		if round.hasStarted() {
			a.emitRound(round, now)
		} else {
			a.emitUncountedVotes(round.verdicts)
		}
	}
	a.freeList = append(a.freeList, a.openRounds[:count]...)
	a.openRounds = slices.Delete(a.openRounds, 0, count)
}

// emitRound emits the row of a round that closes at the time now, followed by one vote for each committee member.
func (a *Assembler) emitRound(round *roundState, now units.Time) {
	row, votes := round.buildRows(a.stats.roundCount+1, a.rules.ComputeRoundTimeout(round.id), now)
	a.stats.recordRound(row)

	// A view can still commit after a later view has been decided. The rows stay in order of height and view, and also of time.
	row.At = max(row.At, a.lastRowTime)
	a.lastRowTime = row.At

	a.emitRow(row)
	for i := range votes {
		a.emitRow(&votes[i])
		if votes[i].Verdict == trace.Absent {
			a.emitUncountedVote(round.verdicts[i])
		}
	}
}

func (a *Assembler) emitUncountedVotes(reports []*trace.VerdictReport) {
	for _, report := range reports {
		a.emitUncountedVote(report)
	}
}

// emitUncountedVote emits a verdict that the votes table omits. It does nothing if report is nil.
func (a *Assembler) emitUncountedVote(report *trace.VerdictReport) {
	if report == nil {
		return
	}
	verdict := trace.Reject
	if report.Accept {
		verdict = trace.Accept
	}
	a.emitRow(&trace.UncountedVote{SentAt: report.At, Node: report.Node, Height: report.Height, View: report.View, Verdict: verdict})
}
