package orchestrator

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// [CheckRunDirectory] wraps these errors, with the path of the directory as the subject of the message.
var (
	// ErrIncomplete means that the run was interrupted or invalid.
	ErrIncomplete = errors.New("contains a run that did not complete, so its tables may end at different times; run it again")
	// ErrRowsLost means that the trace has fewer commits or heights than the summary. The missing rows may have contained a violation.
	ErrRowsLost = errors.New("has lost rows")
)

// CheckRunDirectory runs the safety checker on the completed run that is stored in directory. From the stored summary it uses only
// the end time of the run and the expected numbers of commits and heights.
func CheckRunDirectory(directory string) (*safety.Report, error) {
	manifest, config, err := readManifestAndCheckerConfig(directory)
	if err != nil {
		return nil, err
	}
	if !manifest.Completed {
		return nil, fmt.Errorf("%s %w", directory, ErrIncomplete)
	}

	var summary analysis.Summary
	if err := trace.ReadJSON(filepath.Join(directory, trace.SummaryFile), &summary); err != nil {
		return nil, err
	}
	report, err := safety.CheckRunDirectory(directory, config, analysis.TimeFromSeconds(summary.DurationSeconds))
	if err != nil {
		return report, err
	}

	// A violation in the remaining rows takes precedence over the loss of others.
	expected := summary.Safety
	hasLostRows := report.CommitCount < expected.CommitCount || report.HeightCount < expected.HeightCount
	if hasLostRows && report.ViolationCount == 0 {
		return nil, fmt.Errorf("%s %w: its trace has %d commits at %d heights, but its summary records %d at %d",
			directory, ErrRowsLost, report.CommitCount, report.HeightCount, expected.CommitCount, expected.HeightCount)
	}
	return report, nil
}

// ExplainHeight returns the history of one height of the run that is stored in directory. The run may be incomplete.
func ExplainHeight(directory string, height int64) (*safety.HeightHistory, error) {
	_, config, err := readManifestAndCheckerConfig(directory)
	if err != nil {
		return nil, err
	}
	return safety.ReadHeightHistory(directory, config, height)
}

// readManifestAndCheckerConfig returns the manifest of a run directory, and the checker configuration for its stored scenario.
func readManifestAndCheckerConfig(directory string) (*trace.Manifest, safety.CheckerConfig, error) {
	manifest, err := trace.ReadManifest(directory)
	if err != nil {
		return nil, safety.CheckerConfig{}, err
	}
	s, err := scenario.LoadStored(directory)
	if err != nil {
		return nil, safety.CheckerConfig{}, err
	}
	return manifest, newCheckerConfig(s), nil
}
