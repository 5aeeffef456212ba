package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Row is one row of delimited text.
type Row struct {
	// Line is the number of the row's first line, starting at 1.
	Line int
	// Cells have no surrounding whitespace or quotes. Trailing empty cells are omitted.
	Cells []string
	// Width is the number of cells, including the trailing empty ones.
	Width int
}

// Cell returns the cell in a column, or "" if column is out of range.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// FindColumn returns the index of the first cell that equals one of names under [NormalizeName], or -1.
func (r Row) FindColumn(names ...string) int {
	return slices.IndexFunc(r.Cells, func(cell string) bool {
		cell = NormalizeName(cell)
		return slices.ContainsFunc(names, func(name string) bool { return NormalizeName(name) == cell })
	})
}

// NewExtraCellsError returns the error for a row that has more cells than its header.
func (r Row) NewExtraCellsError(headerCellCount int) error {
	return fmt.Errorf("the row has %d cells, and the header %d; quote a cell that contains the separator", len(r.Cells), headerCellCount)
}

// StartsWithDigit reports whether the first byte of cell is a decimal digit.
func StartsWithDigit(cell string) bool { return cell != "" && isDigit(rune(cell[0])) }

// IsSummaryLabel reports whether cell labels a row that a spreadsheet computes from the other rows.
func IsSummaryLabel(cell string) bool {
	return slices.Contains([]string{"total", "totals", "grandtotal", "sum", "average", "avg", "mean", "median"}, NormalizeName(cell))
}

// NormalizeName converts a column name to lower case, and removes every character that is not a letter or a digit.
func NormalizeName(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return unicode.ToLower(char)
		}
		return -1
	}, norm.NFKC.String(name))
}

var unitPattern = regexp.MustCompile(`(?i)^([-–—%]|\(\D*\)|\[\D*\]|units?|utc|[mnuµμ]?s|(milli|micro|nano)?sec(ond)?s?)$`)

// IsUnitsRow reports whether every nonempty cell is a unit of time, a dash or text in brackets, as in a row of units below a header.
func (r Row) IsUnitsRow() bool {
	return !slices.ContainsFunc(r.Cells, func(cell string) bool { return cell != "" && !unitPattern.MatchString(cell) })
}

// isBlankOrRule reports whether the row is empty, or is a horizontal rule as Markdown, PowerShell and SQL shells write it.
// A rule has a cell of more than one character, since a single dash marks a missing value.
func (r Row) isBlankOrRule() bool {
	hasText := func(cell string) bool { return strings.Trim(cell, "-:+= ") != "" }
	isLong := func(cell string) bool { return len(cell) > 1 }
	return len(r.Cells) == 0 || !slices.ContainsFunc(r.Cells, hasText) && slices.ContainsFunc(r.Cells, isLong)
}

// spreadsheetErrorPattern matches the start of a cell in which a formula has failed.
var spreadsheetErrorPattern = regexp.MustCompile(`^#(N/A|NAME\?|[A-Z]+(/0)?!)`)

// IsCommentLine reports whether line starts, after any whitespace, with #, %, // or a Markdown code fence.
// A spreadsheet's error value, such as #N/A, does not start a comment.
func IsCommentLine(line string) bool {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		return !spreadsheetErrorPattern.MatchString(line)
	}
	return strings.HasPrefix(line, "%") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
}
