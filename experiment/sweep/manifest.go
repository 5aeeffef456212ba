package sweep

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/internal/shell"
	"github.com/wavetank/wavetank/trace"
)

// Manifest is the content of sweep.json. It identifies the runs of a sweep and the program that executes them.
type Manifest struct {
	FormatVersion int `json:"format_version"`
	// Build is the build ID of the program.
	Build  string `json:"build"`
	Engine string `json:"engine"`
	// Name is the name in the resolved scenario of the first variant.
	Name string `json:"name"`
	// Scenario is the path or the example name that the user specified.
	Scenario string `json:"scenario"`
	// Overrides apply to every run, before the overrides of its variant.
	Overrides []string `json:"set"`
	Grid
	Shard Shard `json:"shard"`
	// Fingerprint is the hexadecimal SHA-256 digest of every variant's resolved scenario and input files.
	Fingerprint string `json:"fingerprint"`
	// HasChecksums is true if every record of the journal has a checksum. A stored format-1 sweep may have none.
	HasChecksums bool `json:"checksums,omitempty"`
	// Results is nil until the sweep has finished. It has fewer seeds than Grid while the sweep is being extended.
	Results *StoredResults `json:"results,omitempty"`
}

// readManifest reads and validates the manifest of the sweep in directory.
func readManifest(directory string) (*Manifest, error) {
	path := filepath.Join(directory, ManifestFile)
	var manifest Manifest
	err := trace.ReadJSON(path, &manifest)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s is not a sweep directory: %w", directory, err)
	}
	if err != nil {
		return nil, err
	}

	if manifest.FormatVersion > trace.FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, written by wavetank %q; this build reads up to version %d",
			path, manifest.FormatVersion, manifest.Build, trace.FormatVersion)
	}
	if manifest.FormatVersion < 1 || manifest.FirstSeed < 0 {
		return nil, fmt.Errorf("%s is corrupt: its format_version or first_seed is missing or out of range", path)
	}
	if results := manifest.Results; results != nil && (results.SeedCount < 1 || results.SeedCount > manifest.SeedCount) {
		return nil, fmt.Errorf("%s is corrupt: results.seeds is %d, outside 1 to %d", path, results.SeedCount, manifest.SeedCount)
	}
	if err := manifest.validateGridAndShard(); err != nil {
		return nil, fmt.Errorf("%s is corrupt: %w", path, err)
	}
	for _, sample := range manifest.Samples {
		if err := sample.validateRange(); err != nil {
			return nil, fmt.Errorf("%s is corrupt: %w", path, err)
		}
	}
	return &manifest, nil
}

func (m *Manifest) validateGridAndShard() error {
	if err := m.validateGrid(); err != nil {
		return err
	}
	return m.Shard.validateRange()
}

// checkCompatible returns an error if the runs of m cannot be combined with those of other. It compares neither the shards
// nor the seed counts. In the message, "it" is the sweep of m.
func (m *Manifest) checkCompatible(other *Manifest) error {
	switch {
	case m.Build != other.Build:
		return fmt.Errorf("it was run by the build %s, not %s, and another program may produce different metrics", m.Build, other.Build)
	case m.Engine != other.Engine:
		return fmt.Errorf("it was run with --engine %s, not %s", m.Engine, other.Engine)
	case m.FirstSeed != other.FirstSeed:
		return fmt.Errorf("its first seed is %d, not %d", m.FirstSeed, other.FirstSeed)
	case !reflect.DeepEqual(m.Axes, other.Axes):
		return fmt.Errorf("it was run with other --vary flags, which its %s lists", ManifestFile)
	case !slices.Equal(m.Samples, other.Samples):
		return fmt.Errorf("it was run with other --sample flags, which its %s lists", ManifestFile)
	case m.Fingerprint != other.Fingerprint:
		return errors.New("the scenario differs in its text, a --set flag or an input file")
	}
	return nil
}

// FormatRunCommand returns the shell command that repeats the run of variantIndex on seed.
func (m *Manifest) FormatRunCommand(variantIndex int, seed int64) string {
	words := []string{
		"wavetank", "run", shell.QuotePath(m.Scenario),
		"--engine", shell.QuoteWord(m.Engine),
		"--seed", strconv.FormatInt(seed, 10),
	}
	for _, override := range slices.Concat(m.Overrides, m.ListRunOverrides(variantIndex, seed)) {
		if !options.SetsKey(override, "seed") {
			words = append(words, "--set", shell.QuoteWord(override))
		}
	}
	return strings.Join(words, " ")
}
