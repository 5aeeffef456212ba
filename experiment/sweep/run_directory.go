package sweep

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// formatStagingDirectory returns the hidden directory in which a run writes its files until they are moved to runDirectory. An
// interrupted run has no checksums that identify its files, so it must not write where a user may have stored others.
func formatStagingDirectory(runDirectory string) string {
	return filepath.Join(filepath.Dir(runDirectory), "."+filepath.Base(runDirectory)+".partial")
}

// findRunDirectory returns record.RunDirectory, or "" if the user has deleted that directory, for example to free disk space.
func (d *Directory) findRunDirectory(record RunRecord) string {
	if _, err := os.Stat(filepath.Join(d.Path, record.RunDirectory)); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return record.RunDirectory
}

// hasRunChecksums reports whether directory contains a run whose manifest lists its files.
func hasRunChecksums(directory string) bool {
	manifest, err := trace.ReadManifest(directory)
	return err == nil && len(manifest.SHA256) > 0
}

// removeEarlierAttempt removes from runDirectory the unmodified files of an earlier run of resolved, and any directory that
// becomes empty. It leaves all other files.
func (m *Manifest) removeEarlierAttempt(runDirectory string, resolved *scenario.Scenario) error {
	relativePaths, err := m.listEarlierAttemptFiles(runDirectory, resolved)
	if err != nil {
		return err
	}

	for _, relativePath := range relativePaths {
		err := os.Remove(filepath.Join(runDirectory, relativePath))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Unlike os.Remove, Rmdir leaves a symbolic link. It fails until the last file of the directory is removed.
		_ = syscall.Rmdir(filepath.Join(runDirectory, filepath.Dir(relativePath)))
	}
	return nil
}

// listEarlierAttemptFiles returns the relative paths of the files that removeEarlierAttempt removes. The manifest is last, so that
// an interrupted removal can be repeated.
func (m *Manifest) listEarlierAttemptFiles(runDirectory string, resolved *scenario.Scenario) ([]string, error) {
	scenarioYAML, _, err := encodeScenario(resolved)
	if err != nil {
		return nil, err
	}
	runManifest, readErr := trace.ReadManifest(runDirectory)
	isSameRun := readErr == nil && runManifest.Build == m.Build && runManifest.Engine == m.Engine &&
		runManifest.SHA256[trace.ScenarioFile] == fmt.Sprintf("%x", sha256.Sum256(scenarioYAML))
	if !isSameRun {
		return nil, nil
	}

	modifiedPaths, err := trace.FindModifiedFiles(runDirectory, runManifest)
	if err != nil {
		return nil, err
	}
	isModified := func(relativePath string) bool { return slices.Contains(modifiedPaths, relativePath) }
	relativePaths := slices.DeleteFunc(slices.Sorted(maps.Keys(runManifest.SHA256)), isModified)
	if report.CheckReplaceable(filepath.Join(runDirectory, report.FileName)) == nil {
		relativePaths = append(relativePaths, report.FileName)
	}
	return append(relativePaths, trace.ManifestFile), nil
}

// moveRunFiles moves the files in stagingDirectory to runDirectory, which may contain other files. It moves nothing if that would
// replace one of them.
func moveRunFiles(stagingDirectory, runDirectory string) error {
	if !isExistingPath(runDirectory) {
		return os.Rename(stagingDirectory, runDirectory)
	}

	// The manifest is moved first, so that removeEarlierAttempt can undo an interrupted move.
	manifest, err := trace.ReadManifest(stagingDirectory)
	if err != nil {
		return err
	}
	relativePaths := append([]string{trace.ManifestFile}, slices.Sorted(maps.Keys(manifest.SHA256))...)
	for _, relativePath := range relativePaths {
		if path := filepath.Join(runDirectory, relativePath); isExistingPath(path) {
			return newForeignFileError(path)
		}
	}

	for _, relativePath := range relativePaths {
		path := filepath.Join(runDirectory, relativePath)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(stagingDirectory, relativePath), path); err != nil {
			return err
		}
	}
	return nil
}

// isExistingPath reports whether there is a file, a directory or a symbolic link at path.
func isExistingPath(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
