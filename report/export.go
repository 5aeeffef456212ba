package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/report/figure"
)

const (
	formatSVG = "svg"
	formatPDF = "pdf"

	minExportWidthPixels = 300
	maxExportWidthPixels = 4000
)

// FigureExporter writes the figures of a page as separate files.
type FigureExporter struct {
	// Formats contains "svg", "pdf" or both, in any letter case. If it is empty, no file is written.
	Formats []string
	// WidthPixels is the width for which each figure is laid out, from 300 to 4000.
	WidthPixels int
}

// ValidateAndNormalize rejects an unknown format or an out-of-range width, and makes Formats lowercase, sorted and
// free of duplicates. It must be called before [FigureExporter.WriteFigures].
func (e *FigureExporter) ValidateAndNormalize() error {
	for i, format := range e.Formats {
		e.Formats[i] = strings.ToLower(strings.TrimSpace(format))
		if e.Formats[i] != formatSVG && e.Formats[i] != formatPDF {
			return fmt.Errorf("--figures %s: choose svg, pdf or svg,pdf", format)
		}
	}
	slices.Sort(e.Formats)
	e.Formats = slices.Compact(e.Formats)

	if e.WidthPixels < minExportWidthPixels || e.WidthPixels > maxExportWidthPixels {
		return fmt.Errorf("--width %d: choose from %d to %d pixels", e.WidthPixels, minExportWidthPixels, maxExportWidthPixels)
	}
	return nil
}

// WriteFigures writes each figure of page, in each format, to the subdirectory "figures" of outputDirectory.
// It returns the paths of the files, and a note for each PDF in which characters were replaced. On success both
// slices are non-nil, so that they are encoded as JSON arrays.
func (e *FigureExporter) WriteFigures(page *Page, outputDirectory string) (paths, notes []string, err error) {
	paths, notes = []string{}, []string{}
	figureDirectory := filepath.Join(outputDirectory, "figures")

	for _, format := range e.Formats {
		if err := os.MkdirAll(figureDirectory, 0o777); err != nil {
			return nil, nil, err
		}

		for _, f := range page.Figures {
			path := filepath.Join(figureDirectory, f.Name+"."+format)
			content, incompleteTexts, err := e.renderFigure(f, format)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", path, err)
			}
			if err := replaceGeneratedFile(path, content); err != nil {
				return nil, nil, err
			}

			paths = append(paths, path)
			if len(incompleteTexts) > 0 {
				const noteFormat = "%s has ? for the characters of %q that its font lacks; --figures svg keeps them"
				notes = append(notes, fmt.Sprintf(noteFormat, path, incompleteTexts))
			}
		}
	}
	return paths, notes, nil
}

// renderFigure returns the file content of f in format, and the texts of f that the format cannot display completely.
func (e *FigureExporter) renderFigure(f *figure.Figure, format string) (content []byte, incompleteTexts []string, err error) {
	widthPixels := float64(e.WidthPixels)
	if format == formatSVG {
		return f.RenderSVG(widthPixels), nil, nil
	}

	content, err = f.RenderPDF(widthPixels)
	if err != nil {
		return nil, nil, err
	}
	return content, f.FindTextsWithMissingGlyphs(widthPixels), nil
}
