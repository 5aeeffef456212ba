package trace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// emptyChecksum is the checksum of an empty file. A missing file counts as empty, since some archivers and uploads drop empty files.
var emptyChecksum = fmt.Sprintf("%x", sha256.Sum256(nil))

// RecordChecksums records in the manifest the SHA-256 of each file that the run stored in directory: the tables of the closed
// writer, the summary, and scenarioFiles, which are the slash-separated relative paths of the scenario and its inputs.
func (m *Manifest) RecordChecksums(directory string, writer *Writer, scenarioFiles []string) error {
	checksums := map[string]string{}
	for table, checksum := range writer.computeChecksums() {
		checksums[table.relativePath()] = checksum
	}
	for _, relativePath := range append(slices.Clip(scenarioFiles), SummaryFile) {
		checksum, err := computeFileChecksum(filepath.Join(directory, relativePath))
		if err != nil {
			return err
		}
		checksums[relativePath] = checksum
	}
	m.SHA256 = checksums
	return nil
}

// FindModifiedFiles returns the relative paths of the files of a completed run that no longer match its manifest, in order.
// Where the manifest has no checksum for each table, any change to the tables is reported as the directory that contains them.
func FindModifiedFiles(directory string, manifest *Manifest) ([]string, error) {
	expectedChecksums, isTraceModified, err := resolveChecksums(directory, manifest)
	if err != nil {
		return nil, err
	}
	var modifiedPaths []string
	if isTraceModified {
		modifiedPaths = append(modifiedPaths, tableDirectory+"/")
	} else {
		// A table that the run did not write must be absent or empty.
		for _, row := range RowTypes {
			table := row.Table()
			_, isRecorded := expectedChecksums[table.relativePath()]
			if !isRecorded && table != TableUnstored && table != TableLabels {
				expectedChecksums[table.relativePath()] = emptyChecksum
			}
		}
	}

	for _, relativePath := range slices.Sorted(maps.Keys(expectedChecksums)) {
		if !filepath.IsLocal(relativePath) {
			manifestPath := filepath.Join(directory, ManifestFile)
			return nil, fmt.Errorf("%s: sha256 names %q, which is outside the run directory", manifestPath, relativePath)
		}
		checksum, err := computeFileChecksum(filepath.Join(directory, relativePath))
		switch {
		case errors.Is(err, fs.ErrNotExist) && relativePath == TableLabels.relativePath():
			continue // a run may be shared without its labels
		case errors.Is(err, fs.ErrNotExist):
			checksum = emptyChecksum
		case err != nil:
			return nil, err
		}
		if checksum != expectedChecksums[relativePath] {
			modifiedPaths = append(modifiedPaths, relativePath)
		}
	}
	return modifiedPaths, nil
}

// resolveChecksums returns the expected checksum of each file of a run, by relative path.
// isTraceModified is true if the tables' checksums had to be recovered from the digest, and do not match it. They are then left out.
func resolveChecksums(directory string, manifest *Manifest) (checksums map[string]string, isTraceModified bool, err error) {
	checksums = map[string]string{}
	maps.Copy(checksums, manifest.SHA256)
	if _, hasEveryFile := checksums[SummaryFile]; hasEveryFile {
		return checksums, false, nil
	}
	tableChecksums, err := recoverFormat1Checksums(directory)
	for table, checksum := range tableChecksums {
		checksums[table.relativePath()] = checksum
	}
	return checksums, tableChecksums == nil, err
}

// checkMissingTable returns nil if the run's checksums prove that a missing table was empty. Otherwise it returns openErr,
// the error from opening the table.
func checkMissingTable(directory string, table Table, openErr error) error {
	manifest, err := ReadManifest(directory)
	if err != nil {
		return openErr
	}
	checksums, isTraceModified, err := resolveChecksums(directory, manifest)
	checksum, isRecorded := checksums[table.relativePath()]
	switch {
	case checksum == emptyChecksum:
		return nil
	case err == nil && table != TableLabels && (isRecorded || isTraceModified):
		return fmt.Errorf("%w; the run's checksums show that a non-empty table was lost or modified", openErr)
	}
	return openErr
}

// computeFileChecksum returns the hexadecimal SHA-256 of a file without its carriage returns.
func computeFileChecksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(carriageReturnFilter{output: hash}, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// carriageReturnFilter drops the carriage returns that git on Windows adds to each line. They change no row.
type carriageReturnFilter struct{ output io.Writer }

// Write implements [io.Writer]. Its result counts the dropped bytes as written.
func (f carriageReturnFilter) Write(data []byte) (int, error) {
	for segment := range bytes.SplitSeq(data, []byte("\r")) {
		if _, err := f.output.Write(segment); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
