package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/labels"
	"github.com/wavetank/wavetank/experiment/sweep"
	"github.com/wavetank/wavetank/trace"
)

// sourceRun is a run directory that is complete and unmodified.
type sourceRun struct {
	directory string
	id        string
	key       runKey
	seed      int64
	isFormat1 bool
	// variedKeys are the keys that the run's sweep varies or samples.
	variedKeys   []variedKey
	customTables []trace.Table
}

// variedKey is a scenario key with its value in one run.
type variedKey struct{ name, value string }

// SkippedRun is a run, or the rest of a sweep, that a data set omits.
type SkippedRun struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// sourceList collects the runs of the sources.
type sourceList struct {
	runs     []*sourceRun
	unusable []SkippedRun
}

// addSource adds a run directory, a sweep directory, or those of both that are children of path.
func (l *sourceList) addSource(ctx context.Context, path string) error {
	paths := []string{path}
	if !isSourceDirectory(path) {
		entries, err := os.ReadDir(path)
		if err != nil {
			return fmt.Errorf("%w; specify a run or sweep directory", err)
		}
		paths = nil
		for _, entry := range entries {
			childPath := filepath.Join(path, entry.Name())
			if isSourceDirectory(childPath) {
				paths = append(paths, childPath)
			}
		}
	}
	if len(paths) == 0 {
		return fmt.Errorf("%s is not a run or sweep directory: neither it nor a directory in it has a %s or a %s",
			path, trace.ManifestFile, sweep.ManifestFile)
	}

	for _, directory := range paths {
		if !pathExists(filepath.Join(directory, sweep.ManifestFile)) {
			l.addRun(directory, nil, "")
		} else if err := l.addSweep(ctx, directory); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func isSourceDirectory(path string) bool {
	return pathExists(filepath.Join(path, trace.ManifestFile)) || pathExists(filepath.Join(path, sweep.ManifestFile))
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (l *sourceList) addUnusable(path, reason string) {
	l.unusable = append(l.unusable, SkippedRun{Path: path, Reason: reason})
}

func (l *sourceList) addSweep(ctx context.Context, path string) error {
	directory, err := sweep.OpenDirectory(path)
	if err != nil {
		return err
	}
	defer directory.Close()
	if err := directory.CheckComplete(); err != nil {
		l.addUnusable(path, err.Error())
	}

	discardedCount := 0
	err = directory.ForEachRun(func(record sweep.RunRecord) error {
		var summary struct {
			Digest string `json:"digest"`
		}
		if err := json.Unmarshal(record.Summary, &summary); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(path, sweep.JournalFile), err)
		}
		switch {
		case record.Status == analysis.StatusInvalid:
			l.addUnusable(path, fmt.Sprintf("the run of variant %d on seed %d is invalid", record.Variant, record.Seed))
		case record.RunDirectory == "":
			discardedCount++
		default:
			l.addRun(filepath.Join(path, record.RunDirectory), listVariedKeys(directory, record), summary.Digest)
		}
		return context.Cause(ctx)
	})
	if discardedCount > 0 {
		l.addUnusable(path, fmt.Sprintf("the sweep did not keep the traces of %d of its runs; repeat it with --keep all", discardedCount))
	}
	return err
}

func listVariedKeys(directory *sweep.Directory, record sweep.RunRecord) []variedKey {
	var keys []variedKey
	names, values := directory.ListSettings(record.Variant, record.Seed)
	for i, name := range names {
		keys = append(keys, variedKey{name: name, value: values[i]})
	}
	return keys
}

// addRun adds a run directory as usable or as unusable. expectedDigest is the digest in its sweep's journal, or "".
func (l *sourceList) addRun(directory string, variedKeys []variedKey, expectedDigest string) {
	run, err := inspectRun(directory, expectedDigest)
	if err != nil {
		l.addUnusable(directory, err.Error())
		return
	}
	run.variedKeys = variedKeys
	l.runs = append(l.runs, run)
}

// inspectRun verifies a run directory, and derives its key.
func inspectRun(directory, expectedDigest string) (*sourceRun, error) {
	manifest, err := readVerifiedManifest(directory)
	if err != nil {
		return nil, err
	}
	groundTruth, err := labels.Open(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the run has no labels: %w", err)
	}
	if err != nil {
		return nil, err
	}
	summary := groundTruth.Summary
	if expectedDigest != "" && summary.Digest != expectedDigest {
		return nil, fmt.Errorf("its digest is %.16s, but the sweep recorded %.16s", summary.Digest, expectedDigest)
	}

	labelsChecksum := manifest.SHA256[trace.TablePath("", trace.TableLabels)]
	keyInput := fmt.Appendln(nil, summary.Seed, summary.Digest, labelsChecksum, encodeAttackIntervals(groundTruth))
	key := runKey(sha256.Sum256(keyInput))
	return &sourceRun{
		directory:    directory,
		id:           key.deriveRunID(),
		key:          key,
		seed:         summary.Seed,
		isFormat1:    manifest.FormatVersion == 1,
		customTables: listCustomTables(manifest),
	}, nil
}

// readVerifiedManifest returns the manifest of a run directory, or an error unless the run is completed and matches its checksums.
func readVerifiedManifest(directory string) (*trace.Manifest, error) {
	manifest, err := trace.ReadManifest(directory)
	if err != nil {
		return nil, err
	}
	if !manifest.Completed {
		return nil, errors.New("the run is invalid or did not complete")
	}
	modifiedPaths, err := trace.FindModifiedFiles(directory, manifest)
	if err != nil {
		return nil, err
	}
	if len(modifiedPaths) > 0 {
		return nil, fmt.Errorf("modified or deleted since the run ended: %s", strings.Join(modifiedPaths, ", "))
	}
	return manifest, nil
}

// encodeAttackIntervals returns the value of runLabel.AttackIntervals.
func encodeAttackIntervals(groundTruth *labels.Run) jsontext.Value {
	var intervals []attackInterval
	for _, name := range slices.Sorted(maps.Keys(groundTruth.Summary.Adversaries)) {
		for _, interval := range groundTruth.ListAttackIntervals(name) {
			intervals = append(intervals, attackInterval{Adversary: name, From: int64(interval.From), Until: int64(interval.Until)})
		}
	}
	encoded, _ := json.Marshal(intervals) // the names were decoded from JSON, so they are valid UTF-8
	return encoded
}

// removeDuplicates sorts the runs by ID, and removes and returns those that have the seed, the trace and the labels of another.
// Which one remains does not depend on the order of the sources.
func (l *sourceList) removeDuplicates() []SkippedRun {
	slices.SortStableFunc(l.runs, func(a, b *sourceRun) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Or(cmp.Compare(len(b.variedKeys), len(a.variedKeys)), cmp.Compare(fmt.Sprint(a.variedKeys), fmt.Sprint(b.variedKeys)))
	})

	duplicates := []SkippedRun{}
	var distinctRuns []*sourceRun
	for _, run := range l.runs {
		lastIndex := len(distinctRuns) - 1
		if lastIndex < 0 || distinctRuns[lastIndex].id != run.id {
			distinctRuns = append(distinctRuns, run)
			continue
		}
		reason := "it has the same seed, trace and labels as " + distinctRuns[lastIndex].directory
		duplicates = append(duplicates, SkippedRun{Path: run.directory, Reason: reason})
	}
	l.runs = distinctRuns
	return duplicates
}

// FormatSkippedRuns returns an indented line for each of the first few runs, and one with the number of the others.
func FormatSkippedRuns(runs []SkippedRun) string {
	const maxLineCount = 10
	var lines []string
	for _, run := range runs[:min(len(runs), maxLineCount)] {
		lines = append(lines, fmt.Sprintf("  %s: %s", run.Path, run.Reason))
	}
	if len(runs) > maxLineCount {
		lines = append(lines, fmt.Sprintf("  and %d more", len(runs)-maxLineCount))
	}
	return strings.Join(lines, "\n")
}
