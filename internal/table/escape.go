package table

import (
	"regexp"
	"strings"
)

var (
	formulaPrefixPattern = regexp.MustCompile(`^\s*[-+=@]`)
	// numberPattern matches a decimal number or a percentage.
	numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?%?$`)
	// missingValuePattern matches the words that pandas, R or a spreadsheet reads as a missing value or an error.
	missingValuePattern = regexp.MustCompile(`^\s*(null|NULL|None|NA|N/A|n/a|<NA>|(?i:nan)|1\.#(IND|QNAN)|#[A-Z][A-Z0-9/ ]*[!?]?)\s*$`)
)

// EscapeCell prefixes an apostrophe if a reader would evaluate cell as a formula, or read it as a missing value. It does the same
// if cell starts with an apostrophe, so that different texts stay different.
func EscapeCell(cell string) string {
	isFormula := formulaPrefixPattern.MatchString(cell) && !numberPattern.MatchString(cell)
	if isFormula || missingValuePattern.MatchString(cell) || strings.HasPrefix(cell, "'") {
		return "'" + cell
	}
	return cell
}

// UnescapeCell is the inverse of [EscapeCell].
func UnescapeCell(cell string) string { return strings.TrimPrefix(cell, "'") }
