package trustagent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// History stores the rows of a run that the agent reads, so that they can be replayed.
type History struct {
	// Validators is the initial committee, in ascending order.
	Validators []units.Node
	// rows contains each round followed by its votes. Each equivocation proof precedes the rounds that are later than it.
	rows []trace.Row
}

// Observe stores a row of a live run if it is a round, a vote or an equivocation proof.
func (h *History) Observe(row trace.Row) {
	switch row.(type) {
	case *trace.Round, *trace.Vote, *trace.EquivocationProof:
		h.rows = append(h.rows, row)
	}
}

// IsEmpty reports whether the history has no row.
func (h *History) IsEmpty() bool { return len(h.rows) == 0 }

// ReadHistory reads the history of the run in runDirectory, whose initial committee is validators. It does not read the labels.
// It returns an error if the votes are inconsistent with the rounds or with validators.
func ReadHistory(runDirectory string, validators []units.Node) (*History, error) {
	rounds, roundsErr := trace.ReadTable[trace.Round](runDirectory)
	votes, votesErr := trace.ReadTable[trace.Vote](runDirectory)
	proofs, proofsErr := trace.ReadTable[trace.EquivocationProof](runDirectory)
	if err := errors.Join(roundsErr, votesErr, proofsErr); err != nil {
		return nil, err
	}

	history, err := NewHistory(validators, rounds, votes, proofs)
	if err != nil {
		votesPath := trace.TablePath(runDirectory, new(trace.Vote).Table())
		return nil, fmt.Errorf("%s: %w", votesPath, err)
	}
	return history, nil
}

// NewHistory is [ReadHistory] for rows in any order. It sorts rounds and votes in place.
func NewHistory(validators []units.Node, rounds []*trace.Round, votes []*trace.Vote, proofs []*trace.EquivocationProof) (*History, error) {
	slices.SortStableFunc(rounds, func(a, b *trace.Round) int { return cmp.Compare(a.Round, b.Round) })
	slices.SortStableFunc(votes, func(a, b *trace.Vote) int {
		return cmp.Or(cmp.Compare(a.Round, b.Round), cmp.Compare(a.Node, b.Node))
	})

	history := &History{Validators: validators}
	for _, proof := range proofs {
		history.rows = append(history.rows, proof)
	}
	if err := history.appendRounds(rounds, votes); err != nil {
		return nil, err
	}
	return history, nil
}

// appendRounds appends each round followed by its votes. rounds must be sorted by round number, and votes by round number and node.
func (h *History) appendRounds(rounds []*trace.Round, votes []*trace.Vote) error {
	for _, round := range rounds {
		voteCount := 0
		for voteCount < len(votes) && votes[voteCount].Round == round.Round {
			voteCount++
		}
		if err := h.validateVotes(round, votes[:voteCount]); err != nil {
			return fmt.Errorf("round %d %w", round.Round, err)
		}

		h.rows = append(h.rows, round)
		for _, vote := range votes[:voteCount] {
			h.rows = append(h.rows, vote)
		}
		votes = votes[voteCount:]
	}

	if len(votes) > 0 {
		return fmt.Errorf("round %d has votes, but is not among the rounds", votes[0].Round)
	}
	return nil
}

// validateVotes checks the votes of one round, which must be sorted by node. The caller prefixes the error with the round.
func (h *History) validateVotes(round *trace.Round, votes []*trace.Vote) error {
	var tally verdictTally
	for i, vote := range votes {
		switch {
		case findValidatorIndex(h.Validators, vote.Node) < 0:
			return fmt.Errorf("has a vote from %q, which is not a validator", vote.Node)
		case i > 0 && votes[i-1].Node == vote.Node:
			return fmt.Errorf("has two votes of %s", vote.Node)
		case vote.Verdict != trace.Accept && vote.Verdict != trace.Reject && vote.Verdict != trace.Absent:
			return fmt.Errorf("has the verdict %q, which is not accept, reject or absent", vote.Verdict)
		}
		tally.adjustCount(vote.Verdict, 1)
	}

	if len(votes) == 0 || int64(tally.acceptCount) != round.AcceptCount || int64(tally.rejectCount) != round.RejectCount {
		return fmt.Errorf("has %d votes with %d accepts and %d rejects, but the rounds table has %d and %d: "+
			"the trace is truncated or edited", len(votes), tally.acceptCount, tally.rejectCount, round.AcceptCount, round.RejectCount)
	}
	return nil
}

// Replay passes all rows of the history to agent, which must be new, and calls emitRow with each row that the agent emits.
// It returns the result of [Agent.Err].
func (h *History) Replay(agent *Agent, emitRow func(trace.Row)) error {
	for _, row := range h.rows {
		agent.Observe(row)
	}
	agent.Finish(units.Never, replayOutput{emitRow: emitRow})
	return agent.Err()
}

// replayOutput is the [trace.AgentOutput] of a finished run.
type replayOutput struct {
	emitRow func(trace.Row)
}

// Emit implements [trace.AgentOutput].
func (o replayOutput) Emit(row trace.Row) { o.emitRow(row) }

// SendCommand implements [trace.AgentOutput]. It discards the command, since a finished run has no nodes to receive it.
func (replayOutput) SendCommand(units.Node, trace.Row) {}
