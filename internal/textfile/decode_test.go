package textfile

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestTextReaderNormalizesLineEndings(t *testing.T) {
	testCases := []struct{ name, input, expected string }{
		{name: "mixed line endings", input: "a\rb\r\nc\n\r\rd\r\r\n", expected: "a\nb\nc\n\n\nd\n\n"},
		{name: "UTF-16 letter that contains the byte of a CR", input: "\xff\xfea\x00\r\x00\n\x00\x0d\x01", expected: "a\n\u010d"},
	}
	for _, testCase := range testCases {
		readerByMode := map[string]io.Reader{
			"large reads":    NewTextReader(strings.NewReader(testCase.input)),
			"one-byte reads": iotest.OneByteReader(NewTextReader(strings.NewReader(testCase.input))),
		}
		for mode, reader := range readerByMode {
			actual, err := io.ReadAll(reader)
			if err != nil || string(actual) != testCase.expected {
				t.Errorf("%s, %s: read %q (error %v), expected %q", testCase.name, mode, actual, err, testCase.expected)
			}
		}
	}
}
