package rl

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func mustReadFile(t *testing.T, directory, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(directory, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestResumedTrainingMatchesUninterruptedTraining(t *testing.T) {
	uninterruptedDirectory, resumedDirectory := t.TempDir(), t.TempDir()
	mustTrain(t, newTrainingConfig(uninterruptedDirectory))

	// The first attempt is canceled between episodes 3 and 4.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := newTrainingConfig(resumedDirectory)
	config.OnEpisodeEnd = func(stats EpisodeStats) {
		if stats.Episode == 3 {
			cancel()
		}
	}
	if _, _, err := Train(ctx, config); !errors.Is(err, context.Canceled) {
		t.Fatalf("Train returned %v, expected %v", err, context.Canceled)
	}

	// The second attempt fails during episode 5, and the third completes.
	var episodeIndexes []int
	runEpisode := config.RunEpisode
	config.Resume = true
	config.RunEpisode = func(ctx context.Context, learner *Learner, episodeIndex int) error {
		episodeIndexes = append(episodeIndexes, episodeIndex)
		err := runEpisode(ctx, learner, episodeIndex)
		if len(episodeIndexes) == 2 {
			return errors.New("injected failure")
		}
		return err
	}
	_, _, err := Train(t.Context(), config)
	assertErrorContains(t, err, "episode 5: injected failure")
	mustTrain(t, config)

	if episodeIndexes[0] != 3 {
		t.Errorf("the resumed training ran the episode indexes %v, expected the first to be 3", episodeIndexes)
	}
	for _, name := range []string{PolicyFile, CurvesFile} {
		actual, expected := mustReadFile(t, resumedDirectory, name), mustReadFile(t, uninterruptedDirectory, name)
		if !bytes.Equal(actual, expected) {
			t.Errorf("%s after resuming is:\n%.2000s\nexpected:\n%.2000s", name, actual, expected)
		}
	}
}

func TestTrainingCurvesDependOnSeed(t *testing.T) {
	config := newTrainingConfig(t.TempDir())
	mustTrain(t, config)
	otherConfig := newTrainingConfig(t.TempDir())
	otherConfig.Settings.Seed++
	mustTrain(t, otherConfig)

	curves := mustReadFile(t, config.OutputDirectory, CurvesFile)
	if bytes.Equal(curves, mustReadFile(t, otherConfig.OutputDirectory, CurvesFile)) {
		t.Errorf("two seeds gave the same curves, expected different ones:\n%s", curves)
	}
}

func TestTrainRejectsIncompatibleDirectoryWithoutChangingCurves(t *testing.T) {
	directory := t.TempDir()
	mustTrain(t, newTrainingConfig(directory))
	expectedCurves := mustReadFile(t, directory, CurvesFile)

	cases := []struct {
		modifyConfig  func(*TrainingConfig)
		expectedError string
	}{
		{modifyConfig: func(c *TrainingConfig) { c.Resume = false }, expectedError: "is not empty"},
		{modifyConfig: func(c *TrainingConfig) { c.Settings.LearningRate = 0.5 }, expectedError: "learning_rate 0.002, not 0.5"},
		{modifyConfig: func(c *TrainingConfig) { c.Notes["reward"] = "clipped" }, expectedError: "reward plain, not clipped"},
		{modifyConfig: func(c *TrainingConfig) { c.Notes["scenario"] = "nodes=8" }, expectedError: `scenario "", not nodes=8`},
		{modifyConfig: func(c *TrainingConfig) { c.Task = newTask(4, 4) }, expectedError: "trained on the features"},
		{modifyConfig: func(c *TrainingConfig) { c.Settings.Batch = 0 }, expectedError: "batch is 0"},
	}
	resumeTraining := func(modifyConfig func(*TrainingConfig)) error {
		config := newTrainingConfig(directory)
		config.Resume = true
		modifyConfig(&config)
		_, _, err := Train(t.Context(), config)
		return err
	}
	for _, tc := range cases {
		err := resumeTraining(tc.modifyConfig)
		assertErrorContains(t, err, tc.expectedError)
	}

	corruptCheckpoint := mustReadFile(t, directory, CheckpointFile)
	corruptCheckpoint[len(corruptCheckpoint)/2]++
	mustWriteFile(t, filepath.Join(directory, CheckpointFile), corruptCheckpoint)
	err := resumeTraining(func(*TrainingConfig) {})
	assertErrorContains(t, err, "the checkpoint is corrupt")

	if actualCurves := mustReadFile(t, directory, CurvesFile); !bytes.Equal(actualCurves, expectedCurves) {
		t.Errorf("the curves after the rejected attempts are:\n%s\nexpected:\n%s", actualCurves, expectedCurves)
	}
}

func TestTrainStopsAtStepLimitOrOnErrStopTraining(t *testing.T) {
	config := newTrainingConfig("")
	config.MaxSteps = 100
	actual := mustTrain(t, config).Trained
	expected := TrainingTotals{Episodes: 3, Steps: 120, Updates: 111}
	if actual != expected {
		t.Errorf("the totals with MaxSteps 100 are %+v, expected %+v", actual, expected)
	}

	config.RunEpisode = func(_ context.Context, learner *Learner, episodeIndex int) error {
		runTestEpisode(learner, episodeIndex)
		return ErrStopTraining
	}
	actual = mustTrain(t, config).Trained
	if actual.Episodes != 1 {
		t.Errorf("the totals after ErrStopTraining are %+v, expected 1 episode", actual)
	}
}

func TestTrainingLocksOutputDirectory(t *testing.T) {
	directory := t.TempDir()
	second := newTrainingConfig(directory)
	second.Resume = true

	first := newTrainingConfig(directory)
	attemptCount := 0
	first.OnEpisodeEnd = func(EpisodeStats) {
		attemptCount++
		assertErrorContains(t, second.Validate(), "another training run is using")
		_, _, err := Train(t.Context(), second)
		assertErrorContains(t, err, "another training run is using")
	}
	mustTrain(t, first)
	if attemptCount == 0 {
		t.Fatal("the first training run had no episode")
	}
	mustTrain(t, second)
}
