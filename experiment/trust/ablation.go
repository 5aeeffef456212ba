package trust

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
)

// ablationVariant is a change of one weight of the trust formula.
type ablationVariant struct {
	name         string
	changeWeight func(*trustagent.Weights)
}

// ablationVariants lists the three variants of the paper's Table 4, followed by one variant that removes each term of the formula.
// Package papers depends on this order.
var ablationVariants = []ablationVariant{
	{name: "beta=1.5", changeWeight: func(weights *trustagent.Weights) { weights.Beta = 1.5 }},
	{name: "delta=0.4", changeWeight: func(weights *trustagent.Weights) { weights.Delta = 0.4 }},
	{name: "gamma=1", changeWeight: func(weights *trustagent.Weights) { weights.Gamma = 1 }},
	{name: "alpha=0", changeWeight: func(weights *trustagent.Weights) { weights.Alpha = 0 }},
	{name: "beta=0", changeWeight: func(weights *trustagent.Weights) { weights.Beta = 0 }},
	{name: "delta=0", changeWeight: func(weights *trustagent.Weights) { weights.Delta = 0 }},
	{name: "gamma=0", changeWeight: func(weights *trustagent.Weights) { weights.Gamma = 0 }},
}

// ablationResult is the result of one ablationVariant in one trial. A nil metric is undefined.
type ablationResult struct {
	auc *float64
	// meanRankShift and maxRankShift are taken over the absolute changes of the validators' ranks.
	meanRankShift, maxRankShift *float64
}

// computeAblations returns the result of each of ablationVariants, given the agent's finalScores under baseWeights.
func computeAblations(run *recordedRun, baseWeights trustagent.Weights, finalScores []*trace.TrustScore) []ablationResult {
	results := make([]ablationResult, len(ablationVariants))
	for i, variant := range ablationVariants {
		weights := baseWeights
		variant.changeWeight(&weights)
		results[i] = computeAblation(run, weights, finalScores)
	}
	return results
}

// computeAblation recomputes finalScores with weights. It needs no replay, because no term of the formula depends on the weights.
// All metrics are undefined if there are no scores or if all weights are 0.
func computeAblation(run *recordedRun, weights trustagent.Weights, finalScores []*trace.TrustScore) ablationResult {
	if weights == (trustagent.Weights{}) || len(finalScores) == 0 {
		return ablationResult{}
	}

	scorer := run.newScorer()
	ablatedScores := make([]*trace.TrustScore, len(finalScores))
	for i, score := range finalScores {
		ablatedScores[i] = new(*score)
		ablatedScores[i].Score = weights.ComputeScore(score)
		scorer.Observe(ablatedScores[i])
	}

	var totalRankShift, maxRankShift int
	for i := range finalScores {
		rankDifference := computeRank(finalScores, i) - computeRank(ablatedScores, i)
		rankShift := max(rankDifference, -rankDifference)
		totalRankShift += rankShift
		maxRankShift = max(maxRankShift, rankShift)
	}

	return ablationResult{
		auc:           scorer.ComputeMetrics(run.endTime).AUC,
		meanRankShift: analysis.ComputeRatio(totalRankShift, len(finalScores)),
		maxRankShift:  new(float64(maxRankShift)),
	}
}

// computeRank returns the number of scores that are higher than scores[index].
func computeRank(scores []*trace.TrustScore, index int) int {
	rank := 0
	for _, other := range scores {
		if other.Score > scores[index].Score {
			rank++
		}
	}
	return rank
}
