package trustagent

import (
	"context"

	"github.com/wavetank/wavetank/rl"
)

// qNetwork is an [rl.Learner], or the [rl.Actor] of a frozen policy.
type qNetwork interface {
	ComputeQValues(state []float32) []float32
}

// predictDissent reports whether the greedy action of network for sample is to predict a dissent.
func predictDissent(network qNetwork, sample *verdictSample) bool {
	qValues := network.ComputeQValues(sample.state[:])
	return rl.SelectBestAction(qValues, allActions) == actionPredictDissent
}

// penaltyModel is the part of a model that counts the dissents that an agent predicts, which determine the penalty of the formula.
type penaltyModel struct {
	formulaModel
	evidenceByValidator []validatorEvidence
	decayFactor         float64

	extractor *featureExtractor
	// samples is a buffer with the samples of the current round.
	samples []verdictSample
}

func newPenaltyModel(setup Setup) penaltyModel {
	return penaltyModel{
		weights:             setup.config.Weights,
		evidenceByValidator: setup.evidenceByValidator,
		decayFactor:         setup.DecayFactor,
		extractor:           newFeatureExtractor(setup.ValidatorCount),
	}
}

// dissentPredictor is the ddqn model, whose agent is the Double DQN.
type dissentPredictor struct {
	penaltyModel
	network qNetwork
	// runner trains network. It is nil if the policy is frozen.
	runner *episodeRunner
	// warmUpStepCount is the number of transitions that the learner must observe before its predictions count.
	warmUpStepCount int
}

// newDissentPredictor returns a predictor that starts from setup.policy, or from random weights if that is nil.
func newDissentPredictor(setup Setup) (*dissentPredictor, error) {
	learning := setup.config.Learning
	policy := setup.policy
	predictor := &dissentPredictor{penaltyModel: newPenaltyModel(setup)}
	if policy != nil && learning.Frozen {
		predictor.network = policy.NewActor()
		return predictor, nil
	}

	settings := learning.BuildSettings(setup.seed)
	var learner *rl.Learner
	var err error
	if policy == nil {
		predictor.warmUpStepCount = computeWarmUpStepCount(learning)
		learner, err = rl.NewLearner(Task, settings)
	} else {
		settings.Hidden = policy.Settings.Hidden
		settings.Dueling = policy.Settings.Dueling
		learner, err = policy.NewLearner(settings)
	}
	if err != nil {
		return nil, err
	}

	predictor.network = learner
	predictor.runner = newEpisodeRunner(learner, setup.ValidatorCount)
	return predictor, nil
}

// computeWarmUpStepCount returns the number of steps for which the predictions of a network with random initial weights are ignored.
func computeWarmUpStepCount(learning LearningConfig) int {
	const (
		warmUpBatchCount = 8
		// maxUpdateInterval prevents an overflow of the product, since UpdateInterval has no upper limit.
		maxUpdateInterval = 1 << 20
	)
	return warmUpBatchCount * learning.BatchSize * min(learning.UpdateInterval, maxUpdateInterval)
}

// ObserveRound adds the predicted and the unpredicted dissents of round to the evidence, and only then trains on round.
// Canceling ctx ends the training.
func (p *dissentPredictor) ObserveRound(ctx context.Context, round *Round) error {
	p.samples = p.extractor.appendSamples(p.samples[:0], round)

	isWarmingUp := p.runner != nil && p.runner.learner.StepCount() < p.warmUpStepCount
	if !isWarmingUp {
		// The action is the greedy one, so that exploration affects only the replay buffer and never a penalty.
		p.countPredictedDissents(round, func(sampleIndex int) bool { return predictDissent(p.network, &p.samples[sampleIndex]) })
	}
	p.extractor.addRound(round, p.decayFactor)
	if p.runner == nil {
		return nil
	}

	for i := 0; i < len(p.samples) && ctx.Err() == nil; i++ {
		p.runner.addSample(&p.samples[i])
	}
	return p.runner.learner.Err()
}

// countPredictedDissents records, for each dissent in p.samples, whether isPredicted is true for its index.
func (p *penaltyModel) countPredictedDissents(round *Round, isPredicted func(sampleIndex int) bool) {
	// A verdict that opposes the other validators' majority may only cause a tie, which is inconclusive.
	// So a dissent counts only against the majority of all verdicts.
	majority := round.computeMajorityReference()
	for i := range p.samples {
		sample := &p.samples[i]
		if !round.isDissent(sample.validatorIndex, majority) {
			continue
		}

		evidence := &p.evidenceByValidator[sample.validatorIndex]
		if isPredicted(i) {
			evidence.predictedDissentCount++
		} else {
			evidence.unpredictedDissentCount++
		}
	}
}
