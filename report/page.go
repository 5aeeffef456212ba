package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/report/figure"
)

// Severity selects the color of a page's status. Its value is a CSS class in page.css.
type Severity string

const (
	// SeverityPassed marks a valid result in which no check failed.
	SeverityPassed Severity = "passed"
	// SeverityFailed marks a valid result with a failed check or a flagged operator.
	SeverityFailed Severity = "failed"
	// SeverityInvalid marks data that give no result, because they are invalid, incomplete or modified.
	SeverityInvalid Severity = "invalid"
	// SeverityNeutral marks a page that neither passes nor fails, such as that of a run in progress.
	SeverityNeutral Severity = "neutral"
)

// Page is the content of a report. All of its strings are plain text, and are escaped when it is rendered.
type Page struct {
	// Kind is the type of the report's subject, such as "run" or "audit".
	Kind  string
	Title string
	// Subtitle summarizes the subject's configuration.
	Subtitle string

	// Status is the short text of the badge before the verdict.
	Status   string
	Severity Severity
	// Verdict is the result in one sentence, and Findings are the sentences that follow it.
	Verdict  string
	Findings []string
	// Caveat states the limits of the result's reliability.
	Caveat string
	// MissingDataNote describes what could not be drawn, and why. Findings contains it too.
	MissingDataNote string

	KeyMetrics []NamedValue
	Figures    []*figure.Figure
	Tables     []Table
	// ScenarioYAML is the text of the resolved scenario.
	ScenarioYAML string
	// Provenance identifies the program and the inputs that produced the data.
	Provenance []NamedValue

	// IsLive makes the page load the script that updates it while a run is in progress.
	IsLive bool
	// ProgressFraction is the value of the progress bar, from 0 to 1. If it is nil, the page has no progress bar.
	ProgressFraction *float64
}

// NamedValue is a formatted value with its name. Note gives its unit or its meaning.
type NamedValue struct{ Name, Value, Note string }

// Table is a table of text cells. Note is displayed above the header.
type Table struct {
	Title, Note string
	// IsCollapsed hides the rows until the reader expands the table.
	IsCollapsed bool
	Header      []string
	Rows        [][]string
}

// AddFigures appends each of figures that is not nil.
func (p *Page) AddFigures(figures ...*figure.Figure) {
	for _, f := range figures {
		if f != nil {
			p.Figures = append(p.Figures, f)
		}
	}
}

// SetFigureWarning draws warning inside each figure that the page has so far, so that exported figures contain it too.
func (p *Page) SetFigureWarning(warning string) {
	for _, f := range p.Figures {
		f.Warning = warning
	}
}

// MakeUniqueFigureName converts text to a name that is safe as a file name and that no figure of the page has.
func (p *Page) MakeUniqueFigureName(text string) string {
	const maxBaseNameLength = 80

	isSeparator := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	baseName := strings.Join(strings.FieldsFunc(strings.ToLower(text), isSeparator), "-")
	baseName = baseName[:min(len(baseName), maxBaseNameLength)]

	name := baseName
	for suffix := 2; p.findFigure(name) != nil; suffix++ {
		name = fmt.Sprintf("%s-%d", baseName, suffix)
	}
	return name
}

// findFigure returns the figure with the given name, or nil.
func (p *Page) findFigure(name string) *figure.Figure {
	index := slices.IndexFunc(p.Figures, func(f *figure.Figure) bool { return f.Name == name })
	if index < 0 {
		return nil
	}
	return p.Figures[index]
}

func (p *Page) addFinding(format string, args ...any) {
	p.Findings = append(p.Findings, fmt.Sprintf(format, args...))
}

// extendLastFinding appends a sentence to the last finding, which must exist.
func (p *Page) extendLastFinding(format string, args ...any) {
	p.Findings[len(p.Findings)-1] += " " + fmt.Sprintf(format, args...)
}

func (p *Page) addKeyMetric(name, value, note string) {
	p.KeyMetrics = append(p.KeyMetrics, NamedValue{Name: name, Value: value, Note: note})
}

func (p *Page) addProvenance(name, value string) {
	p.Provenance = append(p.Provenance, NamedValue{Name: name, Value: value})
}

// addTable appends table unless it has no rows.
func (p *Page) addTable(table Table) {
	if len(table.Rows) > 0 {
		p.Tables = append(p.Tables, table)
	}
}

func (t *Table) addRow(cells ...string) {
	t.Rows = append(t.Rows, cells)
}
