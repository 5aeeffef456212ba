package rl

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/keyed"
)

// Learner trains a deep Q-network. It is not safe for concurrent use.
type Learner struct {
	learnerState
	// err is the error that stopped learning, or nil.
	err error

	network       *network
	actionPass    *forwardPass  // evaluates one state, to select an action
	nextStatePass *forwardPass  // evaluates the next states of a batch
	trainingPass  *trainingPass // evaluates the states of a batch, and computes the gradient
	dropout       *dropoutSampler
	batch         updateBatch
}

// learnerState contains everything that determines the future behavior of a learner. The other fields of [Learner] are derived
// from it or are scratch buffers. A checkpoint stores it with encoding/gob, so its field names are part of the file format.
type learnerState struct {
	Task     Task
	Settings Settings
	// Earlier contains the totals of the policy that the learner started from, and is zero after a random initialization.
	Earlier TrainingTotals
	// Updates counts the updates of this learner.
	Updates int

	// Online and Target are the flat weight vectors of the two networks.
	Online, Target []float32
	Adam           adamOptimizer
	Memory         replayBuffer
	// Scaler is nil while states enter the network unscaled.
	Scaler *Scaler
	// Window is a ring buffer of the concatenated states that Scaler is fitted to.
	Window []float32

	// Exploring, Sampling and Dropping are the random streams for exploration, batch sampling and dropout.
	Exploring, Sampling, Dropping keyed.Stream

	// Open accumulates the episode in progress, and Curve contains the completed episodes.
	Open  episodeAccumulator
	Curve []EpisodeStats
	// Stopped is true once an episode has returned ErrStopTraining.
	Stopped bool
}

// NewLearner returns a learner with random weights, or an error if task or settings is invalid.
func NewLearner(task Task, settings Settings) (*Learner, error) {
	if err := validateNetwork(task, settings); err != nil {
		return nil, err
	}

	net := newNetwork(task, settings)
	key := keyed.New(settings.Seed, "learner")
	weights := net.generateRandomWeights(key.For("weights").Stream())
	return newLearnerFromState(learnerState{
		Task:      task,
		Settings:  settings,
		Online:    weights,
		Target:    slices.Clone(weights),
		Adam:      newAdamOptimizer(net.paddedWeightCount),
		Memory:    newReplayBuffer(len(task.Features), &settings),
		Exploring: *key.For("explore").Stream(),
		Sampling:  *key.For("sample").Stream(),
		Dropping:  *key.For("drop").Stream(),
	}), nil
}

// newLearnerFromState allocates the buffers of a learner for a new or a restored state.
func newLearnerFromState(state learnerState) *Learner {
	net := newNetwork(state.Task, state.Settings)
	batchSize := state.Settings.Batch
	learner := &Learner{
		learnerState:  state,
		network:       net,
		actionPass:    newForwardPass(net, 1),
		nextStatePass: newForwardPass(net, batchSize),
		trainingPass:  newTrainingPass(net, batchSize),
		batch:         newUpdateBatch(batchSize),
	}
	learner.dropout = newDropoutSampler(state.Settings.Dropout, &learner.Dropping)
	return learner
}

// StepCount returns the number of transitions that the learner has observed.
func (l *Learner) StepCount() int { return l.Memory.Added }

// Epsilon returns the current probability that [Learner.SelectAction] returns a random action.
func (l *Learner) Epsilon() float64 {
	return l.Settings.Exploration.computeEpsilon(l.StepCount(), len(l.Curve))
}

// Err returns the error that stopped learning, which is an invalid transition or divergence, or nil.
func (l *Learner) Err() error { return l.err }

// ComputeQValues returns the online network's Q-value of each action in an unscaled state. The next call of ComputeQValues or
// SelectAction overwrites the result.
func (l *Learner) ComputeQValues(state []float32) []float32 {
	return l.actionPass.computeQValues(l.Online, l.Scaler, state)
}

// SelectAction returns an action that mask allows: a random one with probability [Learner.Epsilon], and otherwise the one with
// the highest Q-value.
func (l *Learner) SelectAction(state []float32, mask ActionMask) int {
	shouldExplore := l.Exploring.Float() < l.Epsilon()
	if shouldExplore {
		return mask.sampleAllowedAction(l.network.actionCount, &l.Exploring)
	}
	return SelectBestAction(l.ComputeQValues(state), mask)
}

// ObserveTransition stores transition, and updates the online and target networks at the intervals in [Settings]. An invalid
// transition or a diverged update sets [Learner.Err], and all later calls do nothing.
func (l *Learner) ObserveTransition(transition Transition) {
	if l.err != nil {
		return
	}
	if err := l.validateTransition(transition); err != nil {
		l.err = fmt.Errorf("step %d: %w", l.StepCount()+1, err)
		return
	}

	l.updateScaler(transition.State)
	l.Memory.addTransition(transition)
	l.Open.addStep(transition.Reward)

	stepCount := l.StepCount()
	if stepCount >= l.Settings.Batch && stepCount%l.Settings.UpdateEvery == 0 {
		l.updateOnlineNetwork()
	}
	if stepCount%l.Settings.TargetEvery == 0 {
		copy(l.Target, l.Online)
	}
}

func (l *Learner) validateTransition(transition Transition) error {
	if transition.Action < 0 || transition.Action >= l.network.actionCount {
		return fmt.Errorf("the action is %d, but must be from 0 to %d", transition.Action, l.network.actionCount-1)
	}
	if !isFinite(float32(transition.Reward)) {
		return fmt.Errorf("the reward is %v, but must be a finite float32", transition.Reward)
	}
	if err := l.validateState(transition.State); err != nil {
		return err
	}
	if transition.IsTerminal && transition.NextState == nil {
		return nil
	}
	return l.validateState(transition.NextState)
}

func (l *Learner) validateState(state []float32) error {
	if len(state) != len(l.Task.Features) {
		return fmt.Errorf("a state has %d features, expected %d", len(state), len(l.Task.Features))
	}
	for feature, value := range state {
		if !isFinite(value) {
			return fmt.Errorf("the feature %s is %v, but must be finite", l.Task.Features[feature], value)
		}
	}
	return nil
}

// isFinite reports whether value is neither infinite nor NaN. For those, value - value is NaN.
func isFinite(value float32) bool { return value-value == 0 }

// updateScaler adds state to the scaler's window, and refits the scaler if that is due. It must be called before the
// transition is added to the replay buffer, which increments StepCount.
func (l *Learner) updateScaler(state []float32) {
	scaling := l.Settings.Scaling
	stepIndex := l.StepCount()
	isFrozen := scaling.Until > 0 && stepIndex >= scaling.Until
	if scaling.Kind == NoScaling || isFrozen {
		return
	}

	if stepIndex < scaling.Window {
		l.Window = append(l.Window, state...)
	} else {
		windowSlot := stepIndex % scaling.Window
		copy(l.Window[windowSlot*len(state):], state)
	}

	// A learner that started from a trained policy keeps that policy's scaler until the window is full.
	stateCount := stepIndex + 1
	keepsInheritedScaler := l.Earlier.Steps != 0 && stateCount < scaling.Window
	if scaling.isRefitDue(stateCount) && !keepsInheritedScaler {
		l.Scaler = FitScaler(scaling.Kind, l.Window, len(state))
	}
}
