package rounds

import (
	"slices"

	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// roundState accumulates the reports about one open round. Each time is units.Never until its event occurs.
type roundState struct {
	id        pbft.Round
	committee *pbft.Committee

	startTime    units.Time // of the first report that shows that the committee has reached the round
	proposalTime units.Time // of the first proposal, or startTime if that is later
	commitTime   units.Time // of the first commit certificate
	rejectTime   units.Time // of the first rejection
	endTime      units.Time // of the commit, the rejection or the start of a later round, whichever is first

	// blockID identifies the certified block, or the first proposed block if there is no certificate.
	blockID      string
	isReproposal bool
	// verdicts contains each member's first verdict, or nil, by member index. verdictCount counts the non-nil entries.
	verdicts     []*trace.VerdictReport
	verdictCount int
}

// resetState makes r the initial state of the round id, and reuses the backing array of r.verdicts.
func (r *roundState) resetState(id pbft.Round, committee *pbft.Committee) {
	memberCount := len(committee.Members)
	clear(r.verdicts)
	*r = roundState{
		id:           id,
		committee:    committee,
		startTime:    units.Never,
		proposalTime: units.Never,
		commitTime:   units.Never,
		rejectTime:   units.Never,
		endTime:      units.Never,
		verdicts:     slices.Grow(r.verdicts[:0], memberCount)[:memberCount],
	}
}

func (r *roundState) hasStarted() bool { return r.startTime != units.Never }

func (r *roundState) hasEnded() bool { return r.endTime != units.Never }

func (r *roundState) isCommitted() bool { return r.commitTime != units.Never }

// resolveDecision returns the round's decision and its time. A commit takes precedence over a rejection.
func (r *roundState) resolveDecision() (decision string, decisionTime units.Time) {
	switch {
	case r.isCommitted():
		return trace.Accept, r.commitTime
	case r.rejectTime != units.Never:
		return trace.Reject, r.rejectTime
	default:
		return trace.Timeout, r.endTime
	}
}

// buildRows returns the round's row, numbered roundNumber, and one vote for each committee member.
// A verdict that was sent more than timeout after the proposal is recorded as absent. now is the time at which the round closes.
func (r *roundState) buildRows(roundNumber int64, timeout, now units.Time) (*trace.Round, []trace.Vote) {
	decision, decisionTime := r.resolveDecision()
	row := &trace.Round{
		At:           decisionTime,
		Round:        roundNumber,
		Height:       r.id.Height,
		View:         r.id.View,
		Proposer:     r.committee.Proposer(r.id),
		Block:        r.blockID,
		Decision:     decision,
		IsReproposal: r.isReproposal,
	}

	// The time of an absent verdict is the same for all members, so it does not tell a late verdict from one that was never sent.
	deadline := min(min(r.proposalTime, r.endTime)+timeout, now)
	votes := make([]trace.Vote, len(r.verdicts))
	for memberIndex, verdict := range r.verdicts {
		vote := &votes[memberIndex]
		*vote = trace.Vote{At: deadline, Round: roundNumber, Node: r.committee.Members[memberIndex], Verdict: trace.Absent, Latency: timeout}
		if verdict == nil || verdict.At-r.proposalTime > timeout {
			continue
		}

		vote.At = verdict.At
		vote.Latency = max(verdict.At-r.proposalTime, 0)
		vote.CPUTime = verdict.CPU
		vote.MemoryBytes = verdict.Memory
		if verdict.Accept {
			vote.Verdict = trace.Accept
			row.AcceptCount++
		} else {
			vote.Verdict = trace.Reject
			row.RejectCount++
		}
	}
	return row, votes
}
