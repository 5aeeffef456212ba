package trustagent

import "github.com/wavetank/wavetank/rl"

// allActions is the action mask that forbids no action.
const allActions rl.ActionMask = 0

// episodeRunner converts samples to transitions for a learner.
// The next state of a transition is the state of the same validator's next sample.
type episodeRunner struct {
	learner *rl.Learner
	// pendingByValidator is indexed by validator index.
	pendingByValidator []pendingTransition
}

// pendingTransition is a validator's latest sample and the action selected for it. Its next state is not known yet.
type pendingTransition struct {
	sample verdictSample
	action int
	// isSet is false until the validator's first sample.
	isSet bool
}

func newEpisodeRunner(learner *rl.Learner, validatorCount int) *episodeRunner {
	return &episodeRunner{learner: learner, pendingByValidator: make([]pendingTransition, validatorCount)}
}

// addSample completes the validator's pending transition with sample, and then selects an epsilon-greedy action for sample.
func (r *episodeRunner) addSample(sample *verdictSample) {
	pending := &r.pendingByValidator[sample.validatorIndex]
	if pending.isSet {
		r.completeTransition(pending, sample.state[:])
	}

	action := r.learner.SelectAction(sample.state[:], allActions)
	*pending = pendingTransition{sample: *sample, action: action, isSet: true}
}

// flushTransitions completes each validator's pending transition at the end of an episode. The episode is truncated,
// not terminated, so the transition's own state substitutes for the next state.
func (r *episodeRunner) flushTransitions() {
	for i := range r.pendingByValidator {
		if pending := &r.pendingByValidator[i]; pending.isSet {
			r.completeTransition(pending, pending.sample.state[:])
		}
	}
}

// computeReward returns 1 if action predicts the sample's outcome correctly, and otherwise -1.
func (s *verdictSample) computeReward(action int) float64 {
	predictsDissent := action == actionPredictDissent
	if predictsDissent == s.isDissent {
		return 1
	}
	return -1
}

// completeTransition passes pending to the learner, with its reward and nextState.
func (r *episodeRunner) completeTransition(pending *pendingTransition, nextState []float32) {
	reward := pending.sample.computeReward(pending.action)
	r.learner.ObserveTransition(rl.Transition{State: pending.sample.state[:], Action: pending.action, Reward: reward, NextState: nextState})
}
