package cli

import (
	"fmt"

	"github.com/wavetank/wavetank/experiment/stats"
)

// resultTable is a table of results, independent of the [tableFormat] in which it is printed.
type resultTable struct {
	title  string
	header []string
	// textColumnCount is the number of leading columns that contain text. The remaining columns contain numbers.
	textColumnCount int
	rows            [][]tableCell
}

// tableCell is an optional estimate followed by optional text. They are separate because LaTeX formats them differently.
type tableCell struct {
	// mean is "" if the cell has no estimate.
	mean string
	// margin is the half-width of the confidence interval, or "" if there is none.
	margin string
	text   string
}

func newTextCell(text string) tableCell {
	return tableCell{text: text}
}

// newFormattedCell returns a text cell with the result of [fmt.Sprintf].
func newFormattedCell(format string, args ...any) tableCell {
	return newTextCell(fmt.Sprintf(format, args...))
}

// newEstimateCell returns a cell with the mean and the margin of estimate. If some samples were undefined, it appends the number
// of the samples that were used.
func newEstimateCell(estimate stats.Estimate) tableCell {
	mean, margin := estimate.FormatRounded()
	cell := tableCell{mean: mean, margin: margin}
	switch {
	case estimate.Count == 0:
		cell.text = undefinedText
	case estimate.UndefinedCount > 0:
		cell.text = formatSampleCount(estimate.Count)
	}
	return cell
}

// formatSampleCount returns the suffix that shows the number of samples in an estimate.
func formatSampleCount(sampleCount int) string {
	return fmt.Sprintf(" (n=%d)", sampleCount)
}

// newEstimateRow returns a row that consists of label and one cell per estimate.
func newEstimateRow(label string, estimates ...stats.Estimate) []tableCell {
	row := []tableCell{newTextCell(label)}
	for _, estimate := range estimates {
		row = append(row, newEstimateCell(estimate))
	}
	return row
}

// addRow appends a row that consists of cells.
func (t *resultTable) addRow(cells ...tableCell) {
	t.rows = append(t.rows, cells)
}

// cellStyle converts the parts of a cell to the markup of one output format.
type cellStyle struct {
	escapeText func(text string) string
	// formatEstimate receives "mean" or "mean ± margin".
	formatEstimate func(estimate string) string
}

// formatText sanitizes and escapes text, which may come from a scenario or from the command line.
func (s cellStyle) formatText(text string) string {
	return s.escapeText(sanitizeText(text))
}

func (s cellStyle) formatCell(cell tableCell) string {
	estimate := cell.mean
	if cell.margin != "" {
		estimate += " ± " + cell.margin
	}
	if estimate != "" {
		estimate = s.formatEstimate(estimate)
	}
	return estimate + s.formatText(cell.text)
}

// formatCells returns the header and the rows as strings in the given style.
func (t *resultTable) formatCells(style cellStyle) (header []string, rows [][]string) {
	for _, columnName := range t.header {
		header = append(header, style.formatText(columnName))
	}

	for _, cells := range t.rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = style.formatCell(cell)
		}
		rows = append(rows, row)
	}
	return header, rows
}
