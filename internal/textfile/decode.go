package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewUTF8Reader returns a reader that converts source to UTF-8 according to its byte-order mark, and removes the mark.
// Input without a byte-order mark is passed through unchanged.
func NewUTF8Reader(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}

// NewTextReader is [NewUTF8Reader], and also converts each line ending (LF, CRLF or CR) to LF.
func NewTextReader(source io.Reader) io.Reader {
	return &lineEndingNormalizer{source: NewUTF8Reader(source)}
}

// lineEndingNormalizer is a reader that replaces CRLF and CR with LF.
type lineEndingNormalizer struct {
	source io.Reader
	// previousByte is the last byte from source. It persists between reads, because a CRLF can span two of them.
	previousByte byte
}

// Read implements [io.Reader].
func (n *lineEndingNormalizer) Read(buffer []byte) (int, error) {
	byteCount, err := n.source.Read(buffer)

	normalized := buffer[:0]
	for _, currentByte := range buffer[:byteCount] {
		switch {
		case currentByte == '\r':
			normalized = append(normalized, '\n')
		case currentByte == '\n' && n.previousByte == '\r':
			// The CR of this CRLF has already produced the LF.
		default:
			normalized = append(normalized, currentByte)
		}
		n.previousByte = currentByte
	}
	return len(normalized), err
}
