package figure

import (
	"bytes"
	"encoding/xml"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// newSpecialCharacterFigure returns a figure whose title and label contain markup, PDF string delimiters, a control
// character, and characters that the font lacks.
func newSpecialCharacterFigure() *Figure {
	const label = "</text><script>(a)\\ & é\x01 名 🌊"
	chart := &IntervalChart{
		X:    Axis{Label: "Delay (s)"},
		Rows: []IntervalRow{{Label: label, Value: 1, Low: 0, High: 2, ValueText: "1 ± 1"}},
	}
	return &Figure{Title: label, Warning: "INVALID RUN", Chart: chart}
}

// runPopplerTool runs toolName with pdf on standard input, and returns its output with normalized white space.
func runPopplerTool(t *testing.T, pdf []byte, toolName string, args ...string) string {
	t.Helper()
	command := exec.Command(testenv.RequireTool(t, toolName), args...)
	command.Stdin = bytes.NewReader(pdf)

	output, err := command.CombinedOutput()
	if err != nil || bytes.Contains(output, []byte("Error")) {
		t.Fatalf("%s: %v\n%s", toolName, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func TestSVGIsWellFormedAndPreservesText(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(newSpecialCharacterFigure().RenderSVG(800), &svg); err != nil {
		t.Fatal(err)
	}

	const expected = "</text><script>(a)\\ & é\uFFFD 名 🌊"
	if !slices.Contains(svg.Texts, expected) {
		t.Errorf("texts = %q, expected them to include %q", svg.Texts, expected)
	}
}

func TestPDFIsDeterministicAndEmbedsTextAndFont(t *testing.T) {
	pdf, err := newSpecialCharacterFigure().RenderPDF(800)
	if err != nil {
		t.Fatal(err)
	}
	secondPDF, err := newSpecialCharacterFigure().RenderPDF(800)
	if err != nil || !bytes.Equal(pdf, secondPDF) {
		t.Fatalf("second rendering has %d bytes and error %v, expected the same %d bytes as the first", len(secondPDF), err, len(pdf))
	}

	text := runPopplerTool(t, pdf, "pdftotext", "-", "-")
	for _, expected := range []string{"</text><script>(a)\\ & é? ? ?", "±", "INVALID RUN", "Delay (s)"} {
		if !strings.Contains(text, expected) {
			t.Errorf("PDF text = %q, expected it to contain %q", text, expected)
		}
	}

	const embeddedFontColumns = "Identity-H yes"
	fonts := runPopplerTool(t, pdf, "pdffonts", "-")
	if !strings.Contains(fonts, embeddedFontColumns) {
		t.Errorf("pdffonts output = %q, expected an embedded font (%q)", fonts, embeddedFontColumns)
	}
}
