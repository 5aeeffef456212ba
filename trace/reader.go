package trace

import (
	"bufio"
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/goccy/go-json"

	"github.com/wavetank/wavetank/internal/textfile"
)

const (
	// maxLineBytes is the length limit of a line that is read. The longest row that is written, a certificate, is much shorter.
	maxLineBytes           = 1 << 20
	initialLineBufferBytes = 64 << 10
)

// ForEachRow calls visit with each row of one table of a run directory. The type of visit's parameter selects the table:
//
//	err := trace.ForEachRow(directory, func(block *trace.Block) { ... })
//
// A missing table is read as empty if the run's checksums prove that it was. A malformed last line is skipped if the run is
// not completed, because the run may still be writing that line, or may have been killed while writing it.
func ForEachRow[T any, P RowPointer[T]](directory string, visit func(P)) error {
	table := P(new(T)).Table()
	path := TablePath(directory, table)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return checkMissingTable(directory, table, err)
	}
	if err != nil {
		return err
	}
	defer file.Close()

	scanner := bufio.NewScanner(textfile.NewUTF8Reader(file))
	scanner.Buffer(make([]byte, initialLineBufferBytes), maxLineBytes)
	lineNumber := 0
	for scanner.Scan() {
		lineNumber++
		line := scanner.Bytes()
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}

		row := P(new(T))
		if err := decodeRow(line, row); err != nil {
			hasNextLine := scanner.Scan()
			if !hasNextLine && scanner.Err() == nil && isRunIncomplete(directory) {
				return nil
			}
			return fmt.Errorf("%s:%d: %w", path, lineNumber, err)
		}
		visit(row)
	}

	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is longer than the limit of %d bytes", path, lineNumber+1, maxLineBytes)
	}
	return scanner.Err()
}

// ReadTable returns all rows of one table of a run directory, as in trace.ReadTable[trace.Block](directory). See [ForEachRow].
func ReadTable[T any, P RowPointer[T]](directory string) ([]P, error) {
	var rows []P
	err := ForEachRow(directory, func(row P) { rows = append(rows, row) })
	return rows, err
}

// isRunIncomplete reports whether directory has a readable manifest whose Completed field is false.
func isRunIncomplete(directory string) bool {
	manifest, err := ReadManifest(directory)
	return err == nil && !manifest.Completed
}

// decodeRow decodes one line of a table into row. It accepts an integer in the form 177180.0, which pandas writes.
func decodeRow(line []byte, row Row) error {
	if err := json.Unmarshal(line, row); err == nil {
		return nil
	}

	// Decoding each number as a float64 and encoding it again removes the ".0". This is exact, because a trace's integers are below 2^53.
	var fields map[string]any
	if err := stdjson.Unmarshal(line, &fields); err != nil {
		return fmt.Errorf("%w; each line of a table must be one JSON object", err)
	}
	normalizedLine, err := stdjson.Marshal(fields)
	if err != nil {
		return err
	}
	return stdjson.Unmarshal(normalizedLine, row)
}
