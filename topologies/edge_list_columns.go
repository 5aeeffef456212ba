package topologies

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
)

// defaultDelayColumn follows the source and the target in an edge list whose header does not name those.
const defaultDelayColumn = 2

// edgeColumns is the column layout of an edge list.
type edgeColumns struct {
	hasHeader                  bool
	sourceColumn, targetColumn int
	attributeByColumn          []attribute
}

// detectEdgeColumns returns the column layout of an edge list, and the rows that are edges.
func detectEdgeColumns(edgeTable *table.Table) (edgeColumns, []table.Row, error) {
	rows := edgeTable.Rows
	titleRows := rows[:min(len(rows), maxTitleRows)]
	if len(rows) > 0 && len(rows[0].Cells) == 1 && twoNumbersPattern.MatchString(rows[0].Cells[0]) {
		rows[0].Cells = strings.Fields(rows[0].Cells[0]) // It has another separator than the table, as in Inet, and is not a title.
	}
	for _, isHeader := range []func(row table.Row, laterRows []table.Row) bool{namesEndpoints, namesDelayColumn, isTextAboveNumber} {
		for i, row := range titleRows {
			if isHeader(row, rows[i+1:]) {
				return parseEdgeHeader(row, rows[:i], rows[i+1:])
			}
		}
	}

	// A title is a row of one cell, or a text row above rows that are all numeric.
	firstEdgeIndex := slices.IndexFunc(titleRows, func(row table.Row) bool { return !isTextRow(row) })
	if firstEdgeIndex < 0 || slices.ContainsFunc(rows[firstEdgeIndex:], isTextRow) {
		firstEdgeIndex = slices.IndexFunc(titleRows, func(row table.Row) bool { return len(row.Cells) > 1 })
	}
	rows = rows[max(firstEdgeIndex, 0):]

	comment := edgeTable.CommentHeader
	if len(rows) > 0 && len(comment.Cells) == rows[0].Width && (namesEndpoints(comment, rows) || namesDelayColumn(comment, rows)) {
		return parseEdgeHeader(comment, nil, rows)
	}
	return edgeColumns{targetColumn: 1, attributeByColumn: []attribute{defaultDelayColumn: {role: roleLatency}}}, rows, nil
}

// findEndpointColumns returns the columns that header names as the source and the target. Each is -1 if there is none.
func findEndpointColumns(header table.Row) (sourceColumn, targetColumn int) {
	return header.FindColumn("source", "from", "src", "origin", "node1", "source id", "from node id"),
		header.FindColumn("target", "to", "dst", "dest", "destination", "node2", "target id", "to node id")
}

// namesEndpoints reports whether row is a header with a source and a target column.
func namesEndpoints(row table.Row, laterRows []table.Row) bool {
	sourceColumn, targetColumn := findEndpointColumns(row)
	return min(sourceColumn, targetColumn) >= 0 && !areNodeIDs(row.Cells[sourceColumn], row.Cells[targetColumn], laterRows)
}

// areNodeIDs reports whether one of rows has only one of two cells, which shows that they are nodes and not column names.
func areNodeIDs(source, target string, rows []table.Row) bool {
	return source != "" && target != "" && slices.ContainsFunc(rows, func(row table.Row) bool {
		return slices.Contains(row.Cells, source) != slices.Contains(row.Cells, target)
	})
}

// namesDelayColumn reports whether row is a header such as "u v latency" or "u v weight".
func namesDelayColumn(row table.Row, _ []table.Row) bool {
	role := classifyAttribute(row.Cell(defaultDelayColumn)).role
	return role >= roleLatency && role != roleUnreadDelay && !startsWithNumber(row.Cell(defaultDelayColumn))
}

// isTextAboveNumber reports whether row is a header whose last cell is above a number. That is the third cell, or else
// the second in a header that lacks an endpoint and states a unit, which a title such as "Measured latency" does not.
func isTextAboveNumber(row table.Row, laterRows []table.Row) bool {
	lastColumn := len(row.Cells) - 1
	isText := !slices.ContainsFunc(row.Cells, startsWithNumber) && !isDelay(row.Cells[lastColumn])
	isDelayColumn := lastColumn == defaultDelayColumn || lastColumn == 1 && classifyAttribute(row.Cells[1]).unitSymbol != ""
	return isText && isDelayColumn && len(laterRows) > 0 && len(laterRows[0].Cells) == len(row.Cells) &&
		startsWithNumber(laterRows[0].Cells[lastColumn]) && !areNodeIDs(row.Cells[0], row.Cells[1], laterRows)
}

// isTextRow reports whether row does not start with two numbers, and has only one cell or no numeric node ID.
func isTextRow(row table.Row) bool {
	_, isSourceNumeric := parseNodeNumber(row.Cell(0))
	_, isTargetNumeric := parseNodeNumber(row.Cell(1))
	return (len(row.Cells) == 1 || !isSourceNumeric && !isTargetNumeric) && !twoNumbersPattern.MatchString(row.Cell(0))
}

// parseEdgeHeader returns the layout that header defines, and rows without a row of units and without repetitions of header.
func parseEdgeHeader(header table.Row, titleRows, rows []table.Row) (edgeColumns, []table.Row, error) {
	unitsRow, rows := splitUnitsRow(slices.DeleteFunc(rows, func(row table.Row) bool { return slices.Equal(row.Cells, header.Cells) }))
	for _, row := range titleRows {
		if len(row.Cells) == len(header.Cells) && areNodeIDs(row.Cell(0), row.Cell(1), rows) {
			return edgeColumns{}, nil, fmt.Errorf("line %d: has an edge above the header on line %d", row.Line, header.Line)
		}
	}

	c := edgeColumns{hasHeader: true}
	c.sourceColumn, c.targetColumn = findEndpointColumns(header)
	if c.sourceColumn < 0 || c.targetColumn < 0 {
		c.sourceColumn, c.targetColumn = 0, 1
	}
	var hasRole [roleCount]bool
	for column, cell := range header.Cells {
		key := classifyAttribute(cell)
		isDelayColumn := roleLatency <= key.role && key.role <= roleRoundTrip
		isEndpoint := column == c.sourceColumn || column == c.targetColumn
		var err error
		switch {
		case isEndpoint && (key.role >= roleLatency || cell == ""):
			err = fmt.Errorf("line %d: the header lacks a source or a target column; an edge needs both", header.Line)
		case isDelayColumn && hasRole[key.role]:
			err = fmt.Errorf("line %d: %.40q is a second column of delays; remove or rename one", header.Line, cell)
		case isDelayColumn:
			key.unitSymbol, err = resolveColumnUnit(key.unitSymbol, unitsRow, column)
		case isEndpoint || cell == "":
			key.role = roleID
		}
		if err != nil {
			return edgeColumns{}, nil, err
		}
		hasRole[key.role] = true
		c.attributeByColumn = append(c.attributeByColumn, key)
	}
	return c, rows, nil
}

// recordAttributes validates row, and records its cells in attributes. A number in a column of unknown meaning is a weight.
func (c *edgeColumns) recordAttributes(row table.Row, attributes *attributeSet) error {
	// In "0 1 10 ms" the unit of the delay is a cell of its own.
	for i := len(row.Cells) - 1; i > defaultDelayColumn && len(row.Cells) > len(c.attributeByColumn); i-- {
		if startsWithNumber(row.Cells[i-1]) && findUnitSymbol(row.Cells[i]) != "" {
			row.Cells = slices.Replace(row.Cells, i-1, i+1, row.Cells[i-1]+row.Cells[i])
		}
	}

	switch {
	case row.Cell(c.sourceColumn) == "" || row.Cell(c.targetColumn) == "":
		return errors.New("an edge needs two nodes; start the line with # if it is a comment")
	case len(row.Cells) > len(c.attributeByColumn) && c.hasHeader:
		return row.NewExtraCellsError(len(c.attributeByColumn))
	case len(row.Cells) > len(c.attributeByColumn):
		return fmt.Errorf("has %d cells, but an edge is source, target and an optional delay; name the columns source and target "+
			"in a header. An adjacency list is not supported, and a matrix needs the latency kind matrix", len(row.Cells))
	case !c.hasHeader && !isDelay(row.Cell(defaultDelayColumn)):
		return fmt.Errorf("%.40q is not a delay; write source, target and an optional delay, or name the columns in a header",
			row.Cell(defaultDelayColumn))
	}

	for column, cell := range row.Cells {
		key := c.attributeByColumn[column]
		attributes.record(key, cell)
		isUnnamedValue := !c.hasHeader && column == defaultDelayColumn && !isPositiveQuantity(cell)
		if (isUnnamedValue || c.hasHeader && key.role == roleUnknown) && startsWithNumber(cell) {
			attributes[roleWeight] = cmp.Or(key.name, "column 3")
		}
	}
	return nil
}
