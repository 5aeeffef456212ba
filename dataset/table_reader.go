package dataset

import (
	"bufio"
	"encoding/csv"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/wavetank/wavetank/internal/table"
	"github.com/wavetank/wavetank/units"
)

// tableReader reads one file of a data set, a run at a time.
type tableReader struct {
	schema      schema
	description TableDescription
	file        *os.File
	// readRecord fills record with the next row, or returns [io.EOF].
	readRecord func() error
	// record has the text of the current row's cells, in the order of description.Columns. Null is empty.
	record []string
	// rowCount counts the rows up to the current one, and isAtEnd is true if there is no current row.
	rowCount int64
	isAtEnd  bool
	// recordIndexes has the index in record of each column of schema, or -1 if the data set omits it.
	recordIndexes []int
}

// openTable returns a reader whose current row is the first.
func (d *Dataset) openTable(schema schema) (*tableReader, error) {
	path := schema.path + "." + d.Format
	tableIndex := slices.IndexFunc(d.Tables, func(table TableDescription) bool { return table.Path == path })
	if tableIndex < 0 || d.Tables[tableIndex].findColumnIndex(runIDColumn) != 0 {
		return nil, fmt.Errorf("%s does not describe %s", filepath.Join(d.Directory, ManifestFile), path)
	}
	file, err := os.Open(filepath.Join(d.Directory, path))
	if err != nil {
		return nil, err
	}

	description := d.Tables[tableIndex]
	reader := &tableReader{schema: schema, description: description, file: file, record: make([]string, len(description.Columns))}
	for _, column := range schema.columns {
		reader.recordIndexes = append(reader.recordIndexes, description.findColumnIndex(column.name))
	}
	input := bufio.NewReaderSize(file, fileBufferBytes)
	if d.Format == FormatCSV {
		err = reader.startCSV(input)
	} else {
		decoder := jsontext.NewDecoder(input)
		reader.readRecord = func() error { return reader.readJSONRecord(decoder) }
	}
	if err == nil {
		err = reader.advanceRow()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return reader, nil
}

func (t TableDescription) findColumnIndex(name string) int {
	return slices.IndexFunc(t.Columns, func(column ColumnDescription) bool { return column.Name == name })
}

// startCSV sets readRecord, and reads the header.
func (r *tableReader) startCSV(input io.Reader) error {
	csvReader := csv.NewReader(input)
	csvReader.FieldsPerRecord = len(r.record)
	csvReader.ReuseRecord = true
	r.readRecord = func() error {
		cells, err := csvReader.Read()
		if err != nil {
			return err
		}
		for i, cell := range cells {
			r.record[i] = table.UnescapeCell(cell)
		}
		return nil
	}

	err := r.readRecord()
	hasName := func(name string, column ColumnDescription) bool { return name == column.Name }
	if err != nil || !slices.EqualFunc(r.record, r.description.Columns, hasName) {
		return fmt.Errorf("%s: the header differs from the columns in %s", r.file.Name(), ManifestFile)
	}
	return nil
}

func (r *tableReader) readJSONRecord(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != jsontext.KindBeginObject {
		return errors.New("expected a JSON object")
	}
	for i, column := range r.description.Columns {
		key, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if key.String() != column.Name {
			return fmt.Errorf("found %.60q, expected the key %q", key, column.Name)
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		r.record[i] = newJSONCell(value).value
	}
	token, err = decoder.ReadToken()
	if err == nil && token.Kind() != jsontext.KindEndObject {
		return fmt.Errorf("the key %.60q is not in %s", token, ManifestFile)
	}
	return err
}

// advanceRow reads the next row. At the end of the file, it verifies the number of rows.
func (r *tableReader) advanceRow() error {
	err := r.readRecord()
	r.isAtEnd = errors.Is(err, io.EOF)
	if !r.isAtEnd {
		r.rowCount++
		return r.addLocation(err)
	}
	if r.rowCount != r.description.RowCount {
		return fmt.Errorf("%s has %d rows, but %s records %d", r.file.Name(), r.rowCount, ManifestFile, r.description.RowCount)
	}
	return nil
}

// addLocation adds the file and the number of the current row to err, unless it is nil.
func (r *tableReader) addLocation(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, row %d: %w", r.file.Name(), r.rowCount, err)
}

// forEachRowOfRun consumes the rows of runID, and calls visit while each is the current row.
func (r *tableReader) forEachRowOfRun(runID string, visit func() error) error {
	for !r.isAtEnd && r.record[0] == runID {
		if err := visit(); err != nil {
			return r.addLocation(err)
		}
		if err := r.advanceRow(); err != nil {
			return err
		}
	}
	// The runs are read in ascending order, so this row would never be consumed.
	if !r.isAtEnd && r.record[0] < runID {
		return r.newStrayRowError()
	}
	return nil
}

func (r *tableReader) newStrayRowError() error {
	return r.addLocation(fmt.Errorf("the run %.60q is unknown or out of order; export the data set again", r.record[0]))
}

// decodeRow sets the fields of row from the current row. A field of the type [units.Node] is looked up in nodeByName.
func (r *tableReader) decodeRow(row any, nodeByName map[string]units.Node) error {
	fields := reflect.ValueOf(row).Elem()
	for i, column := range r.schema.columns {
		text := ""
		if recordIndex := r.recordIndexes[i]; recordIndex >= 0 {
			text = r.record[recordIndex]
		}
		field := fields.FieldByIndex(column.field.Index)
		switch {
		case field.Type() == nodeType:
			node, isKnown := nodeByName[text]
			if !isKnown {
				return fmt.Errorf("%s: %.60q is not in %s", column.name, text, nodeLabelsSchema.path)
			}
			field.SetInt(int64(node))
		case text != "":
			if err := decodeField(field, text); err != nil {
				return fmt.Errorf("%s: %w", column.name, err)
			}
		}
	}
	return nil
}
