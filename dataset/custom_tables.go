package dataset

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/trace"
)

// customTable is a table of a registered protocol or of an added agent. Its columns are the keys that occur in its rows.
type customTable struct {
	name        trace.Table
	columnNames []string
}

// listCustomTables returns the tables of a run that are not built in.
func listCustomTables(manifest *trace.Manifest) []trace.Table {
	var tables []trace.Table
	for relativePath := range manifest.SHA256 {
		table := trace.Table(strings.TrimSuffix(path.Base(relativePath), ".jsonl"))
		if trace.TablePath("", table) == relativePath && trace.CheckCustomTable(table) == nil {
			tables = append(tables, table)
		}
	}
	return tables
}

// collectCustomTables returns the custom tables of all runs, sorted.
func collectCustomTables(runs []*sourceRun) []trace.Table {
	var tables []trace.Table
	for _, run := range runs {
		tables = append(tables, run.customTables...)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

// scanCustomTable reads the named table of each run to find its columns. They are sorted by name.
func scanCustomTable(ctx context.Context, name trace.Table, runs []*sourceRun) (customTable, error) {
	isColumn := map[string]bool{}
	for _, run := range runs {
		err := forEachCustomRow(run, name, func(row map[string]jsontext.Value) {
			for key := range row {
				isColumn[key] = true
			}
		})
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return customTable{}, err
		}
	}
	if isColumn[runIDColumn] {
		return customTable{}, fmt.Errorf("the table %s cannot be included, because it has its own column %s", name, runIDColumn)
	}
	return customTable{name: name, columnNames: slices.Sorted(maps.Keys(isColumn))}, nil
}

// forEachCustomRow calls visit with each row of a custom table, if the run has it.
func forEachCustomRow(run *sourceRun, table trace.Table, visit func(row map[string]jsontext.Value)) error {
	if !slices.Contains(run.customTables, table) {
		return nil
	}
	file, err := os.Open(trace.TablePath(run.directory, table))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // its checksum has shown that it was empty
	}
	if err != nil {
		return err
	}
	defer file.Close()

	decoder := jsontext.NewDecoder(bufio.NewReader(file))
	for rowNumber := 1; ; rowNumber++ {
		var row map[string]jsontext.Value
		err := json.UnmarshalDecode(decoder, &row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", file.Name(), rowNumber, err)
		}
		visit(row)
	}
}

func (t customTable) describeTable() TableDescription {
	// The prefix separates it from the built-in tables of a data set, such as nodes.
	description := TableDescription{
		Path:        featureDirectory + "custom_" + string(t.name),
		Description: fmt.Sprintf("The table %s of a registered protocol or an added agent.", t.name),
	}
	for _, name := range t.columnNames {
		column := ColumnDescription{Name: name, Type: typeJSON, Description: "As in the trace, with the names in its text replaced."}
		description.Columns = append(description.Columns, column)
	}
	return description
}

// exportCustomTable writes the run's rows of a custom table. Rows with the same t_us are sorted, and all others keep their order.
func (e *runExporter) exportCustomTable(table customTable) error {
	sorter := rowSorter{runID: e.run.id, writer: e.writerByPath[table.describeTable().Path]}
	defer sorter.flushGroup()
	return forEachCustomRow(e.run, table.name, func(row map[string]jsontext.Value) {
		cells := make([]cell, len(table.columnNames))
		for i, name := range table.columnNames {
			if value, isPresent := row[name]; isPresent {
				cells[i] = newJSONCell(value)
				cells[i].value = e.names.replaceNames(contentText, cells[i].value)
			}
		}
		time, hasTime := row["t_us"]
		if !hasTime {
			sorter.flushGroup()
		}
		sorter.addRow(cell{value: string(time)}, pendingRow{cells: cells})
	})
}
