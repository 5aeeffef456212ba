package votefile

// This file orders the rows by round and validator, validates them together, and converts them to rows of a trace.

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// maxLoadValue is the greatest value of a load field. It fits an int64 in any unit.
const maxLoadValue = 1e12

// Table is a valid table of votes.
type Table struct {
	// Names has the validators' names by length, and then in byte order, so n2 precedes n10.
	Names []string
	// MaxMemberCount is the greatest number of rows in one round.
	MaxMemberCount int

	rows []voteRow
	// rounds is in ascending order.
	rounds          []tableRound
	nodeByNameIndex []units.Node
	// valuesByLoadField has a value for each row, or is nil if the table lacks that field.
	valuesByLoadField [len(loadFields)][]float64
	hasColumn         map[string]bool
}

// tableRound is a round and the indexes of its rows, in ascending order of node.
type tableRound struct {
	roundRecord
	proposer   units.Node
	rowIndexes []int32
}

// buildTable returns the table of the rows that r has read.
func (r *reader) buildTable() (*Table, error) {
	if len(r.rows) == 0 {
		return nil, fmt.Errorf("%s: has no votes", r.path)
	}

	t := &Table{Names: slices.SortedFunc(slices.Values(r.names), compareNames), rows: r.rows, hasColumn: map[string]bool{}}
	for _, name := range r.names {
		t.nodeByNameIndex = append(t.nodeByNameIndex, t.findNode(name))
	}
	t.groupRowsByRound(r.rounds)

	for i := range t.rounds {
		round := &t.rounds[i]
		if err := t.validateUniqueRows(round); err != nil {
			return nil, fmt.Errorf("%s:%w", r.path, err)
		}
		if err := t.resolveAttributes(round); err != nil {
			return nil, fmt.Errorf("%s:%w", r.path, err)
		}
	}
	if err := t.validateDistinctNames(); err != nil {
		return nil, fmt.Errorf("%s:%w", r.path, err)
	}
	for i := range loadFields {
		if err := t.resolveLoadField(r, i); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// findNode returns the node of the validator called name, or [units.NoNode].
func (t *Table) findNode(name string) units.Node {
	index, found := slices.BinarySearchFunc(t.Names, name, compareNames)
	if !found {
		return units.NoNode
	}
	return units.Node(index)
}

func (t *Table) getRowNode(rowIndex int32) units.Node {
	return t.nodeByNameIndex[t.rows[rowIndex].nameIndex]
}

// groupRowsByRound sets t.rounds and t.MaxMemberCount. Two rows of one validator in one round stay in the order of the file.
func (t *Table) groupRowsByRound(records []roundRecord) {
	rowCounts := make([]int, len(records))
	for _, row := range t.rows {
		rowCounts[row.roundIndex]++
	}
	t.MaxMemberCount = slices.Max(rowCounts)

	t.rounds = make([]tableRound, len(records))
	for i, record := range records {
		t.rounds[i] = tableRound{roundRecord: record, proposer: units.NoNode, rowIndexes: make([]int32, 0, rowCounts[i])}
	}
	for rowIndex, row := range t.rows {
		round := &t.rounds[row.roundIndex]
		round.rowIndexes = append(round.rowIndexes, int32(rowIndex))
	}

	slices.SortFunc(t.rounds, func(a, b tableRound) int { return cmp.Compare(a.number, b.number) })
	for _, round := range t.rounds {
		slices.SortFunc(round.rowIndexes, func(a, b int32) int {
			return cmp.Or(cmp.Compare(t.getRowNode(a), t.getRowNode(b)), cmp.Compare(a, b))
		})
	}
}

// validateUniqueRows returns an error, which starts with a line number, if a validator has two rows in round.
func (t *Table) validateUniqueRows(round *tableRound) error {
	for i, rowIndex := range round.rowIndexes[1:] {
		previous, row := t.rows[round.rowIndexes[i]], t.rows[rowIndex]
		if row.nameIndex != previous.nameIndex {
			continue
		}

		conflict := fmt.Sprintf("duplicates line %d", previous.line)
		if row.verdictIndex != previous.verdictIndex {
			conflict = fmt.Sprintf("contradicts %s on line %d", verdicts[previous.verdictIndex], previous.line)
		}
		return fmt.Errorf("%d: the verdict %s of %.60q in round %d %s; a validator has one row in a round, "+
			"and each attempt at a height needs its own round number",
			row.line, verdicts[row.verdictIndex], t.Names[t.getRowNode(rowIndex)], round.number, conflict)
	}
	return nil
}

// resolveAttributes sets round.proposer, and records which attributes the table has. Its error starts with a line number.
func (t *Table) resolveAttributes(round *tableRound) error {
	attributes := round.attributes
	if attributes == nil {
		return nil
	}
	if attributes.reproposal.text != "" {
		t.hasColumn[ColumnReproposal] = true
	}
	if attributes.decision.text != "" {
		t.hasColumn[ColumnDecision] = true
	}

	proposer := attributes.proposer
	if proposer.text == "" {
		return nil
	}
	t.hasColumn[ColumnProposer] = true
	round.proposer = t.findNode(proposer.text)
	if round.proposer == units.NoNode {
		return fmt.Errorf("%d: the proposer %.60q is not a name in the validator column", proposer.line, proposer.text)
	}
	return nil
}

// resolveLoadField stores the values of a load field, if r has read any.
func (t *Table) resolveLoadField(r *reader, fieldIndex int) error {
	column := &r.loadColumns[fieldIndex]
	if column.rowCount == 0 {
		return nil
	}
	if err := r.padLoadColumn(fieldIndex, len(r.rows)); err != nil {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	values, err := column.numbers.ResolveValues(r.path)
	if err != nil {
		return err
	}

	columnName := loadFields[fieldIndex].column
	rowIndex := slices.IndexFunc(values, func(value float64) bool { return value < 0 || value > maxLoadValue })
	if rowIndex >= 0 {
		return fmt.Errorf("%s:%d: the %s %g is not from 0 to %g", r.path, t.rows[rowIndex].line, columnName, values[rowIndex], maxLoadValue)
	}
	if t.hasColumn[columnName] {
		return fmt.Errorf("%s: has two %s columns; remove or rename one", r.path, columnName)
	}
	t.hasColumn[columnName] = true
	t.valuesByLoadField[fieldIndex] = values
	return nil
}

// HasColumn reports whether any row has a value in an optional column.
func (t *Table) HasColumn(column string) bool { return t.hasColumn[column] }

// CountRounds returns the number of rounds.
func (t *Table) CountRounds() int { return len(t.rounds) }

// CountMissingRows returns the number of pairs of a round and a validator that have no row.
func (t *Table) CountMissingRows() int { return len(t.rounds)*len(t.Names) - len(t.rows) }

// IterateRounds yields each round with its votes, which the caller may retain. A validator without a row has an absent vote if
// isMissingAbsent is true, and otherwise none. A round without a decision has [trace.Timeout], and one without a proposer [units.NoNode].
func (t *Table) IterateRounds(isMissingAbsent bool) iter.Seq2[*trace.Round, []trace.Vote] {
	return func(yield func(*trace.Round, []trace.Vote) bool) {
		for i := range t.rounds {
			round := t.rounds[i].buildRow(int64(i + 1))
			votes := t.buildVotes(round, t.rounds[i].rowIndexes)
			if isMissingAbsent {
				votes = t.addAbsentVotes(round, votes)
			}
			if !yield(round, votes) {
				return
			}
		}
	}
}

// buildRow returns the round's row, without its counts of verdicts.
func (round *tableRound) buildRow(sequenceNumber int64) *trace.Round {
	row := &trace.Round{Round: sequenceNumber, Height: round.number, Proposer: round.proposer, Decision: trace.Timeout}
	if attributes := round.attributes; attributes != nil {
		row.Decision = cmp.Or(attributes.decision.text, trace.Timeout)
		row.IsReproposal = attributes.reproposal.text == "true"
	}
	return row
}

// buildVotes returns the votes in the given rows, and counts their verdicts in round.
func (t *Table) buildVotes(round *trace.Round, rowIndexes []int32) []trace.Vote {
	votes := make([]trace.Vote, len(rowIndexes))
	for i, rowIndex := range rowIndexes {
		vote := &votes[i]
		*vote = trace.Vote{Round: round.Round, Node: t.getRowNode(rowIndex), Verdict: verdicts[t.rows[rowIndex].verdictIndex]}
		for fieldIndex, values := range t.valuesByLoadField {
			if values != nil {
				field := &loadFields[fieldIndex]
				field.setValue(vote, int64(math.Round(values[rowIndex]*float64(field.scale))))
			}
		}

		switch vote.Verdict {
		case trace.Accept:
			round.AcceptCount++
		case trace.Reject:
			round.RejectCount++
		}
	}
	return votes
}

// addAbsentVotes returns a vote for each validator: the one in votes, or else an absent one.
func (t *Table) addAbsentVotes(round *trace.Round, votes []trace.Vote) []trace.Vote {
	allVotes := make([]trace.Vote, len(t.Names))
	for i := range allVotes {
		allVotes[i] = trace.Vote{Round: round.Round, Node: units.Node(i), Verdict: trace.Absent}
	}
	for _, vote := range votes {
		allVotes[vote.Node] = vote
	}
	return allVotes
}
