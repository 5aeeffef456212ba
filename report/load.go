package report

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// ErrUnknownSource is returned by [LoadPage] for a path of an unsupported type.
var ErrUnknownSource = errors.New("not a run directory, a training directory or an audit's JSON file")

// LoadPage builds the page for path, which is a run directory, a training directory or an audit's JSON file.
func LoadPage(path string) (*Page, error) {
	containsFile := func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	}

	switch {
	case containsFile(trace.ManifestFile):
		return LoadRunPage(path)
	case containsFile(rl.CurvesFile):
		return LoadTrainingPage(path)
	case strings.EqualFold(filepath.Ext(path), ".json"):
		return loadAuditPage(path)
	default:
		return nil, ErrUnknownSource
	}
}

// LoadRunPage builds the page for a run directory. The run may be invalid, killed or in progress.
// If the files of a valid run no longer match its manifest, the page has the status "altered".
func LoadRunPage(directory string) (*Page, error) {
	manifest, err := trace.ReadManifest(directory)
	if err != nil {
		return nil, err
	}
	s, err := scenario.LoadStored(directory)
	if err != nil {
		return nil, err
	}

	collector := NewRunCollector(s)
	if err := collector.loadAllTables(directory, manifest.Completed); err != nil {
		return nil, err
	}
	page, err := collector.BuildFinalPage(directory)
	if err != nil || page.Severity == SeverityInvalid {
		return page, err
	}

	modifiedFiles, err := trace.FindModifiedFiles(directory, manifest)
	if len(modifiedFiles) > 0 {
		page.markAltered(modifiedFiles)
	}
	return page, err
}

// markAltered replaces the verdict with a warning about modifiedFiles. The previous verdict becomes the first finding.
func (p *Page) markAltered(modifiedFiles []string) {
	p.Findings = slices.Insert(p.Findings, 0, p.Verdict)
	p.Status = "altered"
	p.Severity = SeverityInvalid
	p.Verdict = "The directory has changed since the run, in " + strings.Join(modifiedFiles, ", ") +
		", so the figures may be wrong. The findings are from the run's summary."
	p.SetFigureWarning("ALTERED RUN: not a result")
}

// loadAllTables passes the rows of every table that the page uses to Observe. The labels may always be missing.
// Any other missing table is an error if isRunCompleted is true.
//
// The order of the tables matters: the labels identify the miners of the blocks, and the votes refer to the rounds.
func (c *RunCollector) loadAllTables(directory string, isRunCompleted bool) error {
	err := c.loadTable[trace.Label](directory)
	if errors.Is(err, fs.ErrNotExist) {
		// Without mining, the scenario contains all the ground truth that the page needs.
		c.areLabelsMissing = c.scenario.HasMining()
	} else if err != nil {
		return err
	}

	tableLoaders := []func(directory string) error{
		c.loadTable[trace.Block],
		c.loadTable[trace.BestChainBlock],
		c.loadTable[trace.TipChange],
		c.loadTable[trace.Event],
		c.loadTable[trace.Round],
		c.loadTable[trace.Vote],
		c.loadTable[trace.TrustScore],
		c.loadTable[trace.CommitteeChange],
		c.loadDefenseTables,
		c.loadTable[trace.Penalty],
	}
	if c.commits != nil {
		tableLoaders = append(tableLoaders, c.loadTable[trace.Commit])
	}
	if c.scenario.Workload.IsEnabled() {
		tableLoaders = append(tableLoaders, c.loadTable[trace.Load])
	}
	if c.scenario.Trace.Arrivals {
		tableLoaders = append(tableLoaders, c.loadTable[trace.Arrival])
	}

	for _, loadRows := range tableLoaders {
		err := loadRows(directory)
		if err != nil && (isRunCompleted || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// loadTable passes each row of the table with the row type T to Observe.
func (c *RunCollector) loadTable[T any, P interface {
	*T
	trace.Row
}](directory string) error {
	return trace.ForEachRow(directory, func(row P) { c.Observe(row) })
}

// loadDefenseTables passes the flags, the defense steps and the governance events to Observe, merged in time order,
// because a rewound flag reverts only the steps and events that precede it. If a table cannot be read, it still
// passes on the rows that it has read, and returns the first error.
func (c *RunCollector) loadDefenseTables(directory string) error {
	var entries []trace.Entry
	addEntry := func(at units.Time, row trace.Row) {
		entries = append(entries, trace.Entry{At: at, Row: row})
	}
	flagsErr := trace.ForEachRow(directory, func(row *trace.Flag) { addEntry(row.At, row) })
	stepsErr := trace.ForEachRow(directory, func(row *trace.DefenseStep) { addEntry(row.At, row) })
	governanceErr := trace.ForEachRow(directory, func(row *trace.GovernanceEvent) { addEntry(row.At, row) })

	slices.SortStableFunc(entries, func(a, b trace.Entry) int { return cmp.Compare(a.At, b.At) })
	for _, entry := range entries {
		c.Observe(entry.Row)
	}
	return cmp.Or(flagsErr, stepsErr, governanceErr)
}
