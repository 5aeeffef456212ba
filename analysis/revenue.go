package analysis

import (
	"fmt"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// AdversaryMetrics describes one adversary and its revenue. The fields from BlockCount on are nil if it does not mine.
// They cover the measured interval, and those named InAttack cover the part of it that is in an attack interval.
type AdversaryMetrics struct {
	Kind  string `json:"kind"`
	Nodes string `json:"nodes"` // a selection, such as "n0-n5, n7"
	// AttackInterval lasts from the start of the first scheduled interval to the end of the last.
	AttackInterval
	// Intervals is nil unless there are several. [AdversaryMetrics.ListAttackIntervals] covers both cases.
	Intervals []AttackInterval `json:"intervals,omitzero"`
	// BlockCount counts its blocks on the final best chain. Making it non-nil before scoring marks the adversary as a miner.
	BlockCount *int64 `json:"blocks"`
	// RevenueShare is its share of the blocks of the final best chain.
	RevenueShare *float64 `json:"revenue_share"`
	// HashShare is its share of all hashes spent.
	HashShare *float64 `json:"hash_share"`
	// RevenuePerDay is in block rewards, before penalties.
	RevenuePerDay *float64 `json:"revenue_per_day"`
	// AdvantagePercent and ProfitPercent compare its reward per hash with that of all honest miners together.
	// AdvantagePercent is before penalties and ProfitPercent is after them.
	AdvantagePercent *float64 `json:"advantage_pct"`
	ProfitPercent    *float64 `json:"profit_pct"`
	// RevenueRatePercent compares its reward per day, after penalties, with what its hardware would earn by steady honest mining.
	// An attack that slows the chain or leaves hardware idle can have a positive profit and a negative revenue rate.
	RevenueRatePercent *float64 `json:"revenue_rate_pct"`

	RevenueShareInAttack       *float64 `json:"revenue_share_in_attack"`
	HashShareInAttack          *float64 `json:"hash_share_in_attack"`
	AdvantageInAttackPercent   *float64 `json:"advantage_in_attack_pct"`
	ProfitInAttackPercent      *float64 `json:"profit_in_attack_pct"`
	RevenueRateInAttackPercent *float64 `json:"revenue_rate_in_attack_pct"`

	Totals         RevenueTotals `json:"totals"`
	TotalsInAttack RevenueTotals `json:"totals_in_attack"`
	AttackMetrics
}

func (a *AdversaryMetrics) isMiner() bool { return a.BlockCount != nil }

// ComputeHashesSpent returns the hashes that a miner group spent before endTime. The unit is one second of the whole network's
// initial hashrate. group is a mining adversary's name, or "" for the honest miners.
func (c *ChainScorer) ComputeHashesSpent(group string, endTime units.Time) float64 {
	hashes := c.hashrateHistory.computeGroupHashes(group, endTime)
	if group == honestGroup {
		for _, name := range c.GroundTruth.unstartedGroups {
			hashes += c.hashrateHistory.computeGroupHashes(name, endTime)
		}
	}
	return hashes
}

// computeHashesIn returns the hashes that a miner group spent in intervals.
func (c *ChainScorer) computeHashesIn(group string, intervals units.Intervals) float64 {
	var hashes float64
	for _, interval := range intervals {
		hashes += c.ComputeHashesSpent(group, interval.Until) - c.ComputeHashesSpent(group, interval.From)
	}
	return hashes
}

// SumRewards returns, by miner group, the total reward for the blocks of the final best chain that were mined in intervals.
// computeReward returns the reward for one block. If it is nil, each block's reward is 1.
func (c *ChainScorer) SumRewards(intervals units.Intervals, computeReward func(*trace.Block) float64) map[string]float64 {
	rewardByGroup := map[string]float64{}
	for _, interval := range intervals {
		for _, block := range c.BestChain[c.countBestBlocksBefore(interval.From):] {
			if block.At >= interval.Until {
				break
			}
			reward := 1.0
			if computeReward != nil {
				reward = computeReward(block)
			}
			rewardByGroup[c.GroundTruth.resolveMinerGroup(block)] += reward
		}
	}
	for _, name := range c.GroundTruth.unstartedGroups {
		rewardByGroup[honestGroup] += rewardByGroup[name]
	}
	return rewardByGroup
}

// ComputeGainPercent returns the percentage by which the named adversary's reward per hash exceeded the honest miners' in
// intervals, or nil if that is undefined. rewardByGroup is the result of [ChainScorer.SumRewards] for the same intervals.
func (c *ChainScorer) ComputeGainPercent(adversaryName string, rewardByGroup map[string]float64, intervals units.Intervals) *float64 {
	computeRewardPerHash := func(group string) float64 { return rewardByGroup[group] / c.computeHashesIn(group, intervals) }
	return computeExcessPercent(computeRewardPerHash(adversaryName), computeRewardPerHash(honestGroup))
}

// scoreAdversaries sets the revenue metrics of each mining adversary in summary, as if there were no penalties.
func (c *ChainScorer) scoreAdversaries(summary *Summary, endTime units.Time) {
	c.GroundTruth.SetEndTime(endTime)
	c.scoreRevenue(summary, endTime, nil)
}

// scoreRevenue sets the revenue metrics of each mining adversary in summary. computeNetReward is as in [ChainScorer.SumRewards].
func (c *ChainScorer) scoreRevenue(summary *Summary, endTime units.Time, computeNetReward func(*trace.Block) float64) {
	measuredInterval := units.Intervals{{From: summary.MeasurementStart(), Until: endTime}}

	// Summing takes a pass over the chain, and most adversaries have the same intervals.
	revenueByIntervals := map[string]*intervalRevenue{}
	getOrSumRevenue := func(intervals units.Intervals) *intervalRevenue {
		key := fmt.Sprint(intervals)
		if revenueByIntervals[key] == nil {
			revenueByIntervals[key] = newIntervalRevenue(c, intervals, computeNetReward)
		}
		return revenueByIntervals[key]
	}

	for name, adversary := range summary.Adversaries {
		if adversary.isMiner() {
			adversary.setMeasuredRevenue(name, getOrSumRevenue(measuredInterval))
			adversary.setAttackRevenue(name, getOrSumRevenue(adversary.ListAttackIntervals().Clamp(summary.MeasurementStart(), endTime)))
		}
	}
}

// setMeasuredRevenue sets the metrics of the measured interval from its revenue. name is the adversary's.
func (a *AdversaryMetrics) setMeasuredRevenue(name string, revenue *intervalRevenue) {
	a.Totals = revenue.buildTotals(name)
	a.BlockCount = new(int64(*a.Totals.Reward))
	a.RevenueShare = ComputeRatio(*a.Totals.Reward, revenue.totalReward)
	a.HashShare = ComputeRatio(*a.Totals.Hashes, revenue.totalHashes)
	a.RevenuePerDay = ComputeRatio(*a.Totals.Reward, convertToDays(revenue.intervals.SumDurations()))
	a.AdvantagePercent = a.Totals.computeAdvantagePercent()
	a.ProfitPercent = a.Totals.computeProfitPercent()
}

// setAttackRevenue sets the metrics of the attack intervals from their revenue. name is the adversary's.
func (a *AdversaryMetrics) setAttackRevenue(name string, revenue *intervalRevenue) {
	a.TotalsInAttack = revenue.buildTotals(name)
	a.RevenueShareInAttack = ComputeRatio(*a.TotalsInAttack.Reward, revenue.totalReward)
	a.HashShareInAttack = ComputeRatio(*a.TotalsInAttack.Hashes, revenue.totalHashes)
	a.AdvantageInAttackPercent = a.TotalsInAttack.computeAdvantagePercent()
	a.ProfitInAttackPercent = a.TotalsInAttack.computeProfitPercent()
}

// SetSteadyRewards sets the revenue rates for the measured interval [startTime, endTime). computeSteadyReward returns
// [RevenueTotals.SteadyReward] for some intervals. The other revenue metrics must be final.
func (a *AdversaryMetrics) SetSteadyRewards(computeSteadyReward func(units.Intervals) float64, startTime, endTime units.Time) {
	a.Totals.SteadyReward = new(computeSteadyReward(units.Intervals{{From: startTime, Until: endTime}}))
	a.RevenueRatePercent = computeExcessPercent(*a.Totals.NetReward, *a.Totals.SteadyReward)

	a.TotalsInAttack.SteadyReward = new(computeSteadyReward(a.ListAttackIntervals().Clamp(startTime, endTime)))
	a.RevenueRateInAttackPercent = computeExcessPercent(*a.TotalsInAttack.NetReward, *a.TotalsInAttack.SteadyReward)
}
