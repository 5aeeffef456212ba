package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// Options configures [Export].
type Options struct {
	// OutputDirectory must be absent or empty.
	OutputDirectory string
	// Format is [FormatJSONL] or [FormatCSV].
	Format      string
	SplitShares SplitShares
	// Include contains the names of the omissions to export, or "all": see [Omission].
	Include []string
	// SkipUnusable makes Export omit the runs that are invalid, incomplete, modified or not kept, instead of returning an error.
	SkipUnusable bool
	// OnProgress is called after each run, unless it is nil.
	OnProgress func(completedCount, totalCount int)
}

// Result describes a finished export.
type Result struct {
	*Manifest
	Directory  string       `json:"directory"`
	Unusable   []SkippedRun `json:"unusable"`
	Duplicates []SkippedRun `json:"duplicates"`
}

const (
	// incompleteMarkerFile exists in the output directory until the export has finished.
	incompleteMarkerFile = "INCOMPLETE"
	// stagingDirectoryName is the subdirectory of the output directory in which the files are written.
	stagingDirectoryName = ".partial"
)

// exporter contains what all runs of an export share.
type exporter struct {
	options   Options
	inclusion inclusion
	runs      []*sourceRun

	featureTables []featureTable
	customTables  []customTable
	// variedKeyNames contains the varied keys of all runs, sorted.
	variedKeyNames []string

	writers      []*tableWriter
	writerByPath map[string]*tableWriter
	placements   placementTracker
}

// Export writes a data set of the runs in sources, which are run directories, sweep directories or parents of those. The files depend
// only on the set of runs and on options. After an error, it leaves the output directory as it was.
func Export(ctx context.Context, sources []string, options Options) (*Result, error) {
	if options.Format != FormatJSONL && options.Format != FormatCSV {
		return nil, fmt.Errorf("--format %q: choose %s or %s", options.Format, FormatJSONL, FormatCSV)
	}
	if err := options.SplitShares.validateTotal(); err != nil {
		return nil, err
	}

	directory := options.OutputDirectory
	isNewDirectory := !pathExists(directory)
	if err := trace.CreateEmptyDirectory(directory, incompleteMarkerFile); err != nil {
		return nil, err
	}
	stagingDirectory := filepath.Join(directory, stagingDirectoryName)
	result, err := writeDataset(ctx, sources, stagingDirectory, options)
	if err == nil {
		err = publishFiles(stagingDirectory, directory)
	}

	err = errors.Join(err, os.RemoveAll(stagingDirectory), os.Remove(filepath.Join(directory, incompleteMarkerFile)))
	if err != nil && isNewDirectory {
		_ = os.Remove(directory) // it fails if another process has added a file, which must stay
	}
	return result, err
}

// publishFiles moves the files of a data set. The manifest is last, because it marks the data set as complete.
func publishFiles(stagingDirectory, directory string) error {
	entries, err := os.ReadDir(stagingDirectory)
	if err != nil {
		return err
	}
	moveEntry := func(name string) error {
		return os.Rename(filepath.Join(stagingDirectory, name), filepath.Join(directory, name))
	}
	for _, entry := range entries {
		if entry.Name() == ManifestFile {
			continue
		}
		if err := moveEntry(entry.Name()); err != nil {
			return err
		}
	}
	return moveEntry(ManifestFile)
}

// writeDataset writes all files of a data set to directory.
func writeDataset(ctx context.Context, sources []string, directory string, options Options) (*Result, error) {
	list, err := collectRuns(ctx, sources, options.SkipUnusable)
	if err != nil {
		return nil, err
	}
	result := &Result{Directory: options.OutputDirectory, Unusable: list.unusable, Duplicates: list.removeDuplicates()}
	exporter, err := newExporter(ctx, list.runs, options)
	if err != nil {
		return nil, err
	}
	if err := exporter.writeTables(ctx, directory); err != nil {
		return nil, err
	}

	result.Manifest = exporter.buildManifest(result)
	if err := trace.WriteFile(filepath.Join(directory, readmeFile), result.formatReadme()); err != nil {
		return nil, err
	}
	return result, trace.WriteJSON(filepath.Join(directory, ManifestFile), result.Manifest)
}

// collectRuns verifies every run of sources. It returns an error if none is usable, or if one is unusable and skipUnusable is false.
func collectRuns(ctx context.Context, sources []string, skipUnusable bool) (*sourceList, error) {
	list := &sourceList{unusable: []SkippedRun{}}
	for _, source := range sources {
		if err := list.addSource(ctx, source); err != nil {
			return nil, err
		}
	}
	switch {
	case len(list.runs) == 0:
		return nil, fmt.Errorf("no run can be exported:\n%s", FormatSkippedRuns(list.unusable))
	case len(list.unusable) > 0 && !skipUnusable:
		return nil, fmt.Errorf("some runs cannot be exported:\n%s\n--skip-unusable exports the other %d, which may bias the sample",
			FormatSkippedRuns(list.unusable), len(list.runs))
	}
	return list, nil
}

// newExporter selects the tables and the columns for runs.
func newExporter(ctx context.Context, runs []*sourceRun, options Options) (*exporter, error) {
	e := &exporter{
		options:      options,
		inclusion:    options.Include,
		runs:         runs,
		writerByPath: map[string]*tableWriter{},
		placements:   placementTracker{},
	}
	customTableNames := collectCustomTables(runs)
	if err := e.inclusion.validateNames(listOmissions(customTableNames)); err != nil {
		return nil, err
	}
	e.featureTables = e.inclusion.selectFeatureTables()
	for _, name := range customTableNames {
		if !e.inclusion.contains(string(name)) {
			continue
		}
		table, err := scanCustomTable(ctx, name, runs)
		if err != nil {
			return nil, err
		}
		e.customTables = append(e.customTables, table)
	}

	for _, run := range runs {
		for _, key := range run.variedKeys {
			if !slices.Contains(e.variedKeyNames, key.name) {
				e.variedKeyNames = append(e.variedKeyNames, key.name)
			}
		}
	}
	slices.Sort(e.variedKeyNames)
	return e, nil
}

func (e *exporter) describeTables() []TableDescription {
	tables := []TableDescription{runsSchema.describeTable(), protocolSchema.describeTable(), observedNodesSchema.describeTable()}
	for _, table := range e.featureTables {
		tables = append(tables, table.describeTable())
	}
	for _, table := range e.customTables {
		tables = append(tables, table.describeTable())
	}

	runLabels := runLabelsSchema.describeTable()
	for _, name := range e.variedKeyNames {
		description := "The value of this scenario key, as a number or as text. Null unless the run's sweep varied or sampled it."
		runLabels.Columns = append(runLabels.Columns, ColumnDescription{Name: name, Type: typeJSON, Description: description})
	}
	return append(tables, runLabels, nodeLabelsSchema.describeTable(), voteLabelsSchema.describeTable(), blockLabelsSchema.describeTable())
}

func (e *exporter) writeTables(ctx context.Context, directory string) (err error) {
	defer func() {
		for _, writer := range e.writers {
			closeErr := writer.closeFile()
			if err == nil {
				err = closeErr
			}
		}
	}()
	for _, description := range e.describeTables() {
		writer, err := createTableWriter(directory, e.options.Format, description)
		if err != nil {
			return err
		}
		e.writers = append(e.writers, writer)
		e.writerByPath[description.Path] = writer
	}

	for runIndex, run := range e.runs {
		if err := e.exportRun(ctx, run); err != nil {
			return err
		}
		for _, writer := range e.writers {
			if err := writer.flushBuffer(); err != nil {
				return err
			}
		}
		if e.options.OnProgress != nil {
			e.options.OnProgress(runIndex+1, len(e.runs))
		}
	}
	return nil
}

// buildManifest describes the tables that were written. It takes the skipped runs from result.
func (e *exporter) buildManifest(result *Result) *Manifest {
	manifest := &Manifest{
		FormatVersion:   formatVersion,
		Format:          e.options.Format,
		RunCount:        len(e.runs),
		RunCountBySplit: map[string]int{SplitTrain: 0, SplitValidation: 0, SplitTest: 0},
		Included:        []Omission{},
		Omitted:         []Omission{},
		Notes:           append([]string{}, e.placements.listNotes()...),
	}
	for _, run := range e.runs {
		manifest.RunCountBySplit[e.options.SplitShares.assignSplit(run.seed)]++
	}
	for _, writer := range e.writers {
		manifest.Tables = append(manifest.Tables, writer.description)
	}
	customTableNames := collectCustomTables(e.runs)
	for _, omission := range listOmissions(customTableNames) {
		if e.inclusion.contains(omission.Name) {
			manifest.Included = append(manifest.Included, omission)
			continue
		}
		manifest.Omitted = append(manifest.Omitted, omission)
		if slices.Contains(customTableNames, trace.Table(omission.Name)) {
			note := fmt.Sprintf("the table %s is omitted, because %s; --include %[1]s exports it", omission.Name, omission.Reason)
			manifest.Notes = append(manifest.Notes, note)
		}
	}

	for i, split := range Splits {
		if manifest.RunCountBySplit[split] == 0 && e.options.SplitShares[i] > 0 {
			manifest.Notes = append(manifest.Notes, fmt.Sprintf("no seed is in the %s split; export more seeds, or change --split", split))
		}
	}
	if len(result.Unusable) > 0 {
		manifest.Notes = append(manifest.Notes, "unusable runs were skipped, which may bias the sample")
	}
	return manifest
}
