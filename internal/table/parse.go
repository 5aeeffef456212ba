package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxCellCount applies to all rows of a [Table] together.
const maxCellCount = 16_000_000

// Table is delimited text whose layout the caller determines.
type Table struct {
	// Rows include any title, header and units row. Their cells are in Unicode normalization form C.
	Rows []Row
	// CommentHeader is the last comment line above Rows, without its marker. It may be the header. It has no cells if there is none.
	CommentHeader Row
	// Separator is a space if the cells are separated by whitespace.
	Separator rune
}

// Parse splits text into rows. It omits blank rows, rules, comment lines, comments that follow " # " in a line, and the
// leftmost columns that are empty in every row. An error about one row starts with its line number.
func Parse(text string, maxRowCount int, errTooManyRows error) (*Table, error) {
	s := newScanner(strings.NewReader(norm.NFC.String(text)))
	s.hasTrailingComments = true
	t := &Table{Separator: s.separator}
	for cellCount := 0; cellCount <= maxCellCount; s.limiter.StartRecord() {
		row, err := s.readRow()
		switch {
		case errors.Is(err, io.EOF):
			t.removeEmptyLeadingColumns()
			return t, nil
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		case row.isBlankOrRule(), s.isComment && len(t.Rows) > 0:
		case s.isComment:
			t.CommentHeader = row
		case len(t.Rows) == maxRowCount:
			return nil, errTooManyRows
		default:
			t.Rows, cellCount = append(t.Rows, row), cellCount+row.Width
		}
	}
	return nil, fmt.Errorf("has more cells than the limit of %d", maxCellCount)
}

func (t *Table) removeEmptyLeadingColumns() {
	for len(t.Rows) > 0 && !slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Cells[0] != "" }) {
		for i := range t.Rows {
			t.Rows[i].Cells = t.Rows[i].Cells[1:]
			t.Rows[i].Width--
		}
	}
}
