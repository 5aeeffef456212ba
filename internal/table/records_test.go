package table

import (
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

var testSchema = Schema{
	Fields: []Field{
		{Names: []string{"round", "round_number"}},
		{Names: []string{"score"}},
		{Names: []string{"name"}, IsFreeText: true},
	},
	IsComplete: func(layout Layout) bool { return layout.Has(0) && layout.Has(1) },
	Hint:       "it needs a round and a score",
	ListKeys:   []string{"scores"},
}

// readRecords reads content with testSchema, and formats each record as "round/score/name;".
func readRecords(content string) (string, error) {
	var records strings.Builder
	err := testSchema.Read("input", strings.NewReader(content), func(record Record) error {
		fmt.Fprintf(&records, "%s/%s/%s;", record.Value(0), record.Value(1), record.Value(2))
		return nil
	})
	return records.String(), err
}

const (
	csvRows     = "1,5,#a\n2,6,\n"
	validCSV    = "round,score,name\n" + csvRows
	jsonRecords = `{"round":1,"score":5,"name":"#a"},{"score":"6","round":2,"name":null}`
)

var validContents = map[string]string{
	"CSV":                      validCSV,
	"gzip":                     testenv.CompressGzip(validCSV),
	"aliases":                  "Round Number ; x;x; SCORE;Name\n1;;;5;#a\n2;;;6\n",
	"title that names columns": "Scores by name, round, score\n" + validCSV,
	"commented header":         "# round, score\n# round,score,name\n" + csvRows,
	"comment below the header": "round,score,name\n# score,round\n" + csvRows,
	"units row":                "round,score,name\ncount,%,text\n" + csvRows,
	"free text first":          "name,round,score\n#a,1,5\n# comment\n,2,6\n",
	"whitespace":               "round  score name\n-----  ----- ----\n    1      5 #a\n    2      6\n",
	"Markdown":                 "| **round** | score | name |\n|--|--|--|\n| 1 | 5 | #a |\n| 2 | 6 | |\n",
	"psql":                     " round | score | name\n-------+---+--\n 1 | 5 | #a\n 2 | 6 |\n(2 rows)\n",
	"concatenated files":       "round,score,name\n1,5,#a\n\ufeffscore;round\n6;2\n",
	"multiline cell":           "round,note,score,name\n1,\"x\n# y\",5,#a\n2,3\" disk,6\n",
	"quoted TSV":               "round\tscore\tnote\tname\tx\n1\t5\t\"a\tb\"\t#a\t\n2\t6\t\t\t\"c\nd\"\n",
	"unescaped TSV":            "round\tnote\tscore\tname\n1\t\"a\t5\t\"#a\"\n2\tb\"\t6\t\n",
	"JSON below a title":       "# round, score\n```json\n[" + jsonRecords + "]\n```\n",
	"JSON below plain text":    "Scores:\n[" + jsonRecords + "]",
	"JSON in envelopes":        `{"round":9,"result":{"scores":[` + jsonRecords + `],"score":9},"score":9}`,
}

func TestReadReturnsSameRecordsForEveryForm(t *testing.T) {
	const expected = "1/5/#a;2/6/;"
	for name, content := range validContents {
		if actual, err := readRecords(content); err != nil || actual != expected {
			t.Errorf("%s: records = %q, %v; expected %q", name, actual, err, expected)
		}
	}
}

func TestReadErrorNamesCause(t *testing.T) {
	for content, expectedError := range map[string]string{
		"# only a comment\n":                        "input: is empty",
		csvRows:                                     "input: has no header row",
		"Title\nround,points\n1,2\n":                `the header "round,points" lacks a required column: it needs`,
		"round,score,Score\n":                       `input:1: two columns are named "score"`,
		validCSV + "3,7,b,c\n":                      "input:4: the row has 4 cells, and the header 3",
		validCSV + "3,7,\"b\n4,8,c\n":               "input:4: extraneous or missing \"",
		"[[1,5],[2,6]]":                             "JSON records must be objects",
		"<?xml version='1.0'?>\n<rows/>":            "is XML",
		"<!DOCTYPE html>\n<title>Error</title>":     "is XML or HTML",
		"PK\x03\x04\x14\x00[Content_Types].xml":     "a spreadsheet (xlsx, ods)",
		"PAR1\x15\x04":                              "is a Parquet file",
		testenv.CompressGzip("SQLite format 3\x00"): "is a SQLite database",
		"r\x00o\x00":                                "UTF-16 without a byte-order mark",
		testenv.CompressGzip(validCSV)[:30]:         "the gzip data is truncated",
		validCSV + strings.Repeat("# x\n", 1<<19):   "no row ends within the limit of 1 MiB",
	} {
		_, err := readRecords(content)
		assertErrorContains(t, err, expectedError)
	}
}

func TestReadTextLimitsDecompressedSize(t *testing.T) {
	path := testenv.WriteTempFile(t, "input", testenv.CompressGzip(strings.Repeat("a\r\n", 50)))
	if text, err := ReadText(path, 100); err != nil || text != strings.Repeat("a\n", 50) {
		t.Errorf("ReadText = %q, %v; expected 50 lines", text, err)
	}
	_, err := ReadText(path, 99)
	assertErrorContains(t, err, "is larger than the limit")

	decompressor, err := gzip.NewReader(strings.NewReader(testenv.CompressGzip(validCSV)))
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.ReadAll(&gzipReader{decompressor: decompressor, remainingBytes: int64(len(validCSV) - 1)})
	assertErrorContains(t, err, "the decompressed content is larger than the limit")
}

// FuzzRead checks that records and rows have ascending line numbers, and that normalizing a cell is idempotent.
func FuzzRead(f *testing.F) {
	for _, content := range validContents {
		f.Add(content)
	}
	f.Add("a;1.052,75 ms;1,200\n")

	f.Fuzz(func(t *testing.T, content string) {
		previousLine := 1
		checkRow := func(row Row) {
			if row.Line < previousLine || len(row.Cells) > row.Width {
				t.Fatalf("row %+v follows line %d", row, previousLine)
			}
			previousLine = row.Line
		}
		_ = testSchema.Read("input", strings.NewReader(content), func(record Record) error { // Invalid input may fail.
			checkRow(record.Row)
			return nil
		})

		table, err := Parse(content, 100, errTooManyRows)
		if err != nil {
			return
		}
		previousLine = 1
		format := NumberFormat{Separator: table.Separator}
		for _, row := range table.Rows {
			checkRow(row)
			for _, cell := range row.Cells {
				format.Observe(cell)
				normalized, _ := format.Normalize(cell) // An ambiguous cell gives "".
				if again, err := new(NumberFormat).Normalize(normalized); err != nil || again != normalized {
					t.Fatalf("%q is normalized to %q, and then to %q (error %v)", cell, normalized, again, err)
				}
			}
		}
	})
}
