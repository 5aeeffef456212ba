package trace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/goccy/go-json" // writes rows twice as fast as encoding/json, and reads them six times as fast

	"github.com/wavetank/wavetank/units"
)

// flushThresholdBytes is the size at which a table's buffer is flushed.
const flushThresholdBytes = 48 << 10

// Writer encodes rows, computes their digest and, if it has a directory, stores them. It writes only complete lines,
// so the trace of a run that was killed, or that filled the disk, remains readable.
type Writer struct {
	tables          map[Table]*tableWriter
	adversaryLabels labelQueue
	err             error // the first error
}

// tableWriter buffers, hashes and stores the rows of one table.
type tableWriter struct {
	buffer  bytes.Buffer
	encoder *json.Encoder // writes to buffer
	hash    hash.Hash
	file    *os.File // nil if the Writer has no directory, or is closed
	// flushedBytes is the total size of the successful flushes, and therefore the offset after the file's last complete line.
	flushedBytes int64
}

// NewWriter returns a writer for tables, which must be distinct, and creates their files in directory.
// If directory is "", the writer stores nothing and only computes the digest.
func NewWriter(directory string, tables []Table) (*Writer, error) {
	w := &Writer{tables: make(map[Table]*tableWriter, len(tables))}
	for _, table := range tables {
		writer, err := newTableWriter(directory, table)
		if err != nil {
			_ = w.Close() // the error from creating the file is the one to report
			return nil, err
		}
		w.tables[table] = writer
	}
	return w, nil
}

// newTableWriter returns a writer for table. It creates the table's file unless directory is "".
func newTableWriter(directory string, table Table) (*tableWriter, error) {
	writer := &tableWriter{hash: sha256.New()}
	writer.encoder = json.NewEncoder(&writer.buffer)
	if directory == "" {
		return writer, nil
	}

	path := TablePath(directory, table)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	writer.file = file
	return writer, nil
}

// Write appends row to its table. It does nothing if the writer lacks that table, or after an error: see [Writer.Err].
// An adversary label is written only when a later label or Close reaches its time.
func (w *Writer) Write(row Row) {
	if label, isLabel := row.(*Label); isLabel {
		if label.Kind == LabelAdversary {
			w.adversaryLabels.addLabel(label)
			return
		}
		w.writeAdversaryLabelsThrough(label.At)
	}
	w.encodeRow(row)
}

func (w *Writer) writeAdversaryLabelsThrough(maxTime units.Time) {
	for _, label := range w.adversaryLabels.takeLabelsThrough(maxTime) {
		w.encodeRow(label)
	}
}

// encodeRow appends row to its table's buffer, and flushes that buffer if it is full.
func (w *Writer) encodeRow(row Row) {
	writer := w.tables[row.Table()]
	if writer == nil || w.err != nil {
		return
	}
	w.err = writer.encoder.Encode(row)
	if w.err == nil && writer.buffer.Len() >= flushThresholdBytes {
		w.err = writer.flushBuffer()
	}
}

// flushBuffer writes the buffered rows to the file and the hash, and empties the buffer.
// If the write fails, it truncates the file to remove any partial line.
func (t *tableWriter) flushBuffer() error {
	defer t.buffer.Reset()
	if t.file != nil && t.buffer.Len() > 0 {
		if _, err := t.file.Write(t.buffer.Bytes()); err != nil {
			_ = t.file.Truncate(t.flushedBytes) // the error from writing is the one to report
			return err
		}
	}
	t.flushedBytes += int64(t.buffer.Len())
	t.hash.Write(t.buffer.Bytes())
	return nil
}

// Err returns the first error that the writer encountered, or nil.
func (w *Writer) Err() error { return w.err }

// Flush stores the rows written so far. [Writer.Err] returns any error.
func (w *Writer) Flush() {
	for _, writer := range w.tables {
		err := writer.flushBuffer()
		w.recordFirstError(err)
	}
}

// Close flushes and closes the files, and returns the first error that the writer encountered.
func (w *Writer) Close() error {
	w.writeAdversaryLabelsThrough(units.Never)
	w.Flush()
	for _, writer := range w.tables {
		if writer.file != nil {
			err := writer.file.Close()
			w.recordFirstError(err)
			writer.file = nil
		}
	}
	return w.err
}

func (w *Writer) recordFirstError(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Digest returns the digest of a closed writer's trace. It equals the output of `sha256sum *.jsonl | sha256sum` in trace/,
// so it can be verified without wavetank.
func (w *Writer) Digest() string { return computeDigest(w.computeChecksums()) }

// computeChecksums returns the hexadecimal SHA-256 of each table of a closed writer.
func (w *Writer) computeChecksums() map[Table]string {
	checksums := map[Table]string{}
	for table, writer := range w.tables {
		checksums[table] = hex.EncodeToString(writer.hash.Sum(nil))
	}
	return checksums
}

// computeDigest returns the digest of a trace from the checksums of its tables. It ignores the tables beside trace/.
func computeDigest(checksums map[Table]string) string {
	listingHash := sha256.New()
	for _, table := range slices.Sorted(maps.Keys(checksums)) {
		if table.isInDigest() {
			fmt.Fprintf(listingHash, "%s  %s\n", checksums[table], table.fileName())
		}
	}
	return hex.EncodeToString(listingHash.Sum(nil))
}
