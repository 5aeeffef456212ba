package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/shell"
	"github.com/wavetank/wavetank/rl"
)

// trainingOutputFlags are the flags that all subcommands of wavetank train share.
type trainingOutputFlags struct {
	outputDirectory string
	resume          bool
}

func (f *trainingOutputFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.outputDirectory, "out", "",
		"write the policy, the learning curves, the report and the checkpoint to this `directory`, which must be empty "+
			"(default: a new directory in runs/)")
	cmd.Flags().BoolVar(&f.resume, "resume", false, "continue from the checkpoint in --out")
}

// validateTraining returns an error if trainingConfig is invalid, or if it cannot start or resume in the output directory.
func (f *trainingOutputFlags) validateTraining(trainingConfig rl.TrainingConfig) error {
	if f.resume && f.outputDirectory == "" {
		return errors.New("--resume needs --out, the directory of the training run to continue")
	}

	trainingConfig.OutputDirectory = f.outputDirectory
	trainingConfig.Resume = f.resume
	return trainingConfig.Validate()
}

// trainingOutput is the output of a completed training run.
type trainingOutput struct {
	policy     *rl.Policy
	policyPath string
	// episodes has at least one element.
	episodes []rl.EpisodeStats
}

// runTraining trains an agent with a progress bar, and then writes its report to the output directory.
func (a *app) runTraining(ctx context.Context, flags trainingOutputFlags, trainingConfig rl.TrainingConfig) (*trainingOutput, error) {
	// Validate before creating a directory, so that bad input leaves no empty one behind. With --out, rl.Train validates.
	if flags.outputDirectory == "" {
		if err := flags.validateTraining(trainingConfig); err != nil {
			return nil, err
		}
	}
	outputDirectory, err := chooseOutputDirectory(flags.outputDirectory, "train-"+trainingConfig.Task.Name)
	if err != nil {
		return nil, err
	}

	bar := a.startProgressBar("training")
	defer bar.close()
	logger := zerolog.Ctx(ctx)

	trainingConfig.OutputDirectory = outputDirectory
	trainingConfig.Resume = flags.resume
	trainingConfig.OnEpisodeEnd = func(episode rl.EpisodeStats) {
		logger.Info().Int("episode", episode.Episode).Int("steps", episode.Steps).Float64("reward", episode.Reward).Msg("progress")
		bar.update(trainingConfig.ComputeProgress(episode), func() string {
			return fmt.Sprintf("episode %d, reward %.5g, epsilon %.2f", episode.Episode, episode.Reward, episode.Epsilon)
		})
	}

	policy, episodes, err := rl.Train(ctx, trainingConfig)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("%w; to continue from the last checkpoint, add --out %s --resume", err, shell.QuotePath(outputDirectory))
	}
	if err != nil {
		return nil, err
	}

	if err := writeTrainingReport(outputDirectory); err != nil {
		a.warnReportFailed(outputDirectory, err)
	}
	return &trainingOutput{policy: policy, policyPath: filepath.Join(outputDirectory, rl.PolicyFile), episodes: episodes}, nil
}

// trainingResult contains the fields that the JSON results of all subcommands of wavetank train share.
type trainingResult struct {
	PolicyPath  string            `json:"policy"`
	Totals      rl.TrainingTotals `json:"trained"`
	LastEpisode rl.EpisodeStats   `json:"last_episode"`
}

func newTrainingResult(output *trainingOutput) trainingResult {
	return trainingResult{
		PolicyPath:  output.policyPath,
		Totals:      output.policy.Trained,
		LastEpisode: output.episodes[len(output.episodes)-1],
	}
}

func (r trainingResult) writeHeadline(w io.Writer) {
	fmt.Fprintf(w, "trained for %s: %s\n", formatTrainingTotals(r.Totals), r.PolicyPath)
}

func formatTrainingTotals(totals rl.TrainingTotals) string {
	return fmt.Sprintf("%d episodes, %d steps and %d updates", totals.Episodes, totals.Steps, totals.Updates)
}
