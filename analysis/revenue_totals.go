package analysis

import (
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// RevenueTotals contains the sums, over one interval, from which a mining adversary's percentages are computed. The mean of a
// ratio over short runs is biased, so an estimate over many runs must add up these totals and then divide.
//
// Rewards are in blocks of the final best chain, and hashes are in the unit of [ChainScorer.ComputeHashesSpent].
type RevenueTotals struct {
	// Reward is before penalties, and NetReward is after them.
	Reward    *float64 `json:"reward"`
	NetReward *float64 `json:"net_reward"`
	Hashes    *float64 `json:"hashes"`
	// HonestReward, HonestNetReward and HonestHashes are the same for all honest miners together.
	HonestReward    *float64 `json:"honest_reward"`
	HonestNetReward *float64 `json:"honest_net_reward"`
	HonestHashes    *float64 `json:"honest_hashes"`
	// AllReward and AllHashes are Reward and Hashes for all miners together.
	AllReward *float64 `json:"all_reward"`
	AllHashes *float64 `json:"all_hashes"`
	// SteadyReward is the reward that the adversary's hardware would be expected to earn if no miner attacked.
	SteadyReward *float64 `json:"steady_reward"`
}

// computeAdvantagePercent returns the gain per hash before penalties, or nil if it is undefined.
func (t *RevenueTotals) computeAdvantagePercent() *float64 {
	return computeExcessPercent(*t.Reward / *t.Hashes, *t.HonestReward / *t.HonestHashes)
}

// computeProfitPercent returns the gain per hash after penalties, or nil if it is undefined.
func (t *RevenueTotals) computeProfitPercent() *float64 {
	return computeExcessPercent(*t.NetReward / *t.Hashes, *t.HonestNetReward / *t.HonestHashes)
}

// computeExcessPercent returns the percentage by which value exceeds baseline, or nil if that is not finite.
func computeExcessPercent(value, baseline float64) *float64 {
	return trace.FiniteOrNil(100 * (value/baseline - 1))
}

// intervalRevenue contains the rewards and the hashes of all miner groups in some intervals.
type intervalRevenue struct {
	intervals                       units.Intervals
	chain                           *ChainScorer
	rewardByGroup, netRewardByGroup map[string]float64
	totalReward, totalHashes        float64
}

// newIntervalRevenue sums the rewards in intervals. computeNetReward is as in [ChainScorer.SumRewards].
func newIntervalRevenue(chain *ChainScorer, intervals units.Intervals, computeNetReward func(*trace.Block) float64) *intervalRevenue {
	revenue := &intervalRevenue{intervals: intervals, chain: chain, rewardByGroup: chain.SumRewards(intervals, nil)}
	history := &chain.hashrateHistory
	for _, interval := range intervals {
		revenue.totalReward += float64(chain.countBestBlocksBefore(interval.Until) - chain.countBestBlocksBefore(interval.From))
		revenue.totalHashes += history.computeTotalHashes(interval.Until) - history.computeTotalHashes(interval.From)
	}
	revenue.netRewardByGroup = revenue.rewardByGroup
	if computeNetReward != nil {
		revenue.netRewardByGroup = chain.SumRewards(intervals, computeNetReward)
	}
	return revenue
}

// buildTotals returns the totals of the named adversary, without SteadyReward.
func (r *intervalRevenue) buildTotals(adversaryName string) RevenueTotals {
	return RevenueTotals{
		Reward:          new(r.rewardByGroup[adversaryName]),
		NetReward:       new(r.netRewardByGroup[adversaryName]),
		Hashes:          new(r.chain.computeHashesIn(adversaryName, r.intervals)),
		HonestReward:    new(r.rewardByGroup[honestGroup]),
		HonestNetReward: new(r.netRewardByGroup[honestGroup]),
		HonestHashes:    new(r.chain.computeHashesIn(honestGroup, r.intervals)),
		AllReward:       new(r.totalReward),
		AllHashes:       new(r.totalHashes),
	}
}
