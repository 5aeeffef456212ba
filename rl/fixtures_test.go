package rl

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
)

// The dimensions of the task that runTestEpisode trains.
const (
	testFeatureCount = 3
	testActionCount  = 4
)

// newTask returns a task with the features f0, f1, ... and the actions a0, a1, ...
func newTask(featureCount, actionCount int) Task {
	task := Task{Name: "toy"}
	for i := range featureCount {
		task.Features = append(task.Features, fmt.Sprint("f", i))
	}
	for i := range actionCount {
		task.Actions = append(task.Actions, fmt.Sprint("a", i))
	}
	return task
}

// newBasicSettings returns the settings of a small double DQN that always selects a random action.
func newBasicSettings() Settings {
	return Settings{
		Seed:         1,
		Hidden:       []int{24},
		Double:       true,
		Loss:         HuberLoss,
		Discount:     0.8,
		LearningRate: 2e-3,
		Batch:        32,
		UpdateEvery:  1,
		TargetEvery:  50,
		Replay:       ReplaySettings{Kind: UniformReplay, Size: 1000, Alpha: 0.6, Beta: 0.4, BetaSteps: 2000},
		Exploration:  ExplorationSchedule{Start: 1, End: 1},
		Scaling:      ScalingSettings{Kind: NoScaling, Window: 100, Every: 40},
	}
}

// newFullSettings returns settings that enable every component that has state or uses random numbers.
func newFullSettings() Settings {
	settings := newBasicSettings()
	settings.Hidden = []int{70, 9}
	settings.Dueling = true
	settings.Dropout = 0.2
	settings.WeightDecay = 1e-3
	settings.ClipNorm = 0.5
	settings.Batch = 10
	settings.Replay.Kind = PrioritizedReplay
	settings.Replay.Size = 90
	settings.Scaling.Kind = MADScaling
	settings.Exploration = ExplorationSchedule{Start: 1, End: 0.1, Steps: 100}
	return settings
}

func mustNewLearner(t testing.TB, task Task, settings Settings) *Learner {
	t.Helper()
	learner, err := NewLearner(task, settings)
	if err != nil {
		t.Fatal(err)
	}
	return learner
}

// newTestLearner returns a learner for runTestEpisode.
func newTestLearner(t testing.TB, settings Settings) *Learner {
	t.Helper()
	return mustNewLearner(t, newTask(testFeatureCount, testActionCount), settings)
}

// newPrefilledLearner returns a learner that has transitionCount random transitions in its replay buffer and has made no update.
func newPrefilledLearner(t testing.TB, task Task, settings Settings, transitionCount int) *Learner {
	t.Helper()
	settings.UpdateEvery = math.MaxInt
	learner := mustNewLearner(t, task, settings)

	random := keyed.New(1, "fill").Stream()
	for range transitionCount {
		learner.ObserveTransition(Transition{
			State:      generateState(random, len(task.Features)),
			Action:     random.IntN(len(task.Actions)),
			Reward:     random.Between(-2, 2),
			NextState:  generateState(random, len(task.Features)),
			NextMask:   ActionMask(random.Uint64()) &^ (1 << 1), // action 1 is always allowed
			IsTerminal: random.IntN(10) == 0,
		})
	}
	return learner
}

// generateState returns a state whose features are uniform between -2 and 2.
func generateState(random *keyed.Stream, featureCount int) []float32 {
	state := make([]float32, featureCount)
	for i := range state {
		state[i] = float32(random.Between(-2, 2))
	}
	return state
}

// runTestEpisode runs 40 steps that depend only on episodeIndex and on the learner's actions.
func runTestEpisode(learner *Learner, episodeIndex int) {
	random := keyed.New(int64(episodeIndex), "wander").Stream()
	state := generateState(random, testFeatureCount)
	for range 40 {
		mask := ActionMask(0).Forbid(random.IntN(testActionCount))
		action := learner.SelectAction(state, mask)
		nextState := generateState(random, testFeatureCount)
		learner.ObserveTransition(Transition{
			State:     state,
			Action:    action,
			Reward:    float64(state[action%testFeatureCount]),
			NextState: nextState,
			NextMask:  ActionMask(0).Forbid(2),
		})
		state = nextState
	}
}

// trainForFiveEpisodes returns the policy of learner after five calls of runTestEpisode.
func trainForFiveEpisodes(learner *Learner) *Policy {
	for episodeIndex := range 5 {
		runTestEpisode(learner, episodeIndex)
	}
	return learner.SnapshotPolicy()
}

// newTrainingConfig returns a config for six test episodes. outputDirectory may be empty.
func newTrainingConfig(outputDirectory string) TrainingConfig {
	return TrainingConfig{
		Task:            newTask(testFeatureCount, testActionCount),
		Settings:        newFullSettings(),
		Notes:           map[string]string{"reward": "plain"},
		MaxEpisodes:     6,
		OutputDirectory: outputDirectory,
		RunEpisode: func(_ context.Context, learner *Learner, episodeIndex int) error {
			runTestEpisode(learner, episodeIndex)
			learner.RecordMetric("score", float64(episodeIndex))
			return nil
		},
	}
}

func mustTrain(t *testing.T, config TrainingConfig) *Policy {
	t.Helper()
	policy, _, err := Train(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func mustEncodePolicy(t testing.TB, policy *Policy) []byte {
	t.Helper()
	data, err := policy.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustNewFixedPointActor(t testing.TB, policy *Policy) *FixedPointActor {
	t.Helper()
	quantized, err := policy.ToFixedPoint()
	if err != nil {
		t.Fatal(err)
	}
	return quantized.NewActor()
}

func mustWriteFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func assertErrorContains(t *testing.T, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		t.Errorf("the error is %v, expected one that contains %q", err, expectedText)
	}
}
