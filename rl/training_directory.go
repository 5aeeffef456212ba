package rl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wavetank/wavetank/trace"
)

// The names of the files in [TrainingConfig.OutputDirectory].
const (
	PolicyFile     = "policy.json"    // the trained Policy
	CurvesFile     = "curves.jsonl"   // one EpisodeStats per line
	CheckpointFile = "checkpoint.bin" // the state from which training resumes
)

// lockOutputDirectory excludes other training runs from OutputDirectory, if it exists, until unlock is called.
func (c *TrainingConfig) lockOutputDirectory() (unlock func(), err error) {
	directory, err := os.Open(c.OutputDirectory)
	if errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	}
	if err != nil {
		return nil, err
	}
	if !trace.TryLock(directory) {
		directory.Close()
		return nil, fmt.Errorf("another training run is using %s; wait until it ends, or choose another directory", c.OutputDirectory)
	}
	return func() { directory.Close() }, nil
}

// checkOutputDirectoryEmpty returns an error if OutputDirectory has entries or is unreadable. It may be unset or not exist yet.
func (c *TrainingConfig) checkOutputDirectoryEmpty() error {
	if c.OutputDirectory == "" {
		return nil
	}
	entries, err := os.ReadDir(c.OutputDirectory)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: choose another directory, or resume the training in it", c.OutputDirectory)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// initializeOutputDirectory makes the files in OutputDirectory, if it is set, consistent with the state of learner.
func (c *TrainingConfig) initializeOutputDirectory(learner *Learner) error {
	if c.OutputDirectory == "" {
		return nil
	}
	if c.Resume {
		// The file may contain episodes after the checkpoint, which will run again.
		return c.writeCurves(os.O_TRUNC, learner.Curve...)
	}
	return c.saveCheckpoint(learner)
}

// restoreLearner returns the learner in the checkpoint file, which must have the config's task, settings and notes.
func (c *TrainingConfig) restoreLearner() (*Learner, error) {
	path := filepath.Join(c.OutputDirectory, CheckpointFile)
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("there is no training to resume: %w", err)
	}
	defer file.Close()

	saved, err := decodeCheckpoint(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := saved.checkCompatibility(c); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return newLearnerFromState(saved.State), nil
}

// saveCheckpoint replaces the checkpoint file, if OutputDirectory is set.
func (c *TrainingConfig) saveCheckpoint(learner *Learner) error {
	if c.OutputDirectory == "" {
		return nil
	}
	data, err := encodeCheckpoint(&checkpoint{State: learner.learnerState, Notes: c.Notes})
	if err != nil {
		return err
	}
	return trace.WriteFile(filepath.Join(c.OutputDirectory, CheckpointFile), data)
}

// savePolicy replaces the policy file, if OutputDirectory is set.
func (c *TrainingConfig) savePolicy(policy *Policy) error {
	if c.OutputDirectory == "" {
		return nil
	}
	return policy.Save(filepath.Join(c.OutputDirectory, PolicyFile))
}

// appendCurvePoint appends a line to the curves file, if OutputDirectory is set.
func (c *TrainingConfig) appendCurvePoint(stats EpisodeStats) error {
	if c.OutputDirectory == "" {
		return nil
	}
	return c.writeCurves(os.O_APPEND, stats)
}

// writeCurves writes one line per episode to the curves file. openFlag is os.O_APPEND or os.O_TRUNC.
func (c *TrainingConfig) writeCurves(openFlag int, episodes ...EpisodeStats) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, stats := range episodes {
		if err := encoder.Encode(stats); err != nil {
			return fmt.Errorf("episode %d: %w", stats.Episode, err)
		}
	}

	file, err := os.OpenFile(filepath.Join(c.OutputDirectory, CurvesFile), os.O_WRONLY|os.O_CREATE|openFlag, 0o666)
	if err != nil {
		return err
	}
	_, writeErr := lines.WriteTo(file)
	closeErr := file.Close()
	return errors.Join(writeErr, closeErr)
}
