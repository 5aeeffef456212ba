package table

import "testing"

func TestEscapeCellPrefixesFormulas(t *testing.T) {
	for _, cell := range []string{"=1+1", "+cmd", "-1+1", "-30s", "@SUM(A1)", "\t=1", "\r=1", " =1", "-"} {
		if actual, expected := EscapeCell(cell), "'"+cell; actual != expected {
			t.Errorf("EscapeCell(%q) = %q, expected %q", cell, actual, expected)
		}
	}
}

func TestEscapeCellPreservesNumbersAndPlainText(t *testing.T) {
	for _, cell := range []string{"-1", "-0.5", "-1.5e-7", "-5%", "+3", "", "a=b", "n1-n3"} {
		if actual := EscapeCell(cell); actual != cell {
			t.Errorf("EscapeCell(%q) = %q, expected no change", cell, actual)
		}
	}
}
