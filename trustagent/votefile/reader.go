package votefile

// This file reads the rows of a table, and validates each one on its own.

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wavetank/wavetank/internal/table"
	"github.com/wavetank/wavetank/trace"
)

// The limits on a table.
const (
	maxRowCount       = 50_000_000
	maxValidatorCount = 4096
	maxNameBytes      = 256
	// maxCellCount limits rounds x validators, to which the time of scoring is proportional even if most rows are missing.
	maxCellCount = 1_000_000_000
)

var (
	verdicts  = []string{trace.Accept, trace.Reject, trace.Absent}
	decisions = []string{trace.Accept, trace.Reject, trace.Timeout}
	// booleanByText maps each lowercase spelling of a boolean to its canonical one.
	booleanByText = map[string]string{"true": "true", "1": "true", "1.0": "true", "false": "false", "0": "false", "0.0": "false"}
)

// voteRow is a row of the file.
type voteRow struct {
	line       uint32
	roundIndex int32
	// nameIndex counts the names in order of first appearance.
	nameIndex    uint16
	verdictIndex uint8
}

// roundRecord contains what all rows of one round have in common.
type roundRecord struct {
	number int64
	// attributes is nil if no row of the round has one.
	attributes *roundAttributes
}

// roundAttributes contains the optional values of a round, each of which any of its rows may state.
type roundAttributes struct {
	proposer, reproposal, decision roundAttribute
}

// roundAttribute is a value and the first line that states it. The zero value is an attribute that no line states.
type roundAttribute struct {
	text string
	line int
}

// reader accumulates the rows of one file.
type reader struct {
	path string
	rows []voteRow
	// source is the first row's run_id or chain_id.
	source string
	// rounds and names are in order of first appearance.
	rounds             []roundRecord
	roundIndexByNumber map[int64]int32
	names              []string
	nameIndexByName    map[string]uint16
	// loadColumns has an element for each of loadFields.
	loadColumns [len(loadFields)]loadColumn
}

// loadColumn contains the values of a load field, up to the last row that has one. A row without a verdict has the value 0.
type loadColumn struct {
	numbers  table.NumberColumn
	rowCount int
}

// Read reads the table of votes at path. An error in a row names its line.
func Read(path string) (*Table, error) {
	r := &reader{path: path, roundIndexByNumber: map[int64]int32{}, nameIndexByName: map[string]uint16{}}
	for i, field := range loadFields {
		r.loadColumns[i].numbers.Name = field.column
	}
	if err := newSchema().ReadFile(path, r.addRecord); err != nil {
		return nil, err
	}
	return r.buildTable()
}

func (r *reader) addRecord(record table.Record) error {
	if len(r.rows) == maxRowCount || record.Line > math.MaxUint32 {
		return fmt.Errorf("the table has more than %d rows; score a range of its rounds", maxRowCount)
	}
	if len(r.rows) == 0 {
		r.source = record.Value(sourceField)
	}
	if source := record.Value(sourceField); source != r.source {
		return fmt.Errorf("the row is from the run or chain %.40q, and line %d from %.40q; score one at a time",
			source, r.rows[0].line, r.source)
	}

	roundIndex, err := r.getOrAddRound(record.Value(roundField))
	if err != nil {
		return err
	}
	nameIndex, err := r.getOrAddName(record.Value(validatorField))
	if err != nil {
		return err
	}
	if len(r.rounds)*len(r.names) > maxCellCount {
		return fmt.Errorf("%d rounds x %d validators exceed the maximum of %d; score a range of the rounds",
			len(r.rounds), len(r.names), maxCellCount)
	}
	verdictIndex := findWord(verdicts, record.Value(verdictField))
	if verdictIndex < 0 {
		return fmt.Errorf("the verdict %.40q is not accept, reject or absent", record.Value(verdictField))
	}

	row := voteRow{line: uint32(record.Line), roundIndex: roundIndex, nameIndex: nameIndex, verdictIndex: uint8(verdictIndex)}
	r.rows = append(r.rows, row)
	if err := r.rounds[roundIndex].addAttributes(record); err != nil {
		return err
	}
	if verdicts[verdictIndex] == trace.Absent {
		return nil
	}
	return r.addLoad(record)
}

// findWord returns the index of text in words, regardless of letter case, or -1.
func findWord(words []string, text string) int {
	return slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
}

func (r *reader) getOrAddRound(text string) (roundIndex int32, err error) {
	number, err := table.ParseInteger(text)
	if err != nil {
		return 0, fmt.Errorf("the round %.40q %w", text, err)
	}
	roundIndex, isKnown := r.roundIndexByNumber[number]
	if !isKnown {
		roundIndex = int32(len(r.rounds))
		r.roundIndexByNumber[number] = roundIndex
		r.rounds = append(r.rounds, roundRecord{number: number})
	}
	return roundIndex, nil
}

func (r *reader) getOrAddName(name string) (nameIndex uint16, err error) {
	nameIndex, isKnown := r.nameIndexByName[name]
	switch {
	case isKnown:
		return nameIndex, nil
	case name == "":
		return 0, errors.New("the validator is empty")
	case len(name) > maxNameBytes:
		return 0, fmt.Errorf("the validator %.40q has %d bytes (maximum %d)", name, len(name), maxNameBytes)
	case !utf8.ValidString(name):
		return 0, fmt.Errorf("the validator %.40q is not valid UTF-8; save the file as UTF-8", name)
	case len(r.names) == maxValidatorCount:
		return 0, fmt.Errorf("the validator %.40q exceeds the maximum of %d validators; score a range of the rounds",
			name, maxValidatorCount)
	}

	nameIndex = uint16(len(r.names))
	r.nameIndexByName[name] = nameIndex
	r.names = append(r.names, name)
	return nameIndex, nil
}

// addAttributes records the optional values of the round that record states.
func (round *roundRecord) addAttributes(record table.Record) error {
	proposer := record.Value(proposerField)
	reproposalText := record.Value(reproposalField)
	decision := strings.ToLower(record.Value(decisionField))
	if proposer == "" && reproposalText == "" && decision == "" {
		return nil
	}

	reproposal, isBoolean := booleanByText[strings.ToLower(reproposalText)]
	if reproposalText != "" && !isBoolean {
		return fmt.Errorf("the reproposal %.40q is not true or false", reproposalText)
	}
	if decision != "" && !slices.Contains(decisions, decision) {
		return fmt.Errorf("the decision %.40q is not accept, reject or timeout", record.Value(decisionField))
	}

	if round.attributes == nil {
		round.attributes = &roundAttributes{}
	}
	return errors.Join(
		round.setAttribute(&round.attributes.proposer, ColumnProposer, proposer, record.Line),
		round.setAttribute(&round.attributes.reproposal, ColumnReproposal, reproposal, record.Line),
		round.setAttribute(&round.attributes.decision, ColumnDecision, decision, record.Line),
	)
}

// setAttribute stores text in attribute unless text is empty. It returns an error if an earlier line stated another value.
func (round *roundRecord) setAttribute(attribute *roundAttribute, column, text string, line int) error {
	switch {
	case text == "":
	case attribute.text == "":
		*attribute = roundAttribute{text: strings.Clone(text), line: line}
	case attribute.text != text:
		return fmt.Errorf("the %s of round %d is %.60q, but %.60q on line %d; all rows of a round must have the same one",
			column, round.number, text, attribute.text, attribute.line)
	}
	return nil
}

// addLoad appends the load values of record, which is the last row and has a verdict.
func (r *reader) addLoad(record table.Record) error {
	for i := range loadFields {
		text := record.Value(firstLoadField + i)
		if text == "" {
			continue
		}
		if err := r.padLoadColumn(i, len(r.rows)-1); err != nil {
			return err
		}
		column := &r.loadColumns[i]
		column.rowCount++
		if err := column.numbers.Append(text, record.Line); err != nil {
			return err
		}
	}
	return nil
}

// padLoadColumn extends a load column to rowCount rows. It returns an error if one of the added rows has a verdict.
func (r *reader) padLoadColumn(fieldIndex, rowCount int) error {
	column := &r.loadColumns[fieldIndex]
	for _, row := range r.rows[column.rowCount:rowCount] {
		if verdicts[row.verdictIndex] != trace.Absent {
			return fmt.Errorf("line %d has a verdict but no %s, which other lines have; fill it in, or remove the column",
				row.line, loadFields[fieldIndex].column)
		}
		if err := column.numbers.Append("0", int(row.line)); err != nil {
			return err
		}
	}
	column.rowCount = rowCount
	return nil
}
