package textfile

import (
	"fmt"
	"io"
)

// RecordLimitReader bounds the memory of a parser that buffers one record at a time, such as a CSV row. Read fails once more
// than LimitMiB has been read since the last call of StartRecord. The parser's read-ahead counts too, so the limit is accurate
// only to within the size of the parser's buffer.
type RecordLimitReader struct {
	io.Reader
	// RecordName is the noun for one record in the error message, such as "row".
	RecordName string
	// LimitMiB is the maximum size of one record.
	LimitMiB int

	// recordBytes is the number of bytes read since the start of the current record.
	recordBytes int
}

// Read implements [io.Reader].
func (r *RecordLimitReader) Read(buffer []byte) (int, error) {
	if r.recordBytes > r.LimitMiB<<20 {
		return 0, fmt.Errorf("no %s ends within the limit of %d MiB; check for an unterminated quote", r.RecordName, r.LimitMiB)
	}

	byteCount, err := r.Reader.Read(buffer)
	r.recordBytes += byteCount
	return byteCount, err
}

// StartRecord resets the byte count for the next record.
func (r *RecordLimitReader) StartRecord() { r.recordBytes = 0 }
