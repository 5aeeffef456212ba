package sweep

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/wavetank/wavetank/internal/table"
)

// emptyVariedValue represents a varied empty string, since an empty cell is a missing value.
const emptyVariedValue = `""`

// encodeResults writes the content of results.csv to w. It reads the journal twice, first to find the columns and then to
// write the rows, so that only one run is in memory at a time.
func (d *Directory) encodeResults(w io.Writer) error {
	header, columnByField, err := d.buildResultsHeader()
	if err != nil {
		return err
	}

	csvWriter := csv.NewWriter(w)
	if err := writeEscapedRow(csvWriter, header); err != nil {
		return err
	}
	err = d.ForEachRun(func(record RunRecord) error {
		row := make([]string, len(header))
		row[0] = strconv.FormatInt(record.Seed, 10)
		_, values := d.ListSettings(record.Variant, record.Seed)
		for i, value := range values {
			row[1+i] = cmp.Or(value, emptyVariedValue)
		}
		for _, field := range record.FlattenSummary() {
			if field.Value != nil {
				row[columnByField[field.Name]] = fmt.Sprint(field.Value)
			}
		}
		return writeEscapedRow(csvWriter, row)
	})

	csvWriter.Flush()
	return cmp.Or(err, csvWriter.Error())
}

// buildResultsHeader returns the header row, which lists the seed, each varied and sampled key and every field of any run, and
// the column index of each field. A field with the same name as such a key has the prefix "summary." in the header.
func (d *Directory) buildResultsHeader() (header []string, columnByField map[string]int, err error) {
	var fieldNames fieldNameSet
	err = d.ForEachRun(func(record RunRecord) error {
		fieldNames.addFields(record.FlattenSummary())
		return nil
	})
	if err != nil {
		return nil, nil, err
	}

	keys := d.listKeys()
	header = append([]string{"seed"}, keys...)
	columnByField = map[string]int{}
	for _, name := range fieldNames.names {
		columnByField[name] = len(header)
		if slices.Contains(keys, name) {
			name = "summary." + name
		}
		header = append(header, name)
	}
	return header, columnByField, nil
}

// writeEscapedRow applies table.EscapeCell to each cell of row, in place, and writes the row.
func writeEscapedRow(csvWriter *csv.Writer, row []string) error {
	for i, cell := range row {
		row[i] = table.EscapeCell(cell)
	}
	return csvWriter.Write(row)
}
