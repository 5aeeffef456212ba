package textfile

import (
	"fmt"
	"io"
	"os"

	"github.com/wavetank/wavetank/units"
)

// ReadText returns the content of the file at path, converted by [NewTextReader]. It fails if the result is larger than limit.
func ReadText(path string, limit units.ByteSize) ([]byte, error) {
	return readFileWithLimit(path, limit, NewTextReader)
}

// ReadBytes is [ReadText] without the conversion, for a file whose exact bytes are hashed or signed.
func ReadBytes(path string, limit units.ByteSize) ([]byte, error) {
	return readFileWithLimit(path, limit, func(source io.Reader) io.Reader { return source })
}

func readFileWithLimit(path string, limit units.ByteSize, newDecoder func(source io.Reader) io.Reader) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	// One extra byte distinguishes a file of exactly limit bytes from a larger one.
	content, err := io.ReadAll(io.LimitReader(newDecoder(file), int64(limit)+1))
	if err == nil && len(content) > int(limit) {
		return nil, fmt.Errorf("%s is larger than the limit of %s", path, limit)
	}
	return content, err
}
