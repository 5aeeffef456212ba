package trust

import (
	"context"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
)

// Dataset contains the completed runs that the agent is trained on.
type Dataset struct {
	runs []datasetRun
}

// datasetRun is one run directory, read into memory.
type datasetRun struct {
	directory string
	// config contains the run's trust keys with the overrides applied, for a ddqn model that does not learn online.
	config  trustagent.Config
	history *trustagent.History
	episode *trustagent.OfflineEpisode
}

// ScoredRun contains the validators' final scores in one run of a [Dataset].
type ScoredRun struct {
	Directory string              `json:"run"`
	Scores    []*trace.TrustScore `json:"scores"`
}

// OpenDataset reads runDirectories, and applies overrides to the scenario of each. An override may set only a trust key that
// training uses. All runs must then have the same trust.learning.
func OpenDataset(runDirectories, overrides []string) (*Dataset, error) {
	if err := validateTrainingOverrides(overrides); err != nil {
		return nil, err
	}

	dataset := &Dataset{}
	for _, directory := range runDirectories {
		run, err := readDatasetRun(directory, overrides)
		if err != nil {
			return nil, err
		}
		if len(dataset.runs) > 0 && run.config.Learning != dataset.runs[0].config.Learning {
			return nil, fmt.Errorf("%s and %s differ in trust.learning: set its keys with --set, "+
				"or use the defaults with --set trust.learning=null", runDirectories[0], directory)
		}
		dataset.runs = append(dataset.runs, run)
	}
	return dataset, nil
}

func requireCompletedRun(directory string) error {
	manifest, err := trace.ReadManifest(directory)
	if err != nil {
		return err
	}
	if !manifest.Completed {
		return fmt.Errorf("%s is an interrupted or invalid run, in which an emulator fault would look like "+
			"Byzantine behavior: run it again", directory)
	}
	return nil
}

func readDatasetRun(directory string, overrides []string) (datasetRun, error) {
	if err := requireCompletedRun(directory); err != nil {
		return datasetRun{}, err
	}

	runScenario, err := loadCommitteeScenario(directory, overrides)
	if err != nil {
		return datasetRun{}, err
	}
	config := runScenario.Trust
	config.SelectModel(trustagent.ModelDDQN)
	config.Learning.Frozen = true

	history, err := trustagent.ReadHistory(directory, runScenario.Validators())
	if err != nil {
		return datasetRun{}, err
	}

	episode := history.BuildOfflineEpisode(config)
	if episode.StepCount() == 0 {
		return datasetRun{}, fmt.Errorf("%s has no round with enough verdicts to learn from", directory)
	}
	return datasetRun{directory: directory, config: config, history: history, episode: episode}, nil
}

// BuildTrainingConfig returns a configuration for [rl.Train] whose episodeCount episodes cycle through the runs.
// The dataset must not be empty.
func (d *Dataset) BuildTrainingConfig(episodeCount int, seed int64) (rl.TrainingConfig, error) {
	if episodeCount < len(d.runs) {
		return rl.TrainingConfig{}, fmt.Errorf("--episodes %d would omit some of the %d runs: use at least as many episodes as runs",
			episodeCount, len(d.runs))
	}

	// The digests are stored in the notes, so that a training cannot resume on other runs.
	digests := make([]string, len(d.runs))
	for i, run := range d.runs {
		digests[i] = run.episode.ComputeDigest()
	}

	return rl.TrainingConfig{
		Task:        trustagent.Task,
		Settings:    d.runs[0].config.Learning.BuildSettings(seed),
		MaxEpisodes: episodeCount,
		Notes:       map[string]string{"runs": strings.Join(digests, " ")},
		RunEpisode:  d.runEpisode,
	}, nil
}

// runEpisode implements [rl.TrainingConfig.RunEpisode].
func (d *Dataset) runEpisode(ctx context.Context, learner *rl.Learner, episodeIndex int) error {
	run := d.runs[episodeIndex%len(d.runs)]
	return run.episode.TrainLearner(ctx, learner)
}

// ScoreRuns returns the final scores of each run's validators under policy, without further learning.
func (d *Dataset) ScoreRuns(policy *rl.Policy) ([]ScoredRun, error) {
	var scoredRuns []ScoredRun
	for _, run := range d.runs {
		agent := trustagent.NewWithPolicy(run.config, policy, run.history.Validators, 0)
		var finalScores latestScores
		if err := run.history.Replay(agent, finalScores.observeRow); err != nil {
			return nil, err
		}
		scoredRuns = append(scoredRuns, ScoredRun{Directory: run.directory, Scores: finalScores})
	}
	return scoredRuns, nil
}
