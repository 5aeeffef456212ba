package defenseagent

// Costs are the terms of a controller's reward, which is the paper's Eq. 8. None of them depends on a label.
//
// The paper's terms for profit and false positives count only flagged operators, so a controller can reduce both to 0
// by flagging no operator. Profit and FPR replace them by default.
type Costs struct {
	// Profit is the suspects' mean advantage on their unvested blocks, net of penalties.
	// Each block is weighted by its operator's score, which does not depend on the parameters.
	Profit float64
	// FPR is the penalized fraction of the known-honest miners' unvested blocks.
	FPR float64
	// Variance is Round.IntervalVariance.
	Variance float64
	// Change is the sum of the absolute changes of the parameters between the last two rounds, with the cooldown in windows.
	Change float64

	// FlaggedProfit is the paper's profit term (Eq. 3): the number of blocks by which the flagged suspects exceeded
	// their expected counts in the last window, divided by their mean expected count.
	FlaggedProfit float64
	// RecentFPR is the paper's false positive term. It covers only the latest 100 blocks,
	// and therefore omits most of the blocks that a false flag penalizes.
	RecentFPR float64
}

// RewardWeights are the weights of the fields of [Costs] with the same names. The weight of the profit is 1.
type RewardWeights struct {
	Variance, Change, FPR float64
}

var (
	// PaperWeights are the weights that the paper uses.
	PaperWeights = RewardWeights{Variance: 0.5, Change: 0.3, FPR: 0.8}
	// DefaultWeights are the weights of the shipped policy, and of the rewards in a trace.
	DefaultWeights = RewardWeights{Variance: 0.5, Change: 3, FPR: 2.2}
)

// ComputeReward returns the negated weighted sum of c.Profit, c.Variance, c.Change and c.FPR.
func (c Costs) ComputeReward(weights RewardWeights) float64 {
	return -c.Profit - float64(weights.Variance*c.Variance) - float64(weights.Change*c.Change) - float64(weights.FPR*c.FPR)
}

// WithPaperTerms returns c with Profit replaced by FlaggedProfit, and FPR by RecentFPR.
func (c Costs) WithPaperTerms() Costs {
	c.Profit = c.FlaggedProfit
	c.FPR = c.RecentFPR
	return c
}
