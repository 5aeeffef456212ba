package dataset

import (
	"bufio"
	"encoding/csv"
	"encoding/json/jsontext"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/internal/table"
)

// The values of [Options.Format], which are also the extensions of the files.
const (
	FormatJSONL = "jsonl"
	FormatCSV   = "csv"
)

const (
	runIDColumn     = "run_id"
	fileBufferBytes = 256 << 10
)

// tableWriter writes one file of a data set. After an error it discards its rows, and flushBuffer returns that error.
type tableWriter struct {
	description TableDescription
	file        *os.File
	buffer      *bufio.Writer

	// csvWriter is nil for JSONL.
	csvWriter *csv.Writer
	csvRecord []string
	// jsonKeys contains the text before each cell's value in JSONL.
	jsonKeys [][]byte
}

// createTableWriter creates the file for description, whose Path has no extension and whose Columns lack run_id.
func createTableWriter(directory, format string, description TableDescription) (*tableWriter, error) {
	description.Path += "." + format
	path := filepath.Join(directory, description.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}

	writer := &tableWriter{description: description, file: file, buffer: bufio.NewWriterSize(file, fileBufferBytes)}
	var header []cell
	for _, column := range description.Columns {
		header = append(header, newTextCell(column.Name))
		writer.jsonKeys = append(writer.jsonKeys, append(appendJSONString([]byte{','}, column.Name), ':'))
	}
	if format == FormatCSV {
		writer.csvWriter = csv.NewWriter(writer.buffer)
		writer.writeCSVRow(runIDColumn, header)
	}
	runID := ColumnDescription{Name: runIDColumn, Type: "string", Description: "The run's random ID."}
	writer.description.Columns = slices.Insert(slices.Clone(description.Columns), 0, runID)
	return writer, nil
}

func (w *tableWriter) writeRow(runID string, cells []cell) {
	w.description.RowCount++
	if w.csvWriter != nil {
		w.writeCSVRow(runID, cells)
	} else {
		w.writeJSONRow(runID, cells)
	}
}

func (w *tableWriter) writeJSONRow(runID string, cells []cell) {
	line := append(w.buffer.AvailableBuffer(), `{"`+runIDColumn+`":`...)
	line = appendJSONString(line, runID)
	for i, cell := range cells {
		line = append(line, w.jsonKeys[i]...)
		switch {
		case cell.isText:
			line = appendJSONString(line, cell.value)
		case cell.isNull():
			line = append(line, "null"...)
		default:
			line = append(line, cell.value...)
		}
	}
	_, _ = w.buffer.Write(append(line, "}\n"...)) // the buffer keeps its error
}

func appendJSONString(buffer []byte, text string) []byte {
	buffer, _ = jsontext.AppendQuote(buffer, text) // invalid UTF-8, the only error, is replaced
	return buffer
}

func (w *tableWriter) writeCSVRow(runID string, cells []cell) {
	w.csvRecord = append(w.csvRecord[:0], runID)
	for _, cell := range cells {
		if cell.isText {
			cell.value = table.EscapeCell(cell.value)
		}
		w.csvRecord = append(w.csvRecord, cell.value)
	}
	_ = w.csvWriter.Write(w.csvRecord) // it writes to w.buffer directly, which keeps its error
}

func (w *tableWriter) flushBuffer() error { return w.buffer.Flush() }

// closeFile writes the remaining rows to disk.
func (w *tableWriter) closeFile() error {
	flushErr := w.flushBuffer()
	syncErr := w.file.Sync()
	closeErr := w.file.Close()
	return errors.Join(flushErr, syncErr, closeErr)
}

// pendingRow is a row of features, with its row of labels if the table has labels.
type pendingRow struct{ cells, labelCells []cell }

// rowSorter writes the rows of one run. It sorts each group of consecutive rows with the same order key by their exported values,
// because the trace orders them by node index.
type rowSorter struct {
	runID string
	// labelWriter is nil if the table has no labels.
	writer, labelWriter *tableWriter
	orderKey            cell
	group               []pendingRow
}

func (s *rowSorter) addRow(orderKey cell, row pendingRow) {
	if orderKey != s.orderKey {
		s.flushGroup()
		s.orderKey = orderKey
	}
	s.group = append(s.group, row)
}

func (s *rowSorter) flushGroup() {
	slices.SortFunc(s.group, func(a, b pendingRow) int { return slices.CompareFunc(a.cells, b.cells, compareCells) })
	for _, row := range s.group {
		s.writer.writeRow(s.runID, row.cells)
		if s.labelWriter != nil {
			s.labelWriter.writeRow(s.runID, row.labelCells)
		}
	}
	s.group = s.group[:0]
}
