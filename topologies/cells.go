package topologies

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
)

// startsWithNumber reports whether cell starts with a digit, after any sign or decimal point.
func startsWithNumber(cell string) bool { return table.StartsWithDigit(strings.TrimLeft(cell, "+-.")) }

// isIndexSequence reports whether the cells are 0, 1, 2 and so on, which pandas writes as the header of unnamed columns.
func isIndexSequence(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// splitUnitsRow splits off the first of the rows below a header if it is a row of units. A site may have the name "us".
func splitUnitsRow(rows []table.Row) (unitsRow table.Row, dataRows []table.Row) {
	if len(rows) > 1 && rows[0].IsUnitsRow() && (rows[0].Cells[0] != "us" || findUnitSymbol(rows[0].Cell(1)) != "") {
		return rows[0], rows[1:]
	}
	return table.Row{}, rows
}

// resolveColumnUnit returns the unit that either the header, as headerSymbol, or unitsRow states for a column of delays.
func resolveColumnUnit(headerSymbol string, unitsRow table.Row, column int) (string, error) {
	rowSymbol := findUnitSymbol(unitsRow.Cell(column))
	if headerSymbol != "" && rowSymbol != "" && headerSymbol != rowSymbol {
		return "", fmt.Errorf("line %d: states the unit %s, but the header states %s", unitsRow.Line, rowSymbol, headerSymbol)
	}
	return cmp.Or(headerSymbol, rowSymbol), nil
}

// normalizeNumbers rewrites the numbers in rows, except in idColumns, with a decimal point and without thousands separators.
func normalizeNumbers(rows []table.Row, separator rune, idColumns ...int) error {
	format := table.NumberFormat{Separator: separator}
	observe := func(cell string) (string, error) {
		format.Observe(cell)
		return cell, nil
	}
	for _, rewrite := range []func(string) (string, error){observe, format.Normalize} {
		for _, row := range rows {
			for column, cell := range row.Cells {
				var err error
				if !slices.Contains(idColumns, column) {
					row.Cells[column], err = rewrite(cell)
				}
				if err != nil {
					return fmt.Errorf("line %d: %.40q %w", row.Line, cell, err)
				}
			}
		}
	}
	return nil
}
