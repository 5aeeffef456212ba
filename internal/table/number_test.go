package table

import (
	"strings"
	"testing"
)

func TestNumberFormatNormalizesColumn(t *testing.T) {
	for _, testCase := range []struct {
		column, expected string
		separator        rune
	}{
		{column: "1,120.5|1,200|7", expected: "1120.5|1200|7"},
		{column: "1.052,75|1.200|1,200|5,5", expected: "1052.75|1200|1.200|5.5"},
		{column: "1,200|38.25", expected: "1200|38.25"},
		{column: "1.200|984", expected: "1.200|984"},
		{column: "1.200|1.002.310", expected: "1200|1002310"},
		{column: "1,200|0,125", expected: "1.200|0.125"},
		{column: "1 052,5 ms|1'200|-2,5%|1,5E+03", expected: "1052.5 ms|1200|-2.5%|1.5E+03"},
		{column: "n/a||Paris, TX|1,2,3", expected: "n/a||Paris, TX|1,2,3"},
		{column: "1,200|0", separator: ';', expected: "1.200|0"},
		{column: "1,200|984", separator: ';', expected: "error|984"},
		{column: "1,200|3,400", expected: "error|error"},
		{column: "1.110|95,5", expected: "error|95.5"},
		{column: "1,110|95,5|2.5", expected: "error|95.5|2.5"},
	} {
		format := NumberFormat{Separator: testCase.separator}
		cells := strings.Split(testCase.column, "|")
		for _, cell := range cells {
			format.Observe(cell)
		}
		for i, cell := range cells {
			normalized, err := format.Normalize(cell)
			if err != nil {
				normalized = "error"
			}
			cells[i] = normalized
		}
		if actual := strings.Join(cells, "|"); actual != testCase.expected {
			t.Errorf("%q is normalized to %q, expected %q", testCase.column, actual, testCase.expected)
		}
	}
}

func TestParseIntegerAcceptsGroupingAndHexadecimal(t *testing.T) {
	for _, text := range []string{"1200", "1,200", "1.200", "1 200", "1200.0", "1200,00", "0x4b0", "1.2e3"} {
		if actual, err := ParseInteger(text); actual != 1200 || err != nil {
			t.Errorf("ParseInteger(%q) = %d, %v; expected 1200", text, actual, err)
		}
	}
	for _, text := range []string{"", "1.5", "NaN", "1e30", "12 ms"} {
		if actual, err := ParseInteger(text); err == nil {
			t.Errorf("ParseInteger(%q) = %d, expected an error", text, actual)
		}
	}
}
