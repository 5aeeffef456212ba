package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/wavetank/wavetank/internal/textfile"
	"github.com/wavetank/wavetank/units"
)

const (
	gzipMagic = "\x1f\x8b"
	// maxDecompressedBytes bounds the time that a small gzip file can consume.
	maxDecompressedBytes = 4_000_000_000
	// signatureBytes is the length of the file prefix that identifies a format.
	signatureBytes = 1024
)

// unsupportedFormats lists the prefixes of formats that users may mistake for a supported one. The first match applies.
var unsupportedFormats = []struct{ prefix, substring, name string }{
	{prefix: "PK\x03\x04", name: "a zip archive or a spreadsheet (xlsx, ods)"},
	{prefix: "\xd0\xcf\x11\xe0", name: "an Office document (xls)"},
	{prefix: "PAR1\x15", name: "a Parquet file"},
	{prefix: "ARROW1\x00", name: "an Arrow or Feather file"},
	{prefix: "SQLite format 3\x00", name: "a SQLite database"},
	{prefix: "\x89HDF", name: "an HDF5 file"},
	{prefix: "\x93NUMPY", name: "a NumPy array"},
	{prefix: "%PDF-", name: "a PDF document"},
	{prefix: `{\rtf`, name: "an RTF document"},
	{prefix: "BZh", substring: "1AY&SY", name: "a bzip2 archive"},
	{prefix: "\xfd7zXZ", name: "an xz archive"},
	{prefix: "\x28\xb5\x2f\xfd", name: "a Zstandard archive"},
	{prefix: "7z\xbc\xaf", name: "a 7z archive"},
	{substring: "\x00ustar", name: "a tar archive"},
	{prefix: "version https://git-lfs", name: "a Git LFS pointer"},
}

// ReadText returns the content of the file at path: decompressed if it is gzip, as UTF-8, and with LF line endings.
// It fails if the result is larger than limit, and names the format of a file that is not plain text.
func ReadText(path string, limit units.ByteSize) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	var text strings.Builder
	input, err := openText(file)
	if err == nil {
		_, err = io.Copy(&text, io.LimitReader(input, int64(limit)+1))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if text.Len() > int(limit) {
		return "", fmt.Errorf("%s is larger than the limit of %s", path, limit)
	}
	return text.String(), nil
}

// openText returns a reader of the text in source, as described at [ReadText].
func openText(source io.Reader) (io.Reader, error) {
	content := bufio.NewReader(source)
	if prefix, _ := content.Peek(len(gzipMagic)); string(prefix) == gzipMagic {
		decompressor, err := gzip.NewReader(content)
		if err != nil {
			return nil, newGzipError(err)
		}
		content = bufio.NewReader(&gzipReader{decompressor: decompressor, remainingBytes: maxDecompressedBytes})
	}

	prefix, _ := content.Peek(signatureBytes) // The next read repeats any error.
	for _, format := range unsupportedFormats {
		if bytes.HasPrefix(prefix, []byte(format.prefix)) && bytes.Contains(prefix, []byte(format.substring)) {
			return nil, fmt.Errorf("is %s, which is not a supported format; extract or export it as plain text, such as CSV", format.name)
		}
	}
	return textfile.NewTextReader(content), nil
}

// gzipReader limits the decompressed size, and names gzip in its errors.
type gzipReader struct {
	decompressor   *gzip.Reader
	remainingBytes int64
}

// Read implements [io.Reader].
func (r *gzipReader) Read(buffer []byte) (int, error) {
	byteCount, err := r.decompressor.Read(buffer)
	r.remainingBytes -= int64(byteCount)
	switch {
	case r.remainingBytes < 0:
		return 0, fmt.Errorf("the decompressed content is larger than the limit of %s", units.ByteSize(maxDecompressedBytes))
	case err != nil && !errors.Is(err, io.EOF):
		return byteCount, newGzipError(err)
	}
	return byteCount, err
}

// newGzipError does not wrap cause, since a parser would take io.ErrUnexpectedEOF for the end of its own input.
func newGzipError(cause error) error {
	return errors.New("the gzip data is truncated or corrupt: " + cause.Error())
}
