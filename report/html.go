package report

import (
	"bytes"
	_ "embed" // for the template and the stylesheet
	"html/template"
	"sync"

	"github.com/wavetank/wavetank/report/figure"
)

// FileName is the name of the report in a run, sweep or training directory.
const FileName = "report.html"

// The widths for which figures are laid out. A wide figure that is scaled down to a phone screen is unreadable,
// so a page contains a wide and a narrow version of each figure, and the stylesheet displays one of them.
const (
	fullWidthPixels   = 880
	halfWidthPixels   = 420
	narrowWidthPixels = 350
)

var (
	//go:embed page.tmpl
	pageTemplateText string
	//go:embed page.css
	pageStylesheet string
)

// loadPageTemplate parses the template on first use.
var loadPageTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"embedStylesheet": func() template.CSS { return template.CSS(pageStylesheet) },
		"renderWideSVG":   renderWideSVG,
		"renderNarrowSVG": renderNarrowSVG,
	}
	return template.Must(template.New("page").Funcs(functions).Parse(pageTemplateText))
})

// renderWideSVG returns f for a desktop screen. The result is safe as HTML because RenderSVG escapes all text.
func renderWideSVG(f *figure.Figure) template.HTML {
	if f.IsHalfWidth {
		return template.HTML(f.RenderSVG(halfWidthPixels))
	}
	return template.HTML(f.RenderSVG(fullWidthPixels))
}

// renderNarrowSVG is like renderWideSVG, for a phone screen.
func renderNarrowSVG(f *figure.Figure) template.HTML {
	return template.HTML(f.RenderSVG(narrowWidthPixels))
}

// RenderHTML returns the page as a self-contained HTML document.
func (p *Page) RenderHTML() ([]byte, error) {
	var html bytes.Buffer
	err := loadPageTemplate().Execute(&html, p)
	return html.Bytes(), err
}

// Save writes the page as HTML to path. It replaces an earlier report, and no other file.
func (p *Page) Save(path string) error {
	html, err := p.RenderHTML()
	if err != nil {
		return err
	}
	return replaceGeneratedFile(path, html)
}
