package defense

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/rl"
)

// clippedRewardVariant is the only variant that changes the environment instead of the learner's settings.
const clippedRewardVariant = "clipped-reward"

// variantsByName maps each row of the paper's Table 6 to the function that applies it to the learner's settings.
var variantsByName = map[string]func(*rl.Settings){
	"plain": func(settings *rl.Settings) {
		settings.Double = false
		settings.Dueling = false
		settings.Replay.Kind = rl.UniformReplay
	},
	"double": func(settings *rl.Settings) {
		settings.Double = true
		settings.Dueling = false
		settings.Replay.Kind = rl.UniformReplay
	},
	"dueling": func(settings *rl.Settings) {
		settings.Double = true
		settings.Dueling = true
		settings.Replay.Kind = rl.UniformReplay
	},
	"prioritised": func(settings *rl.Settings) {
		settings.Double = true
		settings.Dueling = true
		settings.Replay.Kind = rl.PrioritizedReplay
	},
	"no-replay":          func(settings *rl.Settings) { settings.Replay.Kind = rl.NoReplay },
	"mean-std":           func(settings *rl.Settings) { settings.Scaling.Kind = rl.StandardScaling },
	clippedRewardVariant: func(*rl.Settings) {},
}

// ListVariants returns the sorted names that [Training.Variants] accepts.
func ListVariants() []string {
	return slices.Sorted(maps.Keys(variantsByName))
}

// buildLearnerSettings returns the settings for t.Controller, with t.Variants applied.
func (t Training) buildLearnerSettings() (rl.Settings, error) {
	settings := newAgentSettings(t.Seed, t.StepCount)
	if t.Controller == defenseagent.ControllerSupervised {
		applyClassifierSettings(&settings)
	}

	for _, name := range t.Variants {
		applyVariant, ok := variantsByName[name]
		if !ok {
			return rl.Settings{}, fmt.Errorf("unknown variant %q; choose from %s", name, strings.Join(ListVariants(), ", "))
		}
		applyVariant(&settings)
	}
	return settings, nil
}

// newAgentSettings returns the settings of the paper's Algorithm 1 and Table 8, with schedules that scale with stepCount.
//
// It omits the paper's dropout, whose noise is far larger than the differences between the actions' Q-values.
// An agent that is trained with dropout never changes a parameter.
func newAgentSettings(seed int64, stepCount int) rl.Settings {
	halfStepCount := max(stepCount/2, 1)
	return rl.Settings{
		Seed:         seed,
		Hidden:       []int{128, 128, 64},
		Dueling:      true,
		Double:       true,
		Loss:         rl.SquaredLoss,
		Discount:     0.99,
		LearningRate: 1e-4,
		ClipNorm:     10,
		WeightDecay:  1e-5,
		Batch:        64,
		UpdateEvery:  1,
		TargetEvery:  1000,
		Replay:       rl.ReplaySettings{Kind: rl.PrioritizedReplay, Size: 50_000, Alpha: 0.6, Beta: 0.4, BetaSteps: 2 * halfStepCount},
		Exploration:  rl.ExplorationSchedule{Start: 1, End: 0.1, Steps: halfStepCount},
		Scaling:      rl.ScalingSettings{Kind: rl.MADScaling, Window: 10_000, Every: 1000, Until: halfStepCount},
	}
}

// applyClassifierSettings turns the agent's settings into those of the supervised classifier, which keeps the paper's dropout.
// An action is then a predicted label. With a discount of 0 and uniformly random actions, each Q-value is a regression
// on whether that label is correct.
func applyClassifierSettings(settings *rl.Settings) {
	const maxScalingStepCount = 20_000

	settings.Dropout = 0.2
	settings.Dueling = false
	settings.Double = false
	settings.Discount = 0
	settings.Replay.Kind = rl.UniformReplay
	settings.Exploration = rl.ExplorationSchedule{Start: 1, End: 1}
	settings.Scaling.Until = min(settings.Scaling.Until, maxScalingStepCount)
}
