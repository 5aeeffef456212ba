package rl

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/keyed"
)

// ActionMask is the set of actions that are forbidden in a state, with one bit per action. The zero value allows all actions.
// Selecting an action panics if the mask allows none.
type ActionMask uint64

// Forbid returns a copy of the mask in which action is forbidden too.
func (m ActionMask) Forbid(action int) ActionMask { return m | 1<<action }

// Allows reports whether action may be selected.
func (m ActionMask) Allows(action int) bool { return m>>action&1 == 0 }

// computeAllowedBits returns the bit set of the allowed actions below actionCount. It panics if that set is empty.
func (m ActionMask) computeAllowedBits(actionCount int) uint64 {
	allowedBits := ^uint64(m) & (1<<actionCount - 1)
	if allowedBits == 0 {
		panic("rl: the action mask forbids every action")
	}
	return allowedBits
}

// sampleAllowedAction returns one of the allowed actions below actionCount, with uniform probability.
func (m ActionMask) sampleAllowedAction(actionCount int, random *keyed.Stream) int {
	allowedBits := m.computeAllowedBits(actionCount)
	skipCount := random.IntN(bits.OnesCount64(allowedBits))
	for range skipCount {
		allowedBits &= allowedBits - 1 // clears the lowest set bit
	}
	return bits.TrailingZeros64(allowedBits)
}

// SelectBestAction returns the allowed action with the highest Q-value, and the lowest index in case of a tie. The integer types
// are for fixed-point inference.
func SelectBestAction[T float32 | int32 | int64](qValues []T, mask ActionMask) int {
	bestAction := bits.TrailingZeros64(mask.computeAllowedBits(len(qValues)))
	for action := bestAction + 1; action < len(qValues); action++ {
		if qValues[action] > qValues[bestAction] && mask.Allows(action) {
			bestAction = action
		}
	}
	return bestAction
}
