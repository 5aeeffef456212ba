package defense

import (
	"context"
	"slices"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/controller"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl"
)

// validationIntervalEpisodes is the number of episodes between two validations.
const validationIntervalEpisodes = 50

// The range of the reward under clippedRewardVariant.
const (
	minClippedReward = -10
	maxClippedReward = 0
)

// defenseEnvironment is the learner's environment. An episode replays one recorded run, and a step is one round.
type defenseEnvironment struct {
	training           Training
	trainingEpisodes   []*recordedEpisode
	validationEpisodes []*recordedEpisode
}

// runEpisode implements [rl.TrainingConfig.RunEpisode].
func (e *defenseEnvironment) runEpisode(_ context.Context, learner *rl.Learner, episodeIndex int) error {
	episode := e.trainingEpisodes[episodeIndex%len(e.trainingEpisodes)]
	isValidationDue := (episodeIndex+1)%validationIntervalEpisodes == 0

	// A scenario may set any initial parameters within the bounds, so half of the episodes start from random ones.
	config := episode.config
	random := keyed.New(e.training.Seed, "defense episode").With(int64(episodeIndex)).Stream()
	if random.IntN(2) == 0 {
		randomizeInitialParams(&config, random)
	}

	if e.training.Controller == defenseagent.ControllerSupervised {
		e.trainClassifier(learner, episode, &config)
		if isValidationDue {
			return e.validateClassifier(learner)
		}
		return nil
	}

	e.trainAgent(learner, episode, &config)
	if isValidationDue {
		return e.validateAgent(learner)
	}
	return nil
}

// randomizeInitialParams samples theta within its bounds, alpha from 1% to 10%, and the cooldown from 1 to 3 rounds.
func randomizeInitialParams(config *defenseagent.Config, random *keyed.Stream) {
	theta := random.Between(defenseagent.MinTheta, defenseagent.MaxTheta)
	alphaPercent := 1 + random.IntN(10)
	cooldownRounds := 1 + random.IntN(3)

	params := InitialParams{Theta: theta, Alpha: float64(alphaPercent) / 100, CooldownRounds: cooldownRounds}
	params.applyTo(config)
}

// trainAgent replays episode with the learner as the controller, until the episode ends or the learner reaches the step limit.
func (e *defenseEnvironment) trainAgent(learner *rl.Learner, episode *recordedEpisode, config *defenseagent.Config) {
	penaltyEngine := defenseagent.NewPenaltyEngine(config)
	var previousObservation *defenseagent.Observation
	var action int

	for _, round := range episode.rounds {
		penaltyEngine.EvaluateRound(round)
		observation := penaltyEngine.BuildObservation()

		if previousObservation != nil {
			// The end of a run is a time limit, so no transition is terminal.
			learner.ObserveTransition(rl.Transition{
				State:     previousObservation.Features[:],
				Action:    action,
				Reward:    e.computeReward(episode, penaltyEngine, observation.Costs),
				NextState: observation.Features[:],
				NextMask:  observation.Mask,
			})
		}
		if learner.StepCount() == e.training.StepCount {
			return
		}

		action = learner.SelectAction(observation.Features[:], observation.Mask)
		controlAction := observation.ApplyAction(defenseagent.Action(action))
		penaltyEngine.SetParams(controlAction.Params)
		previousObservation = observation
	}
}

// computeReward returns the reward for the round that penaltyEngine evaluated last. The default reward omits the
// variance of the block intervals: no action can change a recorded chain, so that term would be noise.
func (e *defenseEnvironment) computeReward(
	episode *recordedEpisode, penaltyEngine *defenseagent.PenaltyEngine, costs defenseagent.Costs,
) float64 {
	var reward float64
	if e.training.PaperReward {
		reward = costs.WithPaperTerms().ComputeReward(defenseagent.PaperWeights)
	} else {
		weights := e.training.Weights
		changeCost := float64(weights.Change * costs.Change)
		reward = episode.retrospectiveReward.ComputeRoundReward(penaltyEngine, weights.FPR) - changeCost
	}

	if slices.Contains(e.training.Variants, clippedRewardVariant) {
		return min(max(reward, minClippedReward), maxClippedReward)
	}
	return reward
}

// validateAgent replays the validation episodes with the greedy policy, and records its mean reward per round, F1 and FPR
// in the training curves. These metrics affect neither the training nor which policy is saved.
func (e *defenseEnvironment) validateAgent(learner *rl.Learner) error {
	policy := learner.SnapshotPolicy()
	var totalReward float64
	var roundCount int
	var blockCounts confusionMatrix

	for _, episode := range e.validationEpisodes {
		config := episode.config
		config.SelectController(defenseagent.ControllerDQN)
		config.Policy = policy
		penaltyEngine := defenseagent.NewPenaltyEngine(&config)
		greedyController := controller.New(&config)

		for _, round := range episode.rounds {
			result, err := penaltyEngine.RunRound(round, greedyController)
			if err != nil {
				return err
			}
			totalReward += e.computeReward(episode, penaltyEngine, result.Observation.Costs)
			roundCount++
		}

		for i, isAttack := range episode.isAttackBlock {
			height := i + 1
			blockCounts.addBlock(isAttack, penaltyEngine.IsForfeited(height))
		}
	}

	learner.RecordMetric("validation_reward", totalReward/float64(roundCount))
	learner.RecordMetric("validation_f1", blockCounts.computeF1())
	learner.RecordMetric("validation_fpr", blockCounts.computeFPR())
	return nil
}

// confusionMatrix counts blocks. A block is predicted positive if it was forfeited, and is actually positive if it is an attack block.
type confusionMatrix struct {
	truePositives, falsePositives, trueNegatives, falseNegatives int
}

func (m *confusionMatrix) addBlock(isAttack, isForfeited bool) {
	switch {
	case isAttack && isForfeited:
		m.truePositives++
	case isAttack:
		m.falseNegatives++
	case isForfeited:
		m.falsePositives++
	default:
		m.trueNegatives++
	}
}

// computeF1 returns the F1 score, or 0 if no block is predicted or actually positive.
func (m *confusionMatrix) computeF1() float64 {
	denominator := 2*m.truePositives + m.falseNegatives + m.falsePositives
	return float64(2*m.truePositives) / float64(max(denominator, 1))
}

// computeFPR returns the false positive rate, or 0 if there is no honest block.
func (m *confusionMatrix) computeFPR() float64 {
	honestBlockCount := m.trueNegatives + m.falsePositives
	return float64(m.falsePositives) / float64(max(honestBlockCount, 1))
}
