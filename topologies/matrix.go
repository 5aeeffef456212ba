package topologies

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/table"
	"github.com/wavetank/wavetank/units"
)

// errNotMatrix is the error for a graph file or a table with one pair of sites in each row.
var errNotMatrix = errors.New("is a graph or a list of pairs, not a matrix; use the latency kind links")

// Matrix is a table of the measured delays between sites.
type Matrix struct {
	// Source identifies the file in messages.
	Source     string
	Sites      []Site
	Properties LinkProperties
	// UnmatchedError is non-nil if a name has delays in a row but no column, or the reverse. It is not among Sites, and may be
	// a misspelled site or a summary such as "Mean". A caller that would use all sites must return it.
	UnmatchedError error

	// The delay from site i to site j is in column columnBySite[j] of rowBySite[i].
	rowBySite    []table.Row
	columnBySite []int
	// The file states the unit of unitless delays in its top left cell, as unitSymbol, or for each column in unitsRow.
	unitSymbol string
	unitsRow   table.Row
}

// ReadMatrix reads a square table of delays, or its lower triangle, from the file at path, which may be compressed with gzip.
// The site names in the header row and in a column of their own are optional.
func ReadMatrix(path string) (*Matrix, error) {
	text, err := table.ReadText(path, maxFileBytes)
	if err != nil {
		return nil, err
	}

	matrix := &Matrix{Source: path}
	if err := matrix.parseText(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return matrix, nil
}

// parseText sets all fields but Source from the content of a matrix file.
func (m *Matrix) parseText(text string) error {
	if format, err := detectFormat(text); format.name != tableFormatName {
		return cmp.Or(err, errNotMatrix)
	}
	matrixTable, err := table.Parse(text, MaxSites+maxTitleRows, errTooManySites)
	switch {
	case err != nil:
		return err
	case len(matrixTable.Rows) == 0:
		return errors.New("is empty")
	case len(findWidestRow(matrixTable.Rows).Cells) > MaxSites+maxMetadataColumns:
		return errTooManySites
	}
	if err := normalizeNumbers(matrixTable.Rows, matrixTable.Separator); err != nil {
		return err
	}

	err = m.matchByName(matrixTable)
	if errors.Is(err, errNoSiteNames) {
		err = m.matchByPosition(matrixTable.Rows)
	}
	if len(m.Sites) > MaxSites {
		return errTooManySites
	}
	if err != nil {
		return err
	}
	return m.checkRowWidths()
}

// checkRowWidths rejects a row that has lost a cell, which would assign its later delays to the wrong sites. A row may end
// early only in a lower triangle, or if the one cell that it lacks is on the diagonal.
func (m *Matrix) checkRowWidths() error {
	lastColumn := slices.Max(m.columnBySite)
	isTriangle := true
	var shortRowErr error
	for site, row := range m.rowBySite {
		isTriangle = isTriangle && len(row.Cells) <= m.columnBySite[site]+1
		lacksOnlyDiagonal := row.Width == lastColumn && m.columnBySite[site] == lastColumn
		if row.Width <= lastColumn && !lacksOnlyDiagonal && shortRowErr == nil {
			shortRowErr = fmt.Errorf("line %d: has %d cells, and needs %d; write N/A for a missing delay",
				row.Line, row.Width, lastColumn+1)
		}
	}
	if isTriangle {
		return nil
	}
	return shortRowErr
}

// ParseDelays returns the delay from site i to site j at [i][j], or 0 if the file has no measurement.
// unitSymbol and the errors are as for [Map.ParseDelays].
func (m *Matrix) ParseDelays(unitSymbol string) (delaysBySource [][]units.Time, err error) {
	siteCount := len(m.Sites)
	symbolBySite := make([]string, siteCount)
	for site, column := range m.columnBySite {
		symbolBySite[site], err = resolveColumnUnit(m.unitSymbol, m.unitsRow, column)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Source, err)
		}
	}
	delays, err := parseDelays(m.Source, unitSymbol, siteCount*siteCount, func(i int) (string, int) {
		row, targetSite := m.rowBySite[i/siteCount], i%siteCount
		return appendUnit(row.Cell(m.columnBySite[targetSite]), symbolBySite[targetSite]), row.Line
	})
	return slices.Collect(slices.Chunk(delays, siteCount)), err
}
