package rl

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Limits on the size of a learner. They bound the memory that a corrupt policy file can cause to be allocated.
const (
	maxHiddenLayers = 16
	maxLayerWidth   = 2048      // applies to the input and to each hidden layer
	maxWeights      = 1_000_000 // includes the biases, and ensures that every trained policy fits in maxPolicyBytes
	maxActions      = 64        // the number of bits in an ActionMask
	maxBatchSize    = 4096
	maxBufferLength = 10_000_000 // transitions in the replay buffer, or states in the scaler's window
)

// validateNetwork returns an error if task or settings is invalid, or if their network has more than maxWeights weights.
func validateNetwork(task Task, settings Settings) error {
	taskErr := task.checkDimensions()
	settingsErr := settings.Validate()
	if err := errors.Join(taskErr, settingsErr); err != nil {
		return err
	}

	weightCount := 0
	for _, layer := range newNetwork(task, settings).layers {
		weightCount += (layer.inputCount + 1) * layer.outputCount
	}
	if weightCount > maxWeights {
		return fmt.Errorf("hidden is %v, which gives %d weights, and the limit is %d", settings.Hidden, weightCount, maxWeights)
	}
	return nil
}

// Validate returns an error that lists every setting that is out of range, by its key in the policy file.
func (s Settings) Validate() error {
	var v settingsValidator

	isHiddenValid := len(s.Hidden) >= 1 && len(s.Hidden) <= maxHiddenLayers &&
		slices.Min(s.Hidden) >= 1 && slices.Max(s.Hidden) <= maxLayerWidth
	v.requireCondition("hidden", s.Hidden, isHiddenValid, fmt.Sprintf("1 to %d widths, each from 1 to %d", maxHiddenLayers, maxLayerWidth))
	v.requireCondition("loss", s.Loss, s.Loss == HuberLoss || s.Loss == SquaredLoss, "huber or squared")
	v.requireCondition("discount", s.Discount, s.Discount >= 0 && s.Discount < 1, "at least 0 and below 1")
	v.requireCondition("learning_rate", s.LearningRate, s.LearningRate > 0 && s.LearningRate <= 1, "above 0 and at most 1")
	v.requireCondition("clip_norm", s.ClipNorm, s.ClipNorm >= 0, "0 or more")
	v.requireInRange("dropout", s.Dropout, 0, 0.9)
	v.requireInRange("weight_decay", s.WeightDecay, 0, 1)
	v.requireInRange("batch", float64(s.Batch), 1, maxBatchSize)
	v.requirePositive("update_every", s.UpdateEvery)
	v.requirePositive("target_every", s.TargetEvery)

	v.checkReplay(s.Replay, s.Batch)
	v.checkExploration(s.Exploration)
	v.checkScaling(s.Scaling)
	return errors.Join(v.errs...)
}

// settingsValidator collects one error for each invalid setting.
type settingsValidator struct {
	errs []error
}

func (v *settingsValidator) checkReplay(replay ReplaySettings, batchSize int) {
	isKnownKind := slices.Contains([]ReplayKind{UniformReplay, PrioritizedReplay, NoReplay}, replay.Kind)
	v.requireCondition("replay.kind", replay.Kind, isKnownKind, "uniform, prioritised or none")
	if replay.Kind != NoReplay {
		v.requireInRange("replay.size", float64(replay.Size), float64(batchSize), maxBufferLength)
	}
	if replay.Kind == PrioritizedReplay {
		v.requireInRange("replay.alpha", replay.Alpha, 0, 1)
		v.requireInRange("replay.beta", replay.Beta, 0, 1)
		v.requirePositive("replay.beta_steps", replay.BetaSteps)
	}
}

func (v *settingsValidator) checkExploration(schedule ExplorationSchedule) {
	v.requireInRange("exploration.start", schedule.Start, 0, 1)
	v.requireInRange("exploration.end", schedule.End, 0, schedule.Start)

	usesDecay := schedule.Steps <= 0 && schedule.Start != schedule.End
	if usesDecay {
		isDecayValid := schedule.Decay > 0 && schedule.Decay <= 1
		v.requireCondition("exploration.decay", schedule.Decay, isDecayValid, "above 0 and at most 1, unless exploration.steps is set")
	}
}

func (v *settingsValidator) checkScaling(scaling ScalingSettings) {
	isKnownKind := slices.Contains([]ScalingKind{NoScaling, MADScaling, StandardScaling}, scaling.Kind)
	v.requireCondition("scaling.kind", scaling.Kind, isKnownKind, "none, mad or standard")
	if scaling.Kind != NoScaling {
		v.requireInRange("scaling.window", float64(scaling.Window), 2, maxBufferLength)
		v.requirePositive("scaling.every", scaling.Every)
	}
}

// requireInRange records an error unless minValue <= value <= maxValue.
func (v *settingsValidator) requireInRange(key string, value, minValue, maxValue float64) {
	v.requireCondition(key, value, value >= minValue && value <= maxValue, fmt.Sprintf("from %.10g to %.10g", minValue, maxValue))
}

func (v *settingsValidator) requirePositive(key string, value int) {
	v.requireCondition(key, value, value >= 1, "1 or more")
}

// requireCondition records the error "key is value, but must be requirement" unless isValid. The value may come from an
// untrusted file, so the message escapes its control characters and truncates it.
func (v *settingsValidator) requireCondition(key string, value any, isValid bool, requirement string) {
	if isValid {
		return
	}
	escapedValue := strings.Trim(strconv.Quote(fmt.Sprint(value)), `"`)
	v.errs = append(v.errs, fmt.Errorf("%s is %.100s, but must be %s", key, escapedValue, requirement))
}
