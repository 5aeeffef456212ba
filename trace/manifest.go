package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"
)

// FormatVersion is the version of the run and sweep directories that this build writes, and the latest version that it reads.
// scenario/migration.go adapts the scenarios of earlier versions.
const FormatVersion = 2

// SweepManifestFile is the manifest of a sweep directory, which stores its scenario as a run directory does.
const SweepManifestFile = "sweep.json"

// RedteamResultFile is the manifest of a directory in which wavetank redteam stores a scenario.
const RedteamResultFile = "redteam.json"

// The names of the files in a run directory that are not tables.
const (
	ManifestFile = "manifest.json"
	ScenarioFile = "scenario.yaml"
	SummaryFile  = "summary.json"
)

// Manifest is the content of manifest.json. It records how a run was executed, including every value that depends on the host
// or the wall clock.
type Manifest struct {
	FormatVersion int    `json:"format_version"`
	Build         string `json:"build"`
	Platform      string `json:"platform"`
	Engine        string `json:"engine"`
	// WorkerCount is 0 for a run in a single process.
	WorkerCount int `json:"workers"`
	// Clock is "virtual" or "wall". Speed is nil unless Clock is "wall".
	Clock string   `json:"clock"`
	Speed *float64 `json:"speed"`
	Seed  int64    `json:"seed"`
	// Completed is false until the run has reached its end and all of its files are stored.
	Completed bool `json:"completed"`
	// PeriodMicroseconds is the virtual time between the steps of the agents.
	PeriodMicroseconds int64     `json:"period_us"`
	StartTime          time.Time `json:"started"`
	// WallSeconds, CPUSeconds and PeakRSSBytes are measured on the orchestrator's process. They are nil until the run ends.
	WallSeconds  *float64 `json:"wall_s"`
	CPUSeconds   *float64 `json:"cpu_s"`
	PeakRSSBytes *int64   `json:"peak_rss_bytes"`
	// SHA256 maps the slash-separated relative path of each file that the run stored to its checksum. It is nil until the run ends.
	// A stored format-1 manifest may list only the scenario and the labels: see recoverFormat1Checksums.
	SHA256 map[string]string `json:"sha256"`
}

// ReadManifest returns the manifest of a run directory. It returns an error if this build cannot read the directory's format version.
func ReadManifest(directory string) (*Manifest, error) {
	var manifest Manifest
	err := ReadJSON(filepath.Join(directory, ManifestFile), &manifest)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("%s is a file; specify the run directory", directory)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not a run directory: it has no %s", directory, ManifestFile)
	case err != nil:
		return nil, err
	case manifest.FormatVersion < 1:
		return nil, fmt.Errorf("%s is not a run directory: its %s has no format_version", directory, ManifestFile)
	case manifest.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("%s has format version %d, written by wavetank %q; this build reads up to version %d",
			directory, manifest.FormatVersion, manifest.Build, FormatVersion)
	}
	return &manifest, nil
}

// FindFormatVersion returns the format version of a run, sweep or redteam directory, or 0 if directory has no readable manifest.
func FindFormatVersion(directory string) int {
	for _, fileName := range []string{ManifestFile, SweepManifestFile, RedteamResultFile} {
		var manifest struct {
			FormatVersion int `json:"format_version"`
		}
		if fileName == RedteamResultFile {
			manifest.FormatVersion = 1 // In that format, this file has no version.
		}
		err := ReadJSON(filepath.Join(directory, fileName), &manifest)
		if err == nil {
			return manifest.FormatVersion
		}
	}
	return 0
}
