package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// tableFormat is the value of --format.
type tableFormat string

const (
	tableFormatPlain    tableFormat = "table"
	tableFormatMarkdown tableFormat = "markdown"
	tableFormatLaTeX    tableFormat = "latex"
	// tableFormatJSON prints the command's JSON result instead of tables.
	tableFormatJSON tableFormat = "json"
)

// tableWriterByFormat has an entry for each format except [tableFormatJSON].
var tableWriterByFormat = map[tableFormat]func(io.Writer, resultTable){
	tableFormatPlain:    writePlainTable,
	tableFormatMarkdown: writeMarkdownTable,
	tableFormatLaTeX:    writeLaTeXTable,
}

// addFormatFlag adds --format to cmd, and sets *format to its default.
func addFormatFlag(cmd *cobra.Command, format *tableFormat) {
	*format = tableFormatPlain
	cmd.Flags().Var(format, "format", "print the result in this `style`: table, markdown, latex or json")
}

// String implements pflag.Value.
func (f *tableFormat) String() string { return string(*f) }

// Type implements pflag.Value.
func (*tableFormat) Type() string { return "style" }

// Set implements pflag.Value. It ignores letter case.
func (f *tableFormat) Set(text string) error {
	format := tableFormat(strings.ToLower(text))
	if format != tableFormatJSON && tableWriterByFormat[format] == nil {
		return errors.New("choose table, markdown, latex or json")
	}
	*f = format
	return nil
}

// writeTables writes tables, separated by blank lines. format must not be [tableFormatJSON].
func writeTables(w io.Writer, format tableFormat, tables []resultTable) {
	writeTable := tableWriterByFormat[format]
	for i, table := range tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		writeTable(w, table)
	}
}

// keepUnchanged is the identity function, for the parts of a [cellStyle] that need no markup.
func keepUnchanged(text string) string { return text }

var plainStyle = cellStyle{escapeText: keepUnchanged, formatEstimate: keepUnchanged}

// writePlainTable writes table in aligned columns, for a terminal.
func writePlainTable(w io.Writer, table resultTable) {
	header, rows := table.formatCells(plainStyle)
	upperHeader, lowerHeader := splitHeader(header)

	var alignedText strings.Builder
	columns := newColumnWriter(&alignedText)
	for _, row := range append([][]string{upperHeader, lowerHeader}, rows...) {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // Writing to a strings.Builder cannot fail.

	fmt.Fprintln(w, sanitizeText(table.title))
	for line := range strings.Lines(alignedText.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// splitHeader splits each dotted column name, such as "chain.stale_rate", after its last dot. Printing the parts on two lines
// halves the width of a table. A dot that no letter follows is a decimal point, and does not split the name.
func splitHeader(header []string) (upperHeader, lowerHeader []string) {
	for _, columnName := range header {
		splitIndex := strings.LastIndex(columnName, ".") + 1
		if !strings.ContainsFunc(columnName[splitIndex:], unicode.IsLetter) {
			splitIndex = 0
		}
		upperHeader = append(upperHeader, columnName[:splitIndex])
		lowerHeader = append(lowerHeader, columnName[splitIndex:])
	}
	return upperHeader, lowerHeader
}

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`,
	"`", "\\`",
	"*", `\*`,
	"_", `\_`,
	"[", `\[`,
	"]", `\]`,
	"<", "&lt;",
	">", "&gt;",
	"&", "&amp;",
	"|", `\|`,
	"~", `\~`,
	"$", `\$`,
)

var markdownStyle = cellStyle{escapeText: markdownEscaper.Replace, formatEstimate: keepUnchanged}

// writeMarkdownTable writes table in GitHub-flavored Markdown, with the numeric columns right-aligned.
func writeMarkdownTable(w io.Writer, table resultTable) {
	header, rows := table.formatCells(markdownStyle)
	numericColumnCount := len(header) - table.textColumnCount
	columnAlignments := strings.Repeat("---|", table.textColumnCount) + strings.Repeat("--:|", numericColumnCount)
	writeRow := func(cells []string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

	fmt.Fprintf(w, "%s:\n\n", markdownStyle.formatText(table.title))
	writeRow(header)
	fmt.Fprintf(w, "|%s\n", columnAlignments)
	for _, row := range rows {
		writeRow(row)
	}
}

var latexEscaper = strings.NewReplacer(
	`\`, `\textbackslash{}`,
	"{", `\{`,
	"}", `\}`,
	"$", `\$`,
	"&", `\&`,
	"#", `\#`,
	"_", `\_`,
	"%", `\%`,
	"~", `\textasciitilde{}`,
	"^", `\textasciicircum{}`,
	"<", `\textless{}`,
	">", `\textgreater{}`,
	"|", `\textbar{}`,
	"`", `\textasciigrave{}`,
	// At the start of a row, LaTeX would parse [ or * as an argument of the \\ that ends the previous row.
	"[", "{[}",
	"*", "{*}",
	// LaTeX would typeset two hyphens as a dash.
	"--", "-{}-{}",
)

var latexStyle = cellStyle{escapeText: latexEscaper.Replace, formatEstimate: formatLaTeXEstimate}

// formatLaTeXEstimate converts "mean" or "mean ± margin" to math mode, in which "-" is typeset as a minus sign instead of a hyphen.
// A mean in scientific notation, such as 1.5e6, becomes 1.5\times 10^{6}.
func formatLaTeXEstimate(estimate string) string {
	if mantissa, remainder, isScientific := strings.Cut(estimate, "e"); isScientific {
		exponent, margin, _ := strings.Cut(remainder, " ")
		estimate = strings.TrimSpace(mantissa + `\times 10^{` + exponent + "} " + margin)
	}
	return "$" + strings.Replace(estimate, "±", `\pm`, 1) + "$"
}

// writeLaTeXTable writes table as a tabular environment that requires no LaTeX package. The title becomes a comment.
func writeLaTeXTable(w io.Writer, table resultTable) {
	header, rows := table.formatCells(latexStyle)
	numericColumnCount := len(header) - table.textColumnCount
	columnAlignments := strings.Repeat("l", table.textColumnCount) + strings.Repeat("r", numericColumnCount)
	writeRow := func(cells []string) { fmt.Fprintln(w, strings.Join(cells, " & "), `\\`) }

	fmt.Fprintln(w, "%", sanitizeText(table.title))
	fmt.Fprintln(w, `\begin{tabular}{`+columnAlignments+"}")
	fmt.Fprintln(w, `\hline`)
	writeRow(header)
	fmt.Fprintln(w, `\hline`)
	for _, row := range rows {
		writeRow(row)
	}
	fmt.Fprintln(w, `\hline`)
	fmt.Fprintln(w, `\end{tabular}`)
}
