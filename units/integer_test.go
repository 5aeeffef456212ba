package units

import (
	"strings"
	"testing"
)

func TestParseIntegerIsExact(t *testing.T) {
	expectedByText := map[string]int64{
		"16": 16, " 010 ": 10, "-7": -7, "+7": 7, "10_000": 10_000, "16.": 16, "16.0": 16, "010.0": 10, "1000.000": 1000,
		"1e3": 1000, "1.5E+03": 1500, "1200e-2": 12, "9007199254740993.0": 9007199254740993,
	}
	for text, expected := range expectedByText {
		actual, err := ParseInteger(text)
		if err != nil || actual != expected {
			t.Errorf("ParseInteger(%q) = %d, %v; expected %d", text, actual, err, expected)
		}
	}
}

func TestParseIntegerNamesCauseOfRejection(t *testing.T) {
	textsByCause := map[string][]string{
		"not a decimal integer": {"", "0x10", "4/2", "1,000", "NaN", ".inf", "1e", "1e99999999"},
		"fractional part":       {"16.5", "1e-1", "1.00000000000000000001"},
		"thousands separator":   {"1.000", "12.500"},
		"64 bits":               {"9223372036854775808", "1e999"},
	}
	for expectedCause, texts := range textsByCause {
		for _, text := range texts {
			actual, err := ParseInteger(text)
			if err == nil || !strings.Contains(err.Error(), expectedCause) {
				t.Errorf("ParseInteger(%q) = %d, %v; expected an error with %q", text, actual, err, expectedCause)
			}
		}
	}
}
