package papers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/experiment/trust"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/rl"
)

const (
	// paperEpisodeCount and paperStepsPerEpisode give the length of the trust paper's training.
	paperEpisodeCount    = 50
	paperStepsPerEpisode = 12_000
	// seedsPerTraining limits the trainings to a fifth of the seeds, because one takes as long as twenty runs.
	seedsPerTraining = 5
)

// finalEpisodeMetrics contains the metrics of the last episode of one training of the trust agent.
type finalEpisodeMetrics struct {
	// scaledReward is the episode's total reward, scaled to paperStepsPerEpisode steps.
	scaledReward float64
	// meanLoss and meanQValue are nil if the episode had no update.
	meanLoss, meanQValue *float64
}

// runTrustTrainings trains the trust agent on trustCase, once on each of several seeds from r.FirstSeed.
func (r Reproduction) runTrustTrainings(ctx context.Context, trustCase trust.Case) ([]finalEpisodeMetrics, error) {
	trainingCount := max(r.SeedCount/seedsPerTraining, minSeedCount)
	return parallel.Collect(ctx, r.Pool, trainingCount, func(ctx context.Context, jobIndex int) (finalEpisodeMetrics, error) {
		return trainTrustAgent(ctx, trustCase, r.FirstSeed+int64(jobIndex))
	})
}

// trainTrustAgent runs trustCase on seed, and trains the agent on that run for paperEpisodeCount episodes, in a temporary directory.
func trainTrustAgent(ctx context.Context, trustCase trust.Case, seed int64) (finalEpisodeMetrics, error) {
	temporaryDirectory, err := os.MkdirTemp("", "wavetank-")
	if err != nil {
		return finalEpisodeMetrics{}, err
	}
	defer os.RemoveAll(temporaryDirectory)

	dataset, err := recordDataset(ctx, trustCase, seed, filepath.Join(temporaryDirectory, "run"))
	if err != nil {
		return finalEpisodeMetrics{}, err
	}
	trainingConfig, err := dataset.BuildTrainingConfig(paperEpisodeCount, seed)
	if err != nil {
		return finalEpisodeMetrics{}, err
	}
	trainingConfig.OutputDirectory = filepath.Join(temporaryDirectory, "training")

	_, curves, err := rl.Train(ctx, trainingConfig)
	if err != nil {
		return finalEpisodeMetrics{}, fmt.Errorf("training on seed %d: %w", seed, err)
	}

	finalEpisode := curves[len(curves)-1]
	stepCount := finalEpisode.Steps - curves[len(curves)-2].Steps // Steps is cumulative
	return finalEpisodeMetrics{
		scaledReward: finalEpisode.Reward * paperStepsPerEpisode / float64(stepCount),
		meanLoss:     finalEpisode.Loss,
		meanQValue:   finalEpisode.MeanQ,
	}, nil
}

// recordDataset runs trustCase on seed, stores the run in runDirectory, and returns it as a dataset.
func recordDataset(ctx context.Context, trustCase trust.Case, seed int64, runDirectory string) (*trust.Dataset, error) {
	runScenario, err := trustCase.ResolveScenario(seed, nil)
	if err != nil {
		return nil, err
	}

	runOptions := orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: runDirectory}
	if _, err := orchestrator.Run(ctx, runScenario, runOptions); err != nil {
		return nil, err
	}
	return trust.OpenDataset([]string{runDirectory}, nil)
}
