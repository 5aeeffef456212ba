package trace

import (
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestReadTableRejectsMalformedRowWithLineNumber(t *testing.T) {
	const (
		precedingLines   = "{}\r\n\n" // a valid row and a blank line
		expectedPosition = "labels.jsonl:3: "
	)
	directory := t.TempDir()
	for _, testCase := range []struct{ name, line string }{
		{name: "truncated object", line: `{"t_us":1`},
		{name: "two objects", line: `{"t_us":1}{"t_us":2}`},
		{name: "string for an integer", line: `{"t_us":"1"}`},
		{name: "fraction for an integer", line: `{"t_us":1.5}`},
		{name: "integer overflow", line: `{"t_us":99999999999999999999}`},
		{name: "invalid node name", line: `{"node":"x"}`},
		{name: "number for a node", line: `{"node":3}`},
		{name: "trailing comma", line: `{"t_us":1,}`},
		{name: "array", line: `[1]`},
		{name: "CSV header", line: `t_us,node`},
		{name: "text after a NUL byte", line: "{\"t_us\":1}\x00junk"},
		{name: "only NUL bytes", line: "\x00\x00"},
		{name: "deep nesting", line: `{"other":` + strings.Repeat("[", 500_000)},
	} {
		content := precedingLines + testCase.line + "\n"
		testenv.RequireNoError(t, os.WriteFile(TablePath(directory, TableLabels), []byte(content), 0o666))
		if _, err := ReadTable[Label](directory); err == nil || !strings.Contains(err.Error(), expectedPosition) {
			t.Errorf("%s: ReadTable returned the error %v, expected one that contains %q", testCase.name, err, expectedPosition)
		}
	}
}
