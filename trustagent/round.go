package trustagent

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// findValidatorIndex returns the index of node in validators, which is in ascending order, or -1.
func findValidatorIndex(validators []units.Node, node units.Node) int {
	if index, found := slices.BinarySearch(validators, node); found {
		return index
	}
	return -1
}

// referenceVerdict is the verdict that counts as correct in a round. The zero value means that the round is inconclusive.
type referenceVerdict struct {
	// verdict is trace.Accept, trace.Reject or "".
	verdict string
	// strength is the fraction of the verdicts that equal verdict.
	strength float64
}

func (r referenceVerdict) isConclusive() bool { return r.verdict != "" }

// verdictTally counts the accepts and the rejects of a round.
type verdictTally struct {
	acceptCount, rejectCount int
}

// adjustCount adds delta to the count of verdict. It ignores an absence.
func (t *verdictTally) adjustCount(verdict string, delta int) {
	switch verdict {
	case trace.Accept:
		t.acceptCount += delta
	case trace.Reject:
		t.rejectCount += delta
	}
}

func (t verdictTally) countVerdicts() int { return t.acceptCount + t.rejectCount }

// buildReference returns the reference that is an accept if isAccept is true, and otherwise a reject. The tally must not be empty.
func (t verdictTally) buildReference(isAccept bool) referenceVerdict {
	verdictCount := float64(t.countVerdicts())
	if isAccept {
		return referenceVerdict{verdict: trace.Accept, strength: float64(t.acceptCount) / verdictCount}
	}
	return referenceVerdict{verdict: trace.Reject, strength: float64(t.rejectCount) / verdictCount}
}

// findMajority returns the majority verdict. It is inconclusive for a tie, or for a majority of fewer than minMajoritySize verdicts.
func (t verdictTally) findMajority(minMajoritySize int) referenceVerdict {
	if t.acceptCount == t.rejectCount || max(t.acceptCount, t.rejectCount) < minMajoritySize {
		return referenceVerdict{}
	}
	return t.buildReference(t.acceptCount > t.rejectCount)
}

// Round is a round of the committee together with its votes. It is the input of a [Model], which may retain it.
type Round struct {
	row *trace.Round
	// votes is indexed by validator index. An element is nil if that validator is not a member of the committee.
	votes []*trace.Vote
	tally verdictTally
	// proposerIndex is the validator index of row.Proposer, or -1.
	proposerIndex int
	// minMajoritySize is f+1, so that a majority includes an honest validator even if most of the committee is unreachable.
	minMajoritySize int
	// reference is the reference under Config.Reference. The agent sets it before the model receives the round.
	reference referenceVerdict
}

// newRound returns a round without votes. validators is in ascending order, and committeeSize determines f.
func newRound(row *trace.Round, validators []units.Node, committeeSize int) *Round {
	maxFaultyCount := (committeeSize - 1) / 3
	return &Round{
		row:             row,
		votes:           make([]*trace.Vote, len(validators)),
		proposerIndex:   findValidatorIndex(validators, row.Proposer),
		minMajoritySize: maxFaultyCount + 1,
	}
}

func (r *Round) addVote(validatorIndex int, vote *trace.Vote) {
	r.votes[validatorIndex] = vote
	r.tally.adjustCount(vote.Verdict, 1)
}

// Row returns the round's row in the rounds table.
func (r *Round) Row() trace.Round { return *r.row }

// ProposerIndex returns the validator index of the proposer, or -1 if the proposer is not a validator.
func (r *Round) ProposerIndex() int { return r.proposerIndex }

// Vote returns a validator's row in the votes table. Its Verdict is [trace.Accept], [trace.Reject] or [trace.Absent].
// For a validator that is not a member of the round's committee, it returns the zero value.
func (r *Round) Vote(validatorIndex int) trace.Vote {
	if r.votes[validatorIndex] == nil {
		return trace.Vote{}
	}
	return *r.votes[validatorIndex]
}

// Reference returns the verdict that counts as correct under trust.reference, or "" if the round is inconclusive.
func (r *Round) Reference() string { return r.reference.verdict }

// hasVerdict reports whether a validator accepted or rejected the round's proposal.
func (r *Round) hasVerdict(validatorIndex int) bool {
	vote := r.votes[validatorIndex]
	return vote != nil && (vote.Verdict == trace.Accept || vote.Verdict == trace.Reject)
}

// isDissent reports whether a validator has a verdict that differs from a conclusive reference.
func (r *Round) isDissent(validatorIndex int, reference referenceVerdict) bool {
	return reference.isConclusive() && r.hasVerdict(validatorIndex) && r.votes[validatorIndex].Verdict != reference.verdict
}

// computeMajorityReference returns the majority of all verdicts.
func (r *Round) computeMajorityReference() referenceVerdict {
	return r.tally.findMajority(r.minMajoritySize)
}

// computeMajorityWithout returns the majority of the other validators' verdicts, which is independent of this validator's verdict.
func (r *Round) computeMajorityWithout(validatorIndex int) referenceVerdict {
	othersTally := r.tally
	othersTally.adjustCount(r.votes[validatorIndex].Verdict, -1)
	return othersTally.findMajority(r.minMajoritySize)
}

// computeDecisionReference returns the round's decision. It is inconclusive if the round timed out or has no verdicts.
func (r *Round) computeDecisionReference() referenceVerdict {
	if r.tally.countVerdicts() == 0 || r.row.Decision == trace.Timeout {
		return referenceVerdict{}
	}
	return r.tally.buildReference(r.row.Decision == trace.Accept)
}

// roundAssembler groups each round row of a trace with the vote rows that follow it.
type roundAssembler struct {
	// validators is the initial committee, in ascending order.
	validators []units.Node
	rounds     []*Round
}

// addRow starts a round or adds a vote to the latest round. It ignores other rows, and the votes of nodes outside a.validators.
func (a *roundAssembler) addRow(row trace.Row) {
	switch row := row.(type) {
	case *trace.Round:
		a.rounds = append(a.rounds, newRound(row, a.validators, len(a.validators)))
	case *trace.Vote:
		validatorIndex := findValidatorIndex(a.validators, row.Node)
		if validatorIndex < 0 || len(a.rounds) == 0 {
			return
		}
		a.rounds[len(a.rounds)-1].addVote(validatorIndex, row)
	}
}

// takeRounds removes and returns the rounds assembled so far.
func (a *roundAssembler) takeRounds() []*Round {
	rounds := a.rounds
	a.rounds = nil
	return rounds
}
