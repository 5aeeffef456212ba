package orchestrator

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/trace"
)

// openOutput creates the run directory and the trace writer, as far as the options require them. The returned manifest is nil
// if the run has no directory.
//
// An unusable directory, such as one that is not empty, is an error. A full disk or a failed write instead halts the run as invalid.
func (r *run) openOutput() (*trace.Manifest, error) {
	if r.options.OutputDirectory == "" {
		if r.options.SkipDigest {
			return nil, nil
		}
		return nil, r.openTrace(nil)
	}

	manifest := r.buildInitialManifest()
	err := trace.CreateEmptyDirectory(r.options.OutputDirectory, trace.ManifestFile)
	switch {
	case err == nil:
		err = r.initializeRunDirectory(manifest)
	case !errors.Is(err, syscall.ENOSPC):
		return nil, err
	}
	r.recordStorageError(err)
	return manifest, nil
}

// buildInitialManifest returns a manifest with the fields that are known before the run starts.
func (r *run) buildInitialManifest() *trace.Manifest {
	launcher := r.options.Engine
	manifest := &trace.Manifest{
		FormatVersion:      trace.FormatVersion,
		Build:              process.BuildID(),
		Platform:           runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH,
		Engine:             launcher.Name,
		WorkerCount:        launcher.WorkerCount,
		Clock:              "virtual",
		Seed:               r.scenario.Seed,
		PeriodMicroseconds: int64(r.scenario.Period),
		StartTime:          time.Now(),
	}
	if launcher.Speed != 0 {
		manifest.Clock = "wall"
		manifest.Speed = new(launcher.Speed)
	}
	return manifest
}

// initializeRunDirectory writes manifest and the scenario to the new run directory, and opens the trace in it.
func (r *run) initializeRunDirectory(manifest *trace.Manifest) error {
	manifestPath := filepath.Join(r.options.OutputDirectory, trace.ManifestFile)
	if err := trace.WriteJSON(manifestPath, manifest); err != nil {
		// The empty file that trace.CreateEmptyDirectory created would make the next attempt reject the directory.
		_ = os.Remove(manifestPath)
		return err
	}
	if err := r.scenario.Save(r.options.OutputDirectory); err != nil {
		return err
	}
	siteRows, err := buildSiteRows(r.scenario)
	if err != nil {
		return err
	}
	return r.openTrace(siteRows)
}

// openTrace creates the recorder's writer for the run's tables. If there are siteRows, it adds their table and writes them.
func (r *run) openTrace(siteRows []*trace.NodeSite) error {
	tables := r.tables
	if siteRows != nil {
		tables = append(slices.Clip(tables), trace.TableSites)
	}

	var err error
	r.recorder.writer, err = trace.NewWriter(r.options.OutputDirectory, tables)
	if err != nil {
		return err
	}
	for _, row := range siteRows {
		r.recorder.writer.Write(row)
	}
	return nil
}

// closeTrace closes the recorder's writer, if there is one, and sets the summary's digest.
func (r *run) closeTrace() {
	writer := r.recorder.writer
	if writer == nil {
		return
	}

	err := writer.Close()
	r.recordStorageError(err)
	r.summary.Digest = writer.Digest()
}

// writeSummaryAndManifest writes the summary and then the final manifest, so that a manifest marks a run as completed
// only if its summary is stored.
func (r *run) writeSummaryAndManifest(manifest *trace.Manifest) {
	summaryPath := filepath.Join(r.options.OutputDirectory, trace.SummaryFile)
	err := trace.WriteJSON(summaryPath, r.summary)
	r.recordStorageError(err)

	cpuTime, peakRSSBytes := process.ReadResourceUsage()
	manifest.WallSeconds = new(time.Since(manifest.StartTime).Seconds())
	manifest.CPUSeconds = new(cpuTime.Seconds())
	manifest.PeakRSSBytes = new(peakRSSBytes)
	manifest.Completed = r.isValid()

	if err := r.writeFinalManifest(manifest); err != nil && manifest.Completed {
		r.recordStorageError(err)
		// The stored summary reports a valid run, and the disk may have no space for a corrected one.
		_ = os.Remove(summaryPath)
	}
}

// writeFinalManifest records the checksums of the stored files in manifest, and writes it. Only a completed run requires the checksums.
func (r *run) writeFinalManifest(manifest *trace.Manifest) error {
	directory := r.options.OutputDirectory
	if writer := r.recorder.writer; writer != nil {
		err := manifest.RecordChecksums(directory, writer, r.scenario.StoredFileNames())
		if err != nil && manifest.Completed {
			return err
		}
	}
	return trace.WriteJSON(filepath.Join(directory, trace.ManifestFile), manifest)
}

// recordStorageError halts the run as invalid if err is not nil.
func (r *run) recordStorageError(err error) {
	if err != nil {
		r.haltWithStatus(analysis.StatusInvalid, "the run could not be stored: %v", err)
	}
}
