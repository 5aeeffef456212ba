package defense

import (
	"iter"
	"slices"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/rl"
)

// The labels of a state, which are also the two actions of the supervised classifier.
const (
	labelNoAttack = 0
	labelAttack   = 1
)

const (
	// validationLossMetric is the name of the metric that early stopping monitors.
	validationLossMetric = "validation_loss"
	// earlyStoppingValidationCount is the number of consecutive validations without a new minimum loss after which
	// the classifier's training stops, as in the paper.
	earlyStoppingValidationCount = 3
)

// iterateLabeledStates replays the episode under a static defense with config, and yields the state after each round with its label.
// The label is labelAttack from the start of the attack on.
func (e *recordedEpisode) iterateLabeledStates(config *defenseagent.Config) iter.Seq2[[]float32, int] {
	return func(yield func(state []float32, label int) bool) {
		penaltyEngine := defenseagent.NewPenaltyEngine(config)
		for roundIndex, round := range e.rounds {
			penaltyEngine.EvaluateRound(round)
			observation := penaltyEngine.BuildObservation()

			label := labelNoAttack
			if roundIndex >= e.firstAttackRoundIndex {
				label = labelAttack
			}
			if !yield(observation.Features[:], label) {
				return
			}
		}
	}
}

// trainClassifier trains the supervised baseline controller on episode. Each state is one terminal transition, whose
// reward is 1 if the predicted label is correct, and otherwise 0.
func (e *defenseEnvironment) trainClassifier(learner *rl.Learner, episode *recordedEpisode, config *defenseagent.Config) {
	for state, label := range episode.iterateLabeledStates(config) {
		predictedLabel := learner.SelectAction(state, 0)
		if learner.StepCount() >= e.training.StepCount {
			continue
		}

		reward := 0.0
		if predictedLabel == label {
			reward = 1
		}
		learner.ObserveTransition(rl.Transition{State: state, Action: predictedLabel, Reward: reward, IsTerminal: true})
	}
}

// validateClassifier records the classifier's mean squared error and accuracy on the validation episodes in the training curves.
// It returns [rl.ErrStopTraining] if the loss has stopped improving.
func (e *defenseEnvironment) validateClassifier(learner *rl.Learner) error {
	var squaredErrorSum float64
	var correctCount, stateCount int

	for _, episode := range e.validationEpisodes {
		for state, label := range episode.iterateLabeledStates(&episode.config) {
			qValues := learner.ComputeQValues(state)
			predictionError := float64(qValues[labelAttack]) - float64(label)
			squaredErrorSum += float64(predictionError * predictionError)

			if rl.SelectBestAction(qValues, 0) == label {
				correctCount++
			}
			stateCount++
		}
	}

	loss := squaredErrorSum / float64(stateCount)
	learner.RecordMetric(validationLossMetric, loss)
	learner.RecordMetric("validation_accuracy", float64(correctCount)/float64(stateCount))

	if shouldStopEarly(learner.Episodes(), loss) {
		return rl.ErrStopTraining
	}
	return nil
}

// shouldStopEarly reports whether at least earlyStoppingValidationCount validations have followed the one with the minimum loss.
// currentLoss is the validation loss of the current episode, which is not yet in finishedEpisodes.
func shouldStopEarly(finishedEpisodes []rl.EpisodeStats, currentLoss float64) bool {
	var losses []float64
	for _, episodeStats := range finishedEpisodes {
		if loss, ok := episodeStats.Measures[validationLossMetric]; ok {
			losses = append(losses, loss)
		}
	}
	losses = append(losses, currentLoss)

	minLossIndex := slices.Index(losses, slices.Min(losses))
	return minLossIndex < len(losses)-earlyStoppingValidationCount
}
