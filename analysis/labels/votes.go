package labels

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Vote is a row of the votes table with its ground truth.
type Vote struct {
	// Vote has its time even in a format-1 run, where it is the time of the round's first proposal plus the vote's latency.
	*trace.Vote
	// IsAttack is true if the validator belongs to a voting adversary and sent the verdict in one of its attack intervals, whether or
	// not the verdict differs from an honest one. For an absent verdict, an interval must overlap the time for which it was awaited.
	IsAttack bool
	// IsLie is true if the adversary replaced the honest verdict by an incorrect one: see [trace.LabelLie].
	// It is false for an absent verdict, and nil in a format-1 run.
	IsLie *bool
}

// roundFacts contains what the labels of one round's votes depend on.
type roundFacts struct {
	height, view int64
	decisionTime units.Time
	// proposalTime is that of the first proposal, or units.Never.
	proposalTime units.Time
	liars        []units.Node
}

// roundTable contains the rounds in order of number, which is also the order of height and view.
type roundTable []roundFacts

// ForEachVote calls visit with each row of the votes table, in order. A run without a PBFT committee has none.
func (r *Run) ForEachVote(visit func(Vote)) error {
	rounds, err := r.readRounds()
	if err != nil {
		return err
	}

	var joinErr error
	err = trace.ForEachRow(r.directory, func(vote *trace.Vote) {
		switch {
		case joinErr != nil:
		case vote.Round < 1 || vote.Round > int64(len(rounds)):
			joinErr = fmt.Errorf("%s: round %d has votes, but is not among the rounds", trace.TablePath(r.directory, vote.Table()), vote.Round)
		default:
			visit(r.labelVote(vote, rounds))
		}
	})
	return cmp.Or(err, joinErr)
}

// labelVote returns vote with its labels. rounds must contain its round.
func (r *Run) labelVote(vote *trace.Vote, rounds roundTable) Vote {
	roundIndex := int(vote.Round - 1)
	round := &rounds[roundIndex]
	isAbsent := vote.Verdict == trace.Absent

	labeled := Vote{Vote: vote}
	if r.isFormat1 {
		vote.At = min(min(round.proposalTime, round.decisionTime)+vote.Latency, r.endTime)
	} else {
		labeled.IsLie = new(!isAbsent && slices.Contains(round.liars, vote.Node))
	}

	adversaryLabel := r.GroundTruth.FindVotingLabel(vote.Node)
	if adversaryLabel == nil {
		return labeled
	}
	intervals := r.intervalsByAdversary[adversaryLabel.Name]
	if isAbsent {
		labeled.IsAttack = intervals.Overlaps(rounds.findWaitStart(roundIndex), vote.At)
	} else {
		labeled.IsAttack = intervals.Contains(vote.At)
	}
	return labeled
}

// readRounds joins the rounds table with the proposals and the lies.
func (r *Run) readRounds() (roundTable, error) {
	var rounds roundTable
	var orderErr error
	err := trace.ForEachRow(r.directory, func(round *trace.Round) {
		rounds = append(rounds, roundFacts{height: round.Height, view: round.View, decisionTime: round.At, proposalTime: units.Never})
		if orderErr == nil && round.Round != int64(len(rounds)) {
			orderErr = fmt.Errorf("%s: row %d is round %d, expected the rounds in order from 1",
				trace.TablePath(r.directory, round.Table()), len(rounds), round.Round)
		}
	})
	if err != nil || orderErr != nil || len(rounds) == 0 {
		return nil, cmp.Or(err, orderErr)
	}

	proposalsErr := trace.ForEachRow(r.directory, func(proposal *trace.Proposal) {
		if round := rounds.findRound(proposal.Height, proposal.View); round != nil {
			round.proposalTime = min(round.proposalTime, proposal.At)
		}
	})
	labelsErr := trace.ForEachRow(r.directory, func(label *trace.Label) {
		height, view, isLie := label.ParseLieRound()
		if round := rounds.findRound(height, view); isLie && round != nil {
			round.liars = append(round.liars, label.Node)
		}
	})
	return rounds, cmp.Or(proposalsErr, labelsErr)
}

// findRound returns the round with height and view, or nil if it has no row.
func (t roundTable) findRound(height, view int64) *roundFacts {
	index, isFound := slices.BinarySearchFunc(t, height, func(round roundFacts, height int64) int {
		return cmp.Or(cmp.Compare(round.height, height), cmp.Compare(round.view, view))
	})
	if !isFound {
		return nil
	}
	return &t[index]
}

// findWaitStart returns the time from which the verdicts of the round at index were awaited: that of its proposal, or without one,
// that of the previous round's decision.
func (t roundTable) findWaitStart(index int) units.Time {
	switch {
	case t[index].proposalTime != units.Never:
		return min(t[index].proposalTime, t[index].decisionTime)
	case index > 0:
		return t[index-1].decisionTime
	default:
		return 0
	}
}
