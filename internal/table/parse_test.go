package table

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

var errTooManyRows = errors.New("too many rows")

func assertErrorContains(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("error = %.300v, expected it to contain %q", err, expected)
	}
}

func TestParseReturnsSameCellsForEveryForm(t *testing.T) {
	const expected = `["a" "b" "c"]3 ["x" "y z" "2,5"]3 `
	for name, text := range map[string]string{
		"comma":           "a,b,c\nx,y z,\"2,5\"\n",
		"semicolon":       "a; b; c\n;;\nx;y z;2,5",
		"tab":             "a\tb\tc\n\nx\t\"y z\"\t2,5\n",
		"whitespace":      "  a   b\tc \n--- -- --\nx \"y z\" 2,5\n",
		"declared":        "sep=:\na:b:c\nx:y z:2,5\n",
		"Markdown":        "```\n| a | b | c |\n|---|:-:|--:|\n| **x** | y z | `2,5` |\n```\n",
		"SQL shell":       "+---+---+\n| a | b | c |\n+---+---+\n| x | y z | 2,5 |\n+---+---+\n",
		"comments":        "% \"one\n// two\na;b;c # three\n  # four\nx;y z;2,5\n",
		"leading columns": ";;a;b;c\n;;x;y z;2,5\n",
	} {
		table, err := Parse(text, 2, errTooManyRows)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		actual := ""
		for _, row := range table.Rows {
			actual += fmt.Sprintf("%q%d ", row.Cells, row.Width)
		}
		if actual != expected {
			t.Errorf("%s: rows = %s, expected %s", name, actual, expected)
		}
	}
}

func TestParseReportsLinesAndCommentHeader(t *testing.T) {
	table, err := Parse("# Title\n# from,to\n#\na,\"b\nc\"\n\n# later\nd,e,,\n", 2, errTooManyRows)
	if err != nil {
		t.Fatal(err)
	}
	const expected = "{2 [from to] 2} [{4 [a b\nc] 2} {8 [d e] 4}]"
	if actual := fmt.Sprint(table.CommentHeader, table.Rows); actual != expected {
		t.Errorf("comment header and rows = %q, expected %q", actual, expected)
	}
}

func TestParseDoesNotReadSpreadsheetErrorAsComment(t *testing.T) {
	table, err := Parse("#N/A,1\n#DIV/0!,2\n#NOTE,3\n", 3, errTooManyRows)
	if err != nil || len(table.Rows) != 2 {
		t.Errorf("Parse = %v, %v; expected the first two rows", table, err)
	}
}

func TestDetectSeparatorIgnoresCharactersInsideCells(t *testing.T) {
	for text, expected := range map[string]rune{
		"0 1 2,5\n1 2 3,5\n":             whitespace,
		"\"a;b\",c\n\"d;e\",f\n":         ',',
		"New York,San Jose CA,5\n":       ',',
		"1,2025-03-01 1:00:00 PM,7\n":    ',',
		"0 1 # a, b\n1 2 # c, d\n":       whitespace,
		"Title, long\na;1,5\nb;2,5\nc;3": ';',
	} {
		if actual := detectSeparator(text); actual != expected {
			t.Errorf("detectSeparator(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestParseEnforcesLimits(t *testing.T) {
	if _, err := Parse("a\nb\nc\n", 2, errTooManyRows); !errors.Is(err, errTooManyRows) {
		t.Errorf("error = %v, expected errTooManyRows", err)
	}
	_, err := Parse("a,b\nc,\"d\n"+strings.Repeat("e,f\n", 1<<19), 10, errTooManyRows)
	assertErrorContains(t, err, "line 2: no row ends within the limit of 1 MiB")
}

func TestIsUnitsRowRequiresUnitsInAllCells(t *testing.T) {
	for text, expected := range map[string]bool{",-,-": true, "unit,ms,[µs]": true, "a,b,-": false, "s,ms,1": false} {
		if actual := (Row{Cells: strings.Split(text, ",")}).IsUnitsRow(); actual != expected {
			t.Errorf("IsUnitsRow(%q) = %t, expected %t", text, actual, expected)
		}
	}
}
