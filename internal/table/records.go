package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxTitleLines is the number of nonblank lines that may precede the header.
const maxTitleLines = 100

// footerPattern matches the line that psql writes below a table.
var footerPattern = regexp.MustCompile(`^\(\d+ rows?\)$`)

// recordReader reads the records of one file. Its methods return io.EOF at the end of a valid file.
type recordReader struct {
	*scanner
	schema *Schema
	visit  func(Record) error
	// recordLine is the line to which an error refers. It is 0 for an error about the whole file.
	recordLine int

	// These describe the current header. A later header replaces it, since the input may be several concatenated files.
	layout          Layout
	isHeaderComment bool
	// isBelowHeader is true until the first row below the header, which may be a units row.
	isBelowHeader bool
}

// readRecords skips the title, and reads JSON or the rows below a header.
func (r *recordReader) readRecords() error {
	var titleLines []string
	for len(titleLines) < maxTitleLines {
		var err error
		switch {
		case (r.layout == nil || r.isBelowHeader) && r.isAtJSON(): // A title that lists the keys resembles a header.
			return r.readJSON()
		case r.layout != nil:
			err = r.readRecord()
		default:
			err = r.readLine()
			r.recordLine = r.lineNumber
			if err == nil && strings.TrimSpace(r.line) != "" {
				_, err = r.applyHeader()
				titleLines = append(titleLines, r.line)
			}
		}
		if errors.Is(err, io.EOF) && r.layout == nil {
			break
		}
		if err != nil {
			return err
		}
	}
	r.recordLine = 0
	return r.newMissingHeaderError(slices.DeleteFunc(titleLines, IsCommentLine))
}

// newMissingHeaderError describes a file whose first lines contain no header with the required columns.
func (r *recordReader) newMissingHeaderError(lines []string) error {
	// The header, if there is one, is the last line above the first row with a number.
	firstDataIndex := slices.IndexFunc(lines, func(line string) bool {
		row, _ := r.splitLine(line, r.separator) // A line with an invalid quote has no cells.
		return len(row.Cells) > 1 && slices.ContainsFunc(row.Cells, StartsWithDigit)
	})
	switch {
	case len(lines) == 0:
		return errors.New("is empty")
	case strings.HasPrefix(strings.TrimSpace(lines[0]), "<"):
		return errors.New("is XML or HTML, which is not a supported format; export the data as CSV or JSON")
	case strings.HasPrefix(strings.TrimSpace(lines[0]), "["):
		return fmt.Errorf("starts %.80q, but JSON records must be objects with named members: %s", lines[0], r.schema.Hint)
	case firstDataIndex == 0:
		return fmt.Errorf("has no header row, and starts %.80q; add a first line that names the columns: %s", lines[0], r.schema.Hint)
	}
	return fmt.Errorf("the header %.200q lacks a required column: %s", lines[max(firstDataIndex-1, 0)], r.schema.Hint)
}

// applyHeader makes the current line the header if some separator splits it into the required columns.
// It tries whitespace only in a file with no other separator, since a title may mention the columns.
func (r *recordReader) applyHeader() (isHeader bool, err error) {
	for _, separator := range explicitSeparators + string(r.separator) {
		row, _ := r.splitLine(r.getContent(), separator) // A line with an invalid quote has no cells.
		layout, err := r.schema.computeLayout(row.Cells)
		if r.schema.isComplete(layout) {
			r.separator, r.layout, r.columnCount = separator, layout, row.Width
			r.isHeaderComment, r.isBelowHeader = r.isComment, true
			return true, err
		}
	}
	return false, nil
}

// readRecord visits the next row, unless that is a comment, a header, a units row or a footer.
func (r *recordReader) readRecord() error {
	row, err := r.readRow()
	r.recordLine = row.Line
	if err != nil || row.isBlankOrRule() {
		return err
	}
	if r.isComment {
		// A complete row whose first column is free text, as in "#1 Pool", is not a comment.
		row, _ = r.splitLine(r.line, r.separator) // A line with an invalid quote has no cells.
		fieldIndex := slices.Index(r.layout, 0)
		r.isComment = fieldIndex < 0 || !r.schema.Fields[fieldIndex].IsFreeText || row.Width < r.columnCount
	}
	if r.isComment {
		if r.isHeaderComment {
			_, err = r.applyHeader()
		}
		return err
	}

	isUnitsRow := r.isBelowHeader && !strings.ContainsAny(r.line, "0123456789") && slices.ContainsFunc(row.Cells, unitPattern.MatchString)
	r.isBelowHeader = false
	if !slices.ContainsFunc(r.layout, func(column int) bool { return StartsWithDigit(row.Cell(column)) }) {
		if isHeader, err := r.applyHeader(); isHeader || isUnitsRow || footerPattern.MatchString(r.line) {
			return err
		}
	}
	if len(row.Cells) > r.columnCount {
		return row.NewExtraCellsError(r.columnCount)
	}

	r.limiter.StartRecord()
	err = r.visit(Record{Row: row, Layout: r.layout})
	if err != nil && slices.ContainsFunc(row.Cells[:min(len(row.Cells), 2)], IsSummaryLabel) {
		return fmt.Errorf("%.60q is a summary of the other rows; remove it, or start it with #", r.line)
	}
	return err
}
