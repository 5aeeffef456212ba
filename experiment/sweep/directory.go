package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/trace"
)

// The files of a sweep directory.
const (
	// ManifestFile contains the [Manifest].
	ManifestFile = trace.SweepManifestFile
	// JournalFile contains one [RunRecord] per line, in the order in which the runs finished.
	JournalFile = "runs.jsonl"
	// ResultsFile contains one row per run. It is generated from the journal once no run is missing.
	ResultsFile = "results.csv"
)

// Directory is an open sweep directory.
//
// Its journal is append-only, and a later line for a run supersedes an earlier one. Only the offset and the length of each
// line are kept in memory.
type Directory struct {
	Manifest
	Path string

	journal *os.File
	// appendMutex guards journalBytes and lineByRun while runs are appended concurrently.
	appendMutex sync.Mutex
	// journalBytes is the offset of the next line. The file is longer if it ends with a truncated line.
	journalBytes int64
	// lacksFinalNewline is true if the last indexed line is complete but has no line feed, which an editor can cause.
	lacksFinalNewline bool
	// lineByRun locates the latest line of each run, by run index.
	lineByRun []journalLine
}

// OpenDirectory opens the sweep directory at path for reading. The sweep may be incomplete or still running.
func OpenDirectory(path string) (*Directory, error) {
	manifest, err := readManifest(path)
	if err != nil {
		return nil, err
	}
	journal, err := os.Open(filepath.Join(path, JournalFile))
	if err != nil {
		return nil, err
	}

	directory := &Directory{Manifest: *manifest, Path: path, journal: journal}
	if err := directory.indexJournal(); err != nil {
		return nil, directory.closeAfterError(err)
	}
	return directory, nil
}

// withDirectory opens the sweep directory at path for reading, passes it to useDirectory and closes it.
func withDirectory(path string, useDirectory func(*Directory) error) error {
	directory, err := OpenDirectory(path)
	if err != nil {
		return err
	}
	useErr := useDirectory(directory)
	closeErr := directory.Close()
	return errors.Join(useErr, closeErr)
}

// openForWriting creates and locks a sweep directory for manifest. path must be absent or an empty directory, unless
// allowResume is true, in which case it may also contain an earlier attempt at the same sweep.
func openForWriting(path string, manifest Manifest, allowResume bool) (*Directory, error) {
	journalPath := filepath.Join(path, JournalFile)
	if createErr := trace.CreateEmptyDirectory(path, JournalFile); createErr != nil {
		if _, statErr := os.Stat(journalPath); statErr != nil {
			return nil, createErr
		}
		if !allowResume {
			return nil, fmt.Errorf("%s already contains a sweep; specify another directory, or use `wavetank sweep --resume`", path)
		}
	}
	journal, err := os.OpenFile(journalPath, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}

	directory := &Directory{Manifest: manifest, Path: path, journal: journal}
	if err := directory.prepareForWriting(); err != nil {
		return nil, directory.closeAfterError(err)
	}
	return directory, nil
}

// prepareForWriting locks and loads the journal, and writes the manifest. It modifies nothing if the directory belongs to a
// different sweep, or if the sweep could not replace results.csv.
func (d *Directory) prepareForWriting() error {
	if !trace.TryLock(d.journal) {
		return fmt.Errorf("another sweep is running in %s; specify a separate --out for each sweep and each shard", d.Path)
	}
	if err := d.loadEarlierAttempt(); err != nil {
		return err
	}
	if err := d.indexJournal(); err != nil {
		return err
	}

	if err := d.repairJournal(); err != nil {
		return err
	}
	return d.writeManifest()
}

func (d *Directory) writeManifest() error {
	return trace.WriteJSON(filepath.Join(d.Path, ManifestFile), d.Manifest)
}

// revertExtension restores the seed count with which the sweep last finished, if there is one, so that the directory again
// matches its results.csv. The runs on later seeds stay in the journal for the next extension.
func (d *Directory) revertExtension() error {
	if d.Results == nil || d.Results.SeedCount == d.SeedCount {
		return nil
	}
	d.SeedCount = d.Results.SeedCount
	d.lineByRun = d.lineByRun[:d.RunCount()]
	return d.writeManifest()
}

// loadEarlierAttempt sets d.Results from the stored manifest. It returns an error unless the directory is unused, or d.Manifest
// extends the sweep in it.
func (d *Directory) loadEarlierAttempt() error {
	stored, err := readManifest(d.Path)
	if errors.Is(err, fs.ErrNotExist) && d.isUnused() {
		return nil
	}
	if err != nil {
		return err
	}

	if err := checkExtends(&d.Manifest, stored); err != nil {
		return fmt.Errorf("cannot resume the sweep in %s: %w; repeat its original command, or specify another directory", d.Path, err)
	}

	d.Results = stored.Results
	if d.checkResultsReplaceable() != nil {
		return d.recoverResults()
	}
	return nil
}

// checkExtends returns an error unless requested is the same sweep and shard as stored, and has every seed of its results.
func checkExtends(requested, stored *Manifest) error {
	if err := stored.checkCompatible(requested); err != nil {
		return err
	}
	if stored.Shard != requested.Shard {
		return fmt.Errorf("it is --shard %s, not %s", stored.Shard, requested.Shard)
	}
	if stored.Results != nil && stored.Results.SeedCount > requested.SeedCount {
		return fmt.Errorf("it has finished with --seeds %d, more than %d", stored.Results.SeedCount, requested.SeedCount)
	}
	return nil
}

// isUnused reports whether the directory is new, or belongs to a sweep that was killed before it wrote its manifest. Such a
// directory contains only an empty journal and, possibly, the temporary file of the manifest.
func (d *Directory) isUnused() bool {
	journalInfo, err := d.journal.Stat()
	if err != nil || journalInfo.Size() != 0 {
		return false
	}
	entries, err := os.ReadDir(d.Path)
	if err != nil {
		return false
	}

	hasOtherFile := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() != JournalFile && !trace.IsTemporaryFileOf(entry.Name(), ManifestFile)
	})
	return !hasOtherFile
}

// finalizeSweep flushes the journal to disk and writes results.csv. It returns an error if a run is missing.
func (d *Directory) finalizeSweep() error {
	if err := d.CheckComplete(); err != nil {
		return err
	}
	syncErr := d.journal.Sync()
	writeErr := d.writeResults()
	return cmp.Or(syncErr, writeErr)
}

// Close closes the journal. That releases its lock, so another sweep can write to the directory.
func (d *Directory) Close() error { return d.journal.Close() }

// closeAfterError closes d, and returns err joined with any error from closing.
func (d *Directory) closeAfterError(err error) error {
	closeErr := d.Close()
	return errors.Join(err, closeErr)
}
