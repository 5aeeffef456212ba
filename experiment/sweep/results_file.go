package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/wavetank/wavetank/trace"
)

// StoredResults identifies the results.csv that a sweep wrote when it last finished.
type StoredResults struct {
	SeedCount int    `json:"seeds"`
	SHA256    string `json:"sha256"`
}

// writeResults replaces results.csv, unless it is not the file that the sweep wrote, and records the new file in the manifest.
func (d *Directory) writeResults() error {
	if err := d.checkResultsReplaceable(); err != nil {
		return err
	}

	path := filepath.Join(d.Path, ResultsFile)
	if err := trace.WriteFileAtomic(path, d.encodeResults); err != nil {
		return err
	}
	checksum, err := d.hashResultsFile()
	if err != nil {
		return err
	}
	d.Results = &StoredResults{SeedCount: d.SeedCount, SHA256: checksum}
	return d.writeManifest()
}

// checkResultsReplaceable returns an error if results.csv exists, and is not the file that d.Results describes.
func (d *Directory) checkResultsReplaceable() error {
	path := filepath.Join(d.Path, ResultsFile)
	if !isExistingPath(path) {
		return nil
	}
	checksum, err := d.hashResultsFile()
	if err != nil {
		return err
	}
	if d.Results == nil || d.Results.SHA256 != checksum {
		return newForeignFileError(path)
	}
	return nil
}

// recoverResults updates d.Results if results.csv has exactly the runs of the stored sweep. A sweep that is killed between
// writing that file and its manifest leaves such a file.
func (d *Directory) recoverResults() error {
	return withDirectory(d.Path, func(stored *Directory) error {
		actual, actualErr := d.hashResultsFile()
		expected, expectedErr := computeSHA256(stored.encodeResults)
		if err := cmp.Or(actualErr, expectedErr); err != nil {
			return err
		}
		if actual == expected {
			d.Results = &StoredResults{SeedCount: stored.SeedCount, SHA256: actual}
		}
		return d.checkResultsReplaceable()
	})
}

func (d *Directory) hashResultsFile() (string, error) {
	file, err := os.Open(filepath.Join(d.Path, ResultsFile))
	if err != nil {
		return "", err
	}
	defer file.Close()

	return computeSHA256(func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}

// computeSHA256 returns the hexadecimal digest of the output of writeContent.
func computeSHA256(writeContent func(io.Writer) error) (string, error) {
	hash := sha256.New()
	err := writeContent(hash)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func newForeignFileError(path string) error {
	return fmt.Errorf("%s was edited or not written by this sweep, so it is not overwritten; move it, and continue with --resume", path)
}
