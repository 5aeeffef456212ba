package rl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// minCheckpointInterval is the minimum wall-clock time between periodic checkpoints, which contain the entire replay buffer.
const minCheckpointInterval = 5 * time.Second

// TrainingConfig describes a training run for [Train].
type TrainingConfig struct {
	Task     Task
	Settings Settings
	// Notes contains the agent's own settings. They are stored in the policy file, and must be unchanged when training resumes.
	Notes map[string]string
	// MaxEpisodes and MaxSteps end training after the episode that reaches either. Zero means no limit, but one must be positive.
	MaxEpisodes, MaxSteps int
	// RunEpisode runs one episode by calling the learner's SelectAction and ObserveTransition. episodeIndex starts at 0. The
	// episode must depend only on episodeIndex and learner, or a resumed run would differ from an uninterrupted one. RunEpisode
	// may return the error of ctx at any point, or [ErrStopTraining] after a complete episode.
	RunEpisode func(ctx context.Context, learner *Learner, episodeIndex int) error
	// OutputDirectory, if set, receives the policy, the curves and the checkpoint. It must be empty unless Resume is set.
	OutputDirectory string
	// Resume continues from the checkpoint in OutputDirectory, and produces the same policy as an uninterrupted run.
	Resume bool
	// OnEpisodeEnd, if set, is called after each episode.
	OnEpisodeEnd func(EpisodeStats)
}

// ErrStopTraining is returned by [TrainingConfig.RunEpisode] to end training early without a failure, as on convergence.
var ErrStopTraining = errors.New("stop training")

// Train runs episodes until a limit of config is reached, and returns the policy and the training curves. If ctx is canceled
// between two episodes, it saves a checkpoint and returns the cause.
func Train(ctx context.Context, config TrainingConfig) (*Policy, []EpisodeStats, error) {
	if err := config.validateParameters(); err != nil {
		return nil, nil, err
	}
	if config.OutputDirectory != "" && !config.Resume {
		if err := os.MkdirAll(config.OutputDirectory, 0o777); err != nil {
			return nil, nil, err
		}
	}
	unlock, err := config.lockOutputDirectory()
	if err != nil {
		return nil, nil, err
	}
	defer unlock()

	learner, err := config.createOrRestoreLearner()
	if err != nil {
		return nil, nil, err
	}
	if err := config.initializeOutputDirectory(learner); err != nil {
		return nil, nil, err
	}
	if err := config.runEpisodes(ctx, learner); err != nil {
		return nil, nil, err
	}

	policy := learner.SnapshotPolicy()
	policy.Notes = config.Notes
	policyErr := config.savePolicy(policy)
	checkpointErr := config.saveCheckpoint(learner)
	return policy, learner.Curve, errors.Join(policyErr, checkpointErr)
}

// Validate returns the error with which [Train] would reject the config, and writes no file. An agent can call it before the
// expensive preparation of its episodes.
func (c *TrainingConfig) Validate() error {
	if err := c.validateParameters(); err != nil {
		return err
	}
	unlock, err := c.lockOutputDirectory()
	if err != nil {
		return err
	}
	defer unlock()
	_, err = c.createOrRestoreLearner()
	return err
}

// ComputeProgress returns the fraction of the training that is complete after the episode with the given stats. It is 1 or more
// once a limit is reached.
func (c *TrainingConfig) ComputeProgress(stats EpisodeStats) float64 {
	progress := 0.0
	if c.MaxEpisodes > 0 {
		progress = float64(stats.Episode) / float64(c.MaxEpisodes)
	}
	if c.MaxSteps > 0 {
		progress = max(progress, float64(stats.Steps)/float64(c.MaxSteps))
	}
	return progress
}

// validateParameters checks all of the config except the content of OutputDirectory.
func (c *TrainingConfig) validateParameters() error {
	if c.MaxEpisodes < 0 || c.MaxSteps < 0 || (c.MaxEpisodes == 0 && c.MaxSteps == 0) {
		return fmt.Errorf("training needs a positive number of episodes or steps, but has %d episodes and %d steps",
			c.MaxEpisodes, c.MaxSteps)
	}
	if c.Resume && c.OutputDirectory == "" {
		return errors.New("resuming a training run needs its output directory")
	}
	return validateNetwork(c.Task, c.Settings)
}

// createOrRestoreLearner returns the learner in the checkpoint if Resume is set, or else a new one.
func (c *TrainingConfig) createOrRestoreLearner() (*Learner, error) {
	if c.Resume {
		return c.restoreLearner()
	}
	if err := c.checkOutputDirectoryEmpty(); err != nil {
		return nil, err
	}
	return NewLearner(c.Task, c.Settings)
}

// runEpisodes trains learner until isTrainingComplete, and saves periodic checkpoints.
func (c *TrainingConfig) runEpisodes(ctx context.Context, learner *Learner) error {
	lastCheckpointTime := time.Now()
	for !c.isTrainingComplete(learner) {
		if ctx.Err() != nil {
			checkpointErr := c.saveCheckpoint(learner)
			return errors.Join(context.Cause(ctx), checkpointErr)
		}
		if err := c.runNextEpisode(ctx, learner); err != nil {
			return err
		}

		if time.Since(lastCheckpointTime) >= minCheckpointInterval {
			if err := c.saveCheckpoint(learner); err != nil {
				return err
			}
			lastCheckpointTime = time.Now()
		}
	}
	return nil
}

// isTrainingComplete reports whether learner has reached a limit or was stopped by ErrStopTraining.
func (c *TrainingConfig) isTrainingComplete(learner *Learner) bool {
	return learner.Stopped || c.ComputeProgress(EpisodeStats{Episode: len(learner.Curve), Steps: learner.StepCount()}) >= 1
}

// runNextEpisode runs one episode, and passes its statistics to OnEpisodeEnd and to the curves file.
func (c *TrainingConfig) runNextEpisode(ctx context.Context, learner *Learner) error {
	err := c.RunEpisode(ctx, learner, len(learner.Curve))
	learner.Stopped = errors.Is(err, ErrStopTraining)
	if learner.Stopped {
		err = nil
	}

	err = errors.Join(err, learner.Err())
	if err == nil && learner.Open.Steps == 0 {
		err = errors.New("the learner observed no transitions")
	}
	if err != nil {
		return fmt.Errorf("episode %d: %w", len(learner.Curve)+1, err)
	}

	stats := learner.EndEpisode()
	if c.OnEpisodeEnd != nil {
		c.OnEpisodeEnd(stats)
	}
	return c.appendCurvePoint(stats)
}
