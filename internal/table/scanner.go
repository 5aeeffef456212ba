package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/textfile"
)

const (
	// maxRowMiB is the maximum size of a row, together with the blank and comment lines above it.
	maxRowMiB = 1
	// explicitSeparators are in order of precedence: a later one is more likely to occur inside a cell.
	explicitSeparators = "\t;|,"
	// whitespace is the separator of a table whose cells are separated by any number of spaces and tabs.
	whitespace = ' '
)

var (
	// separatorLinePattern matches Excel's declaration of the separator, and captures the separator.
	separatorLinePattern = regexp.MustCompile(`(?i)^"?sep=([\t ,;:|])"?[ ,;]*(\n|$)`)
	// nonSeparatorPattern matches quoted text, a comment after a row, and a row of words whose commas are in numbers, as in "a b 2,5".
	nonSeparatorPattern = regexp.MustCompile(`"[^"]*"| # .*|^(([^\s,;|]+|[\d.]+,[\d.]+) +){2,}([^\s,;|]+|[\d.]+,[\d.]+)( # .*)?$`)
	// bracketPattern captures the end of a name and the bracket after it, as in "latency (ms)". Whitespace does not separate those.
	bracketPattern = regexp.MustCompile(`(\pL) ([(\[])`)
)

// detectSeparator returns the separator that sample declares. Otherwise it returns the first of explicitSeparators that occurs
// outside quotes in more than half of the first lines that are not blank or comments, or whitespace if none does.
func detectSeparator(sample string) rune {
	const maxLineCount = 200
	if match := separatorLinePattern.FindStringSubmatch(sample); match != nil {
		return rune(match[1][0])
	}

	var lines []string
	for line := range strings.Lines(sample) {
		line = strings.TrimSpace(line)
		if len(lines) < maxLineCount && !IsCommentLine(line) && strings.Trim(line, "-+=") != "" {
			lines = append(lines, nonSeparatorPattern.ReplaceAllString(line, ""))
		}
	}
	for _, separator := range explicitSeparators {
		lacksSeparator := func(line string) bool { return !strings.ContainsRune(line, separator) }
		if 2*len(slices.DeleteFunc(slices.Clone(lines), lacksSeparator)) > len(lines) {
			return separator
		}
	}
	return whitespace
}

// scanner reads lines of text, and splits them into rows.
type scanner struct {
	// input reads from limiter.
	input     *bufio.Reader
	limiter   *textfile.RecordLimitReader
	separator rune
	// columnCount is the width of the header, or 0 if that is unknown.
	columnCount int
	// hasTrailingComments is true if " # " starts a comment within a line.
	hasTrailingComments bool

	// These describe the line that was read last.
	line       string
	lineNumber int
	isComment  bool
	// csvBuffer is reused for each row.
	csvBuffer *bufio.Reader
}

func newScanner(text io.Reader) *scanner {
	sample, _ := io.ReadAll(io.LimitReader(text, maxRowMiB<<20)) // The next read repeats any error.
	s := &scanner{separator: detectSeparator(string(sample)), csvBuffer: bufio.NewReader(nil)}
	s.limiter = &textfile.RecordLimitReader{Reader: io.MultiReader(bytes.NewReader(sample), text), RecordName: "row", LimitMiB: maxRowMiB}
	s.input = bufio.NewReader(s.limiter)
	return s
}

// readLine sets s.line to the next line without its line feed, or returns io.EOF. A declaration of the separator reads as blank.
func (s *scanner) readLine() error {
	line, err := s.input.ReadString('\n')
	s.lineNumber++
	switch {
	case err != nil && (line == "" || !errors.Is(err, io.EOF)):
		return err
	case strings.Contains(line, "\x00"):
		return errors.New("contains a NUL byte, so the file is binary, corrupt, or UTF-16 without a byte-order mark")
	case s.lineNumber == 1 && separatorLinePattern.MatchString(line):
		line = ""
	}
	s.line, s.isComment = strings.TrimSuffix(line, "\n"), IsCommentLine(line)
	if content, _, hasComment := strings.Cut(s.line, " # "); hasComment && s.hasTrailingComments && !strings.Contains(content, `"`) {
		s.line = content
	}
	return nil
}

// readRow returns the next row, which may be blank. It returns a comment line without its marker, and sets s.isComment.
func (s *scanner) readRow() (Row, error) {
	if err := s.readLine(); err != nil {
		return Row{Line: s.lineNumber}, err
	}
	row, err := s.splitLine(s.getContent(), s.separator)
	if err != nil && !s.isComment { // A comment with an invalid quote has no cells.
		return s.readMultilineRow()
	}
	return row, nil
}

// getContent returns the current line without a comment marker. A comment may be a header.
func (s *scanner) getContent() string {
	if s.isComment {
		return strings.TrimLeft(s.line, "#%/` ")
	}
	return s.line
}

// readMultilineRow returns the row that starts at the current line, and has a quoted cell that continues on the next lines.
func (s *scanner) readMultilineRow() (Row, error) {
	firstLineNumber, lines := s.lineNumber, []string{s.line}
	var readErr error
	for quoteCount := strings.Count(s.line, `"`); quoteCount%2 == 1 && readErr == nil; quoteCount += strings.Count(s.line, `"`) {
		readErr = s.readLine()
		lines = append(lines, s.line)
	}
	if errors.Is(readErr, io.EOF) {
		readErr = csv.ErrQuote
	}
	row, err := s.splitLine(strings.Join(lines, "\n"), s.separator)
	row.Line, s.isComment = firstLineNumber, false
	return row, cmp.Or(readErr, err)
}

// splitLine splits line at separator. The only error is an invalid quote.
func (s *scanner) splitLine(line string, separator rune) (row Row, err error) {
	if separator == whitespace {
		line = strings.Join(strings.Fields(line), " ")
	}
	if separator == whitespace && strings.ContainsAny(line, "([") && !strings.Contains(line, `"`) {
		line = bracketPattern.ReplaceAllString(line, "$1$2")
	}
	cells := strings.Split(line, string(separator))
	if strings.Contains(line, `"`) && !s.isDumpRow(cells, separator) {
		cells, err = s.splitQuotedLine(line, separator, false)
	}

	row = Row{Line: s.lineNumber, Width: len(cells)}
	for i, cell := range cells {
		cells[i] = trimCell(cell)
		if cells[i] != "" {
			row.Cells = cells[:i+1]
		}
	}
	if separator == '|' && row.Cell(0) == "" && len(row.Cells) < row.Width {
		row.Width-- // The closing bar of a Markdown row does not delimit a cell.
	}
	return row, err
}

// isDumpRow reports whether cells are a row of a tab-separated database dump, whose quotes are not escaped. Such a row
// has a cell for each column, and some cell other than the last opens a quote that it does not close.
func (s *scanner) isDumpRow(cells []string, separator rune) bool {
	isInvalidCSV := func(cell string) bool { return strings.HasPrefix(cell, `"`) && !strings.HasSuffix(cell[1:], `"`) }
	return separator == '\t' && len(cells) == s.columnCount && slices.ContainsFunc(cells[:len(cells)-1], isInvalidCSV)
}

// splitQuotedLine splits line by the rules of CSV, but accepts a quote inside an unquoted cell.
func (s *scanner) splitQuotedLine(line string, separator rune, hasBareQuote bool) ([]string, error) {
	s.csvBuffer.Reset(strings.NewReader(line))
	reader := csv.NewReader(s.csvBuffer)
	reader.Comma, reader.LazyQuotes = separator, hasBareQuote
	reader.TrimLeadingSpace = separator != '\t' // Trimming would also remove the tabs of empty cells.
	cells, err := reader.Read()
	if errors.Is(err, csv.ErrBareQuote) {
		return s.splitQuotedLine(line, separator, true)
	}
	if err != nil {
		return nil, csv.ErrQuote // The position in err is relative to line.
	}
	return cells, nil
}

// trimCell removes the whitespace, and the Markdown bold or code markers or the quotes around a cell.
func trimCell(cell string) string {
	cell = strings.TrimSpace(cell)
	for _, marker := range [...]string{`"`, "**", "`"} {
		if len(cell) > 2*len(marker) && strings.HasPrefix(cell, marker) && strings.HasSuffix(cell, marker) {
			cell = strings.TrimSpace(cell[len(marker) : len(cell)-len(marker)])
		}
	}
	return cell
}
