package defense

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/rl"
)

const (
	// runsPerValidationRun sets the validation split: one in this many recorded runs is not trained on.
	runsPerValidationRun = 5
	// minRunCount is the smallest Training.RunCount that leaves one run for validation.
	minRunCount = runsPerValidationRun
	// maxRunCount bounds the memory of a training. Each recorded run takes about 1 MB.
	maxRunCount     = 5000
	maxStepCount    = 100_000_000
	maxRewardWeight = 1000
)

// Training configures the training of the agent or of the supervised baseline controller.
type Training struct {
	// Controller is dqn or supervised.
	Controller string
	// Seed determines the recorded runs, the initial weights, the exploration and the batches.
	Seed int64
	// StepCount is the number of steps to train for. A step is one round of the defense.
	StepCount int
	// RunCount is the number of runs to record. The first fifth are for validation, and the episodes cycle through the rest.
	RunCount int
	// Variants names rows of the paper's Table 6, which are applied in order. See [ListVariants].
	Variants []string
	// PaperReward selects the paper's Eq. 8 as printed for the reward. Weights is then ignored.
	PaperReward bool
	// Weights contains the weights of false positives and of parameter changes in the default reward.
	Weights defenseagent.RewardWeights
	// Overrides apply to the scenario of each run.
	Overrides []string
	// Pool records the runs in parallel.
	Pool parallel.Pool
}

// DefaultTraining returns the training that produces the shipped policy.
func DefaultTraining() Training {
	return Training{
		Controller: defenseagent.ControllerDQN,
		Seed:       1,
		StepCount:  200_000,
		RunCount:   200,
		Weights:    defenseagent.DefaultWeights,
	}
}

// BuildConfig validates t and returns its configuration without RunEpisode. It records no run, so a caller can
// check the configuration before the slow call to [Training.Prepare].
func (t Training) BuildConfig() (rl.TrainingConfig, error) {
	validationErr := t.validateOptions()
	settings, settingsErr := t.buildLearnerSettings()
	if err := errors.Join(validationErr, settingsErr); err != nil {
		return rl.TrainingConfig{}, err
	}

	return rl.TrainingConfig{
		Task:     *defenseagent.FindPolicyTask(t.Controller),
		Settings: settings,
		MaxSteps: t.StepCount,
		Notes:    t.buildPolicyNotes(),
	}, nil
}

// Prepare records the runs, and returns a configuration for [rl.Train] whose episodes replay them.
func (t Training) Prepare(ctx context.Context) (rl.TrainingConfig, error) {
	trainingConfig, err := t.BuildConfig()
	if err != nil {
		return rl.TrainingConfig{}, err
	}

	episodes, err := parallel.Collect(ctx, t.Pool, t.RunCount, t.recordEpisode)
	if err != nil {
		return rl.TrainingConfig{}, err
	}

	validationCount := t.RunCount / runsPerValidationRun
	environment := &defenseEnvironment{
		training:           t,
		validationEpisodes: episodes[:validationCount],
		trainingEpisodes:   episodes[validationCount:],
	}
	trainingConfig.RunEpisode = environment.runEpisode
	return trainingConfig, nil
}

func (t Training) validateOptions() error {
	isSupervised := t.Controller == defenseagent.ControllerSupervised
	hasAgentOptions := t.PaperReward || t.Weights != defenseagent.DefaultWeights || t.Variants != nil

	switch {
	case t.Controller != defenseagent.ControllerDQN && !isSupervised:
		return fmt.Errorf("the controller %q is not trained; choose dqn or supervised", t.Controller)
	case t.StepCount < 1 || t.StepCount > maxStepCount:
		return fmt.Errorf("--steps must be from 1 to %d, not %d", maxStepCount, t.StepCount)
	case t.RunCount < minRunCount || t.RunCount > maxRunCount:
		return fmt.Errorf("--runs must be from %d to %d, not %d", minRunCount, maxRunCount, t.RunCount)
	case !isValidRewardWeight(t.Weights.FPR):
		return fmt.Errorf("--fpr-weight must be from 0 to %d, not %g", maxRewardWeight, t.Weights.FPR)
	case !isValidRewardWeight(t.Weights.Change):
		return fmt.Errorf("--change-weight must be from 0 to %d, not %g", maxRewardWeight, t.Weights.Change)
	case isSupervised && hasAgentOptions:
		return errors.New("--paper-reward, --fpr-weight, --change-weight and --variant apply only to dqn; supervised learns from labels")
	}
	return nil
}

// isValidRewardWeight reports whether weight is from 0 to maxRewardWeight. It returns false for NaN.
func isValidRewardWeight(weight float64) bool {
	return weight >= 0 && weight <= maxRewardWeight
}

// buildPolicyNotes returns the notes of the policy file. Their keys and values must not be reworded: they are stored,
// and a training resumes only from a checkpoint with equal notes.
func (t Training) buildPolicyNotes() map[string]string {
	var rewardNote string
	switch {
	case t.Controller == defenseagent.ControllerSupervised:
		rewardNote = "labels"
	case t.PaperReward:
		rewardNote = "the paper's"
	default:
		rewardNote = fmt.Sprintf("hindsight, with false positives weighted %g and changes %g", t.Weights.FPR, t.Weights.Change)
	}

	return map[string]string{
		"reward":   rewardNote,
		"runs":     strconv.Itoa(t.RunCount),
		"variants": strings.Join(t.Variants, " "),
		"scenario": strings.Join(t.Overrides, " "),
	}
}
