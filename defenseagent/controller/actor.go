package controller

import (
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/rl"
)

// newActor returns an actor for the policy of c, with the arithmetic that c.Inference selects. stats may be nil.
func newActor(c *defenseagent.Config, stats *QuantizationStats) defenseagent.Actor {
	if c.Inference != defenseagent.InferenceFixed {
		return c.Policy.NewActor()
	}
	if stats == nil {
		return c.FixedPolicy.NewActor()
	}
	return comparingActor{fixedPointActor: c.FixedPolicy.NewActor(), floatActor: c.Policy.NewActor(), stats: stats}
}

// QuantizationStats measures the agreement of fixed-point inference with float32 inference.
type QuantizationStats struct {
	// StateCount is the number of states in which the fixed-point policy selected an action.
	StateCount int64
	// MatchCount is the number of those states in which the float32 policy selected the same action.
	MatchCount int64
}

// comparingActor returns the actions of fixedPointActor, and counts in stats how many of them match those of floatActor.
type comparingActor struct {
	fixedPointActor, floatActor defenseagent.Actor
	stats                       *QuantizationStats
}

func (a comparingActor) SelectAction(state []float32, mask rl.ActionMask) int {
	fixedPointAction := a.fixedPointActor.SelectAction(state, mask)
	floatAction := a.floatActor.SelectAction(state, mask)

	a.stats.StateCount++
	if fixedPointAction == floatAction {
		a.stats.MatchCount++
	}
	return fixedPointAction
}
