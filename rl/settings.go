package rl

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/portable"
)

// Settings contains the hyperparameters of a training run. It is stored in the policy file and in the checkpoint, which encodes
// the Go field names of this type and of the types in it. [Settings.Check] defines the valid ranges.
type Settings struct {
	// Seed determines the initial weights, the exploration, the sampled batches and the dropout.
	Seed int64 `json:"seed"`
	// Hidden contains the width of each hidden ReLU layer.
	Hidden []int `json:"hidden"`
	// Dueling splits the output layer into the advantage of each action and the value of the state.
	Dueling bool `json:"dueling"`
	// Double enables double Q-learning: the online network selects the next action, and the target network evaluates it.
	Double bool     `json:"double"`
	Loss   LossKind `json:"loss"`
	// Discount is the discount factor gamma, in [0, 1).
	Discount float64 `json:"discount"`
	// LearningRate is the step size of the Adam optimizer.
	LearningRate float64 `json:"learning_rate"`
	// ClipNorm is the maximum L2 norm of the entire gradient. Zero disables clipping.
	ClipNorm float64 `json:"clip_norm"`
	// Dropout is the fraction of hidden units that an update omits from each example. Action selection and TD targets use all units.
	Dropout float64 `json:"dropout"`
	// WeightDecay times each weight is added to the gradient of that weight, after clipping.
	WeightDecay float64 `json:"weight_decay"`
	// Batch is the number of transitions in one update. Updates start once that many have been observed.
	Batch int `json:"batch"`
	// UpdateEvery is the number of steps between updates.
	UpdateEvery int `json:"update_every"`
	// TargetEvery is the number of steps between copies of the online network to the target network.
	TargetEvery int                 `json:"target_every"`
	Replay      ReplaySettings      `json:"replay"`
	Exploration ExplorationSchedule `json:"exploration"`
	Scaling     ScalingSettings     `json:"scaling"`
}

// LossKind selects the loss function of the TD error d.
type LossKind string

// The values of [LossKind].
const (
	HuberLoss   LossKind = "huber"   // d*d/2 for |d| <= 1, and linear beyond
	SquaredLoss LossKind = "squared" // d*d
)

// ReplayKind selects how a batch is sampled from the replay buffer.
type ReplayKind string

// The values of [ReplayKind].
const (
	UniformReplay     ReplayKind = "uniform"     // all stored transitions are equally likely
	PrioritizedReplay ReplayKind = "prioritised" // transitions with a larger TD error are more likely
	NoReplay          ReplayKind = "none"        // each batch consists of the latest transitions
)

// ReplaySettings configures the replay buffer. Alpha, Beta and BetaSteps apply only to [PrioritizedReplay].
type ReplaySettings struct {
	Kind ReplayKind `json:"kind"`
	// Size is the capacity in transitions. With NoReplay it is ignored, and the capacity is one batch.
	Size int `json:"size"`
	// Alpha is the priority exponent: a transition is sampled in proportion to its latest absolute TD error to the power Alpha.
	Alpha float64 `json:"alpha"`
	// Beta is the initial exponent of the importance weights. The exponent rises linearly to 1 over BetaSteps steps.
	Beta      float64 `json:"beta"`
	BetaSteps int     `json:"beta_steps"`
}

// ExplorationSchedule defines epsilon, the probability of a random action. Epsilon decreases from Start to End: linearly over
// Steps steps or, if Steps is zero, by the factor Decay after each episode.
type ExplorationSchedule struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	Steps int     `json:"steps"`
	Decay float64 `json:"decay"`
}

// computeEpsilon returns epsilon after stepCount steps and episodeCount completed episodes.
func (e ExplorationSchedule) computeEpsilon(stepCount, episodeCount int) float64 {
	switch {
	case e.Steps > 0:
		decrease := float64((e.Start-e.End)*float64(stepCount)) / float64(e.Steps)
		return max(e.End, e.Start-decrease)
	case e.Start == e.End:
		return e.End
	default:
		return max(e.End, e.Start*portable.Pow(e.Decay, float64(episodeCount)))
	}
}

// ScalingKind selects the statistics that a [Scaler] uses as the center and the spread of each feature.
type ScalingKind string

// The values of [ScalingKind].
const (
	NoScaling       ScalingKind = "none"
	MADScaling      ScalingKind = "mad"      // the median and the median absolute deviation
	StandardScaling ScalingKind = "standard" // the mean and the standard deviation
)

// ScalingSettings configures how the scaler is refitted during training. The replay buffer stores unscaled states, so an update
// applies the current scaler to old transitions too.
type ScalingSettings struct {
	Kind ScalingKind `json:"kind"`
	// Window is the number of recent states that the scaler is fitted to.
	Window int `json:"window"`
	// Every is the number of steps between refits. Before step Every, the scaler is also refitted at each power of two.
	Every int `json:"every"`
	// Until, if positive, is the step after which the scaler is frozen, so that the weights can converge for fixed inputs.
	Until int `json:"until"`
}

// isRefitDue reports whether the scaler is refitted once stepCount states have been observed.
func (s ScalingSettings) isRefitDue(stepCount int) bool {
	isPowerOfTwo := bits.OnesCount(uint(stepCount)) == 1
	return stepCount%s.Every == 0 || (stepCount < s.Every && isPowerOfTwo)
}
