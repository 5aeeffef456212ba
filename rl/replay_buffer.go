package rl

import (
	"math"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/portable"
)

// priorityEpsilon is added to each absolute TD error, so that no stored transition has a priority of zero.
const priorityEpsilon = 1e-6

// Transition is one step of experience. Its states are unscaled. The learner copies them, so the caller may reuse the slices.
type Transition struct {
	State     []float32
	Action    int
	Reward    float64
	NextState []float32
	// NextMask contains the actions that are forbidden in NextState. The TD target ignores their Q-values.
	NextMask ActionMask
	// IsTerminal marks the end of the process: NextState has a value of zero and may be nil. Leave it false when a time limit
	// truncates an episode, because the next state still has a value then.
	IsTerminal bool
}

// transitionOutcome is a stored [Transition] without its states. Checkpoints store its field names.
type transitionOutcome struct {
	Action   int
	Reward   float32
	NextMask ActionMask
	Terminal bool
}

// replayBuffer is a ring buffer of the latest transitions. Checkpoints store its field names.
type replayBuffer struct {
	// Width is the number of features in a state, and Size is the capacity in transitions.
	Width, Size int
	// Added counts all transitions added, including those that have been overwritten.
	Added int
	// States contains the state and then the next state of each slot.
	States []float32
	// Outcomes has an element for each filled slot.
	Outcomes []transitionOutcome
	// Priorities is a sum tree, or empty unless the replay is prioritized. The root is at index 1, the children of node i are at
	// 2i and 2i+1, and the leaf of a slot is at Size+slot.
	Priorities []float64
	// Highest is the maximum priority so far, which every new transition receives.
	Highest float64
}

func newReplayBuffer(featureCount int, settings *Settings) replayBuffer {
	buffer := replayBuffer{Width: featureCount, Size: settings.Replay.Size, Highest: 1}
	switch settings.Replay.Kind {
	case NoReplay:
		buffer.Size = settings.Batch
	case PrioritizedReplay:
		buffer.Priorities = make([]float64, 2*buffer.Size)
	}
	return buffer
}

func (b *replayBuffer) isPrioritized() bool { return len(b.Priorities) > 0 }

func (b *replayBuffer) sliceState(slot int) []float32 { return b.States[2*slot*b.Width:][:b.Width] }

func (b *replayBuffer) sliceNextState(slot int) []float32 {
	return b.States[(2*slot+1)*b.Width:][:b.Width]
}

// addTransition copies transition into the next slot. Once the buffer is full, that overwrites the oldest transition.
func (b *replayBuffer) addTransition(transition Transition) {
	slot := b.Added % b.Size
	b.Added++
	if slot == len(b.Outcomes) {
		b.States = append(b.States, make([]float32, 2*b.Width)...)
		b.Outcomes = append(b.Outcomes, transitionOutcome{})
	}

	copy(b.sliceState(slot), transition.State)
	copy(b.sliceNextState(slot), transition.NextState)
	b.Outcomes[slot] = transitionOutcome{
		Action:   transition.Action,
		Reward:   float32(transition.Reward),
		NextMask: transition.NextMask,
		Terminal: transition.IsTerminal,
	}
	if b.isPrioritized() {
		b.setPriority(slot, b.Highest)
	}
}

// setPriority sets the leaf of slot and recomputes each ancestor from its two children. Adding the difference to the ancestors
// instead would accumulate rounding errors.
func (b *replayBuffer) setPriority(slot int, priority float64) {
	node := b.Size + slot
	b.Priorities[node] = priority

	subtreeSum := priority
	for ; node > 1; node /= 2 {
		sibling := node ^ 1
		subtreeSum += b.Priorities[sibling]
		b.Priorities[node/2] = subtreeSum
	}
}

// recordTDError sets the priority of slot to (|tdError| + priorityEpsilon) to the power alpha.
func (b *replayBuffer) recordTDError(slot int, tdError float32, alpha float64) {
	priority := portable.Pow(math.Abs(float64(tdError))+priorityEpsilon, alpha)
	b.Highest = max(b.Highest, priority)
	b.setPriority(slot, priority)
}

// findSlotByPrefixSum returns the slot whose interval of the cumulative priority contains prefixSum.
func (b *replayBuffer) findSlotByPrefixSum(prefixSum float64) int {
	node := 1
	for node < b.Size {
		leftChild, rightChild := 2*node, 2*node+1
		leftSum := b.Priorities[leftChild]
		// Rounding can put prefixSum past the last filled slot, so the search never enters an empty right subtree.
		if prefixSum >= leftSum && b.Priorities[rightChild] > 0 {
			prefixSum -= leftSum
			node = rightChild
		} else {
			node = leftChild
		}
	}
	return node - b.Size
}

// sampleBatch fills slots with the transitions of a batch, and importanceWeights with the weights that correct the sampling bias.
func (b *replayBuffer) sampleBatch(slots []int, importanceWeights []float32, settings ReplaySettings, random *keyed.Stream) {
	switch settings.Kind {
	case PrioritizedReplay:
		b.samplePrioritizedBatch(slots, importanceWeights, settings, random)
	case UniformReplay:
		for i := range slots {
			slots[i] = random.IntN(len(b.Outcomes))
			importanceWeights[i] = 1
		}
	case NoReplay: // the buffer contains exactly one batch
		for i := range slots {
			slots[i] = i
			importanceWeights[i] = 1
		}
	}
}

// samplePrioritizedBatch uses the stratified sampling of Schaul et al.: it divides the total priority into len(slots) equal
// segments and samples one transition from each. The importance weights are normalized so that the largest in the batch is 1.
func (b *replayBuffer) samplePrioritizedBatch(slots []int, importanceWeights []float32, settings ReplaySettings, random *keyed.Stream) {
	totalPriority := b.Priorities[1]
	segmentLength := totalPriority / float64(len(slots))
	minPriority := math.Inf(1)
	for i := range slots {
		prefixSum := float64((float64(i) + random.Float()) * segmentLength)
		slots[i] = b.findSlotByPrefixSum(prefixSum)
		minPriority = min(minPriority, b.Priorities[b.Size+slots[i]])
	}

	betaIncrease := float64((1-settings.Beta)*float64(b.Added)) / float64(settings.BetaSteps)
	beta := min(1, settings.Beta+betaIncrease)
	for i, slot := range slots {
		importanceWeights[i] = float32(portable.Pow(minPriority/b.Priorities[b.Size+slot], beta))
	}
}
