package topologies

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
)

// errNoSiteNames is the error for a table in which no header row names the rows below it.
var errNoSiteNames = errors.New("is not a square table of delays; make the row names match the names in the header")

// isNamedMatrix reports whether a table has rows and columns for more sites than one edge could name.
func isNamedMatrix(candidate *table.Table) bool {
	m := new(Matrix)
	if len(candidate.Rows) > MaxSites+maxTitleRows || m.matchByName(candidate) != nil || len(m.Sites) < 3 {
		return false
	}
	cell := m.rowBySite[1].Cell(m.columnBySite[0])
	return isDelay(cell) || startsWithNumber(cell)
}

// matchByName finds the header row, and matches each row below it to the column that has the row's name.
func (m *Matrix) matchByName(matrixTable *table.Table) error {
	rows := matrixTable.Rows
	for i := range min(len(rows)-1, maxTitleRows) {
		if namesEndpoints(rows[i], rows[i+1:]) || isPairList(rows[i+1:]) {
			return errNotMatrix
		}
		if err := m.matchToHeader(rows[i], rows[i+1:]); !errors.Is(err, errNoSiteNames) {
			return err
		}
	}
	return m.matchToHeader(matrixTable.CommentHeader, rows)
}

// isPairList reports whether the last row starts with two names, one of which an earlier row has in the other column.
func isPairList(rows []table.Row) bool {
	source, target := rows[len(rows)-1].Cell(0), rows[len(rows)-1].Cell(1)
	sharesName := func(row table.Row) bool { return row.Cell(0) == target || row.Cell(1) == source }
	return !isDelay(source) && !isDelay(target) && slices.ContainsFunc(rows[:len(rows)-1], sharesName)
}

// findNameColumn returns the column that contains the site names: the first in which at least half of rows have a cell
// that also occurs in header. It returns -1 if there is none, which means that header is not the header row.
func findNameColumn(header table.Row, rows []table.Row) int {
	isHeaderName := map[string]bool{}
	for _, cell := range header.Cells {
		isHeaderName[normalizeName(cell)] = cell != ""
	}

	for column, candidateCount := 0, 0; len(rows) > 0 && column < len(rows[0].Cells) && candidateCount < maxMetadataColumns; column++ {
		if isDelay(rows[0].Cells[column]) && (column > 0 || !hasNumericSiteNames(header, rows)) {
			continue
		}
		candidateCount++
		isUnmatched := func(row table.Row) bool { return !isHeaderName[normalizeName(row.Cell(column))] }
		if 2*len(slices.DeleteFunc(slices.Clone(rows), isUnmatched)) >= len(rows) {
			return column
		}
	}
	return -1
}

// hasNumericSiteNames reports whether the integers in the first column of rows are site names and not delays.
// The first row and the first column of a symmetric matrix without names match too. So the integers are names only if the
// top left cell is not a number, and either they are consecutive from at most 1, or each diagonal cell is a number.
func hasNumericSiteNames(header table.Row, rows []table.Row) bool {
	firstNumber, err := strconv.Atoi(rows[0].Cells[0])
	isConsecutive, hasNumericDiagonal := firstNumber <= 1, true
	for i, row := range rows {
		isConsecutive = isConsecutive && row.Cell(0) == strconv.Itoa(firstNumber+i)
		hasNumericDiagonal = hasNumericDiagonal && startsWithNumber(row.Cell(i+1))
	}
	return err == nil && !startsWithNumber(header.Cell(0)) && (isConsecutive || hasNumericDiagonal)
}

// matchToHeader matches each of rows to the column of header that has its name. It fails with errNoSiteNames if none has one.
func (m *Matrix) matchToHeader(header table.Row, rows []table.Row) error {
	unitsRow, rows := splitUnitsRow(rows)
	nameColumn := findNameColumn(header, rows)
	if nameColumn < 0 {
		return errNoSiteNames
	}
	// R omits the top left cell, and a space-separated table cannot represent an empty one.
	if nameColumn == 0 && normalizeName(header.Cells[0]) == normalizeName(rows[0].Cells[0]) {
		header.Cells = slices.Concat([]string{""}, header.Cells)
	}
	columnByName := map[string]int{}
	for column, cell := range header.Cells {
		if _, isDuplicate := columnByName[normalizeName(cell)]; isDuplicate && column != nameColumn {
			return fmt.Errorf("line %d: two columns are named %.40q", header.Line, cell)
		}
		if cell != "" && column != nameColumn {
			columnByName[normalizeName(cell)] = column
		}
	}

	for _, row := range rows {
		name := row.Cell(nameColumn)
		switch column, hasColumn := columnByName[normalizeName(name)]; {
		case table.IsSummaryLabel(name):
			m.recordUnmatchedName(row.Line, "the row %.40q is a summary, not a site", name)
		case !hasColumn && slices.ContainsFunc(row.Cells, isPositiveDelay) && len(row.Cells) > 1:
			m.recordUnmatchedName(row.Line, "the row %.40q has no column of the same name", name)
		case !hasColumn: // A footnote, or the header again.
		case slices.Contains(m.columnBySite, column):
			return fmt.Errorf("line %d: %.40q already has a row", row.Line, name)
		case len(row.Cells) > max(len(header.Cells), nameColumn+1):
			return fmt.Errorf("line %d: %w", row.Line, row.NewExtraCellsError(len(header.Cells)))
		default:
			m.addSite(name, row, column)
		}
	}
	if len(m.Sites) == 0 {
		return errNoSiteNames
	}
	m.unitSymbol, m.unitsRow = findCornerUnit(header.Cell(nameColumn)), unitsRow
	return m.readOtherColumns(header, nameColumn)
}

// readOtherColumns reads the sites' shares and properties from the columns that are not a site's. Any other column of numbers
// is unmatched, unless it has the rows' indexes or coordinates, on which no delay depends.
func (m *Matrix) readOtherColumns(header table.Row, nameColumn int) error {
	for column, name := range header.Cells {
		key := classifyAttribute(name)
		isIgnored := (name == "" && column == 0) || slices.Contains([]attributeRole{roleID, roleLatitude, roleLongitude}, key.role)
		if isIgnored || column == nameColumn || slices.Contains(m.columnBySite, column) {
			continue
		}
		var attributes attributeSet
		for site, row := range m.rowBySite {
			var err error
			switch {
			case key.role == roleShare || strings.HasSuffix(key.name, "_share"):
				m.Sites[site].Share, err = parseShare(row.Cell(column), row.Line)
			case key.role > roleWeight, key.role == roleUplink, key.role == roleDownlink:
				attributes.record(key, row.Cell(column))
				attributes.moveRatesTo(&m.Sites[site])
			case isPositiveDelay(row.Cell(column)):
				m.recordUnmatchedName(header.Line, "the column %.40q has no row of the same name, and is not a share", name)
			}
			if err != nil {
				return err
			}
		}
		m.Properties.merge(&attributes)
	}
	return nil
}

// recordUnmatchedName sets m.UnmatchedError, unless it is set.
func (m *Matrix) recordUnmatchedName(line int, format, name string) {
	if m.UnmatchedError == nil {
		m.UnmatchedError = fmt.Errorf("%s: line %d: "+format+"; correct the file, or list the other sites in the key sites",
			m.Source, line, name)
	}
}

// findCornerUnit returns the unit at the end of the top left cell, as in "Mean RTT (s)", or "". In mixed case, "US" is the country.
func findCornerUnit(cell string) string {
	if strings.Contains(cell, "US") && cell != strings.ToUpper(cell) {
		return ""
	}
	_, bracketedText, _ := strings.CutLast(strings.ReplaceAll(cell, "[", "("), " (") // Without a space, "Region(s)" is a plural.
	return cmp.Or(classifyAttribute(cell).unitSymbol, findUnitSymbol(cell), findUnitSymbol(bracketedText))
}

// matchByPosition matches row i to column i, starting at the first row that is mostly delays. The site names are the cells of
// the header row if there is one, and otherwise the site indexes.
func (m *Matrix) matchByPosition(rows []table.Row) error {
	firstDataIndex := slices.IndexFunc(rows, func(row table.Row) bool {
		return !row.IsUnitsRow() && 2*len(slices.DeleteFunc(slices.Clone(row.Cells), isDelay)) < len(row.Cells)
	})
	if firstDataIndex < 0 || !slices.ContainsFunc(rows[firstDataIndex:], func(row table.Row) bool { return isDelay(row.Cells[0]) }) {
		return errNoSiteNames
	}
	// Two blank rows stand in for a missing header and a missing units row.
	titleRows, rows := slices.Concat(make([]table.Row, 2), rows[:firstDataIndex]), rows[firstDataIndex:]
	header := titleRows[len(titleRows)-1]
	if header.IsUnitsRow() {
		header, m.unitsRow = titleRows[len(titleRows)-2], header
	}
	if len(rows) == len(rows[0].Cells)+1 && isIndexSequence(rows[0].Cells) {
		header, rows = rows[0], rows[1:]
	}
	if len(header.Cells) != len(rows) {
		header = table.Row{}
	}

	if widestRow := findWidestRow(rows); len(widestRow.Cells) != len(rows) {
		return fmt.Errorf("line %d: has %d cells, but the table has %d rows; it must be square, or use the latency kind links "+
			"for a list of pairs", widestRow.Line, len(widestRow.Cells), len(rows))
	}
	for i, row := range rows {
		m.addSite(cmp.Or(header.Cell(i), strconv.Itoa(i)), row, i)
	}
	return checkUnnamedMatrix(rows)
}

// checkUnnamedMatrix rejects the square tables of numbers that only resemble a matrix without names.
func checkUnnamedMatrix(rows []table.Row) error {
	slowDiagonalCount, hasIndexes := 0, len(rows) > 3 && isIndexSequence(rows[0].Cells)
	for i, row := range rows {
		diagonal, unitSymbol, _ := splitDelay(row.Cell(i))
		isFaster := func(cell string) bool {
			delay, cellSymbol, _ := splitDelay(cell)
			return 0 < delay && delay < diagonal && cellSymbol == unitSymbol
		}
		if diagonal > 0 && slices.ContainsFunc(row.Cells, isFaster) {
			slowDiagonalCount++
		}
		hasIndexes = hasIndexes && row.Cells[0] == strconv.Itoa(i)
	}
	if hasIndexes || 2*slowDiagonalCount > len(rows) {
		return errors.New("may be a list of pairs, a triangle without its diagonal, or a table with indexes; name its rows and columns")
	}
	return nil
}

// findWidestRow returns the first row with the maximum cell count.
func findWidestRow(rows []table.Row) table.Row {
	return slices.MaxFunc(rows, func(a, b table.Row) int { return len(a.Cells) - len(b.Cells) })
}

func (m *Matrix) addSite(name string, row table.Row, column int) {
	m.Sites = append(m.Sites, Site{Name: name})
	m.rowBySite = append(m.rowBySite, row)
	m.columnBySite = append(m.columnBySite, column)
}
