package controller

import "github.com/wavetank/wavetank/defenseagent"

// computeBanditReward returns the default reward without its term for the variance of the block intervals.
// That term is noise to the thompson and bandit controllers, which learn from the samples of one run only.
func computeBanditReward(observation *defenseagent.Observation) float64 {
	weights := defenseagent.DefaultWeights
	weights.Variance = 0
	return observation.Costs.ComputeReward(weights)
}
