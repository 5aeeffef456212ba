package figure

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

const (
	// pointsPerPixel converts CSS pixels (1/96 inch) to PDF points (1/72 inch).
	pointsPerPixel = 0.75
	pdfFontName    = "LiberationSans"
)

// RenderPDF lays the figure out for widthPixels and returns it as a PDF with an embedded font and one page of the
// figure's size. The output is deterministic.
func (f *Figure) RenderPDF(widthPixels float64) ([]byte, error) {
	c := f.computeLayout(widthPixels)
	pdf := newPDFDocument(c, f.Title)

	pdf.SetLineJoinStyle("round")
	for _, p := range c.paths {
		p.writePDF(pdf)
	}

	pdf.SetAlpha(1, "Normal")
	pdf.SetFont(pdfFontName, "", fontSize*pointsPerPixel)
	for _, element := range c.texts {
		element.writePDF(pdf)
	}

	var output bytes.Buffer
	err := pdf.Output(&output)
	return output.Bytes(), err
}

// FindTextsWithMissingGlyphs returns the distinct texts in which [Figure.RenderPDF], at widthPixels, replaces a
// character with '?' because the font has no glyph for it.
func (f *Figure) FindTextsWithMissingGlyphs(widthPixels float64) []string {
	var texts []string
	for _, element := range f.computeLayout(widthPixels).texts {
		if replaceMissingGlyphs(element.text) != element.text && !slices.Contains(texts, element.text) {
			texts = append(texts, element.text)
		}
	}
	return texts
}

// newPDFDocument returns a document with the font and one empty page of the size of c.
func newPDFDocument(c *canvas, title string) *fpdf.Fpdf {
	pageSize := fpdf.SizeType{Wd: c.width * pointsPerPixel, Ht: c.height * pointsPerPixel}
	pdf := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: pageSize})

	// A sorted catalog and constant dates make the output deterministic.
	unixEpoch := time.Unix(0, 0).UTC()
	pdf.SetCatalogSort(true)
	pdf.SetCreationDate(unixEpoch)
	pdf.SetModificationDate(unixEpoch)

	pdf.SetTitle(replaceMissingGlyphs(title), true)
	pdf.AddUTF8FontFromBytes(pdfFontName, "", bytes.Clone(liberationsansregular.TTF)) // font subsetting may modify the slice
	pdf.AddPage()
	return pdf
}

func (e textElement) writePDF(pdf *fpdf.Fpdf) {
	text := replaceMissingGlyphs(e.text)
	left := e.x - e.anchor.computeOffset(measureText(text))
	pdf.SetTextColor(e.color.splitChannels())
	pdf.Text(left*pointsPerPixel, e.baselineY*pointsPerPixel, text)
}

func (p path) writePDF(pdf *fpdf.Fpdf) {
	const strokeMode, fillMode = "D", "F"

	paintMode := strokeMode
	if p.strokeWidth == 0 {
		paintMode = fillMode
	}
	capStyle := "butt"
	if p.hasRoundCaps {
		capStyle = "round"
	}
	var dashPattern []float64
	if p.isDashed {
		dashPattern = []float64{5 * pointsPerPixel, 3 * pointsPerPixel}
	}

	pdf.SetAlpha(cmp.Or(p.opacity, 1), "Normal")
	pdf.SetFillColor(p.color.splitChannels())
	pdf.SetDrawColor(p.color.splitChannels())
	pdf.SetLineWidth(p.strokeWidth * pointsPerPixel)
	pdf.SetLineCapStyle(capStyle)
	pdf.SetDashPattern(dashPattern, 0)

	for _, vertex := range p.points {
		if vertex.startsSubpath {
			pdf.MoveTo(vertex.x*pointsPerPixel, vertex.y*pointsPerPixel)
		} else {
			pdf.LineTo(vertex.x*pointsPerPixel, vertex.y*pointsPerPixel)
		}
	}
	pdf.DrawPath(paintMode)
}
