package orchestrator

import (
	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/units"
)

// newSteadyRevenueComponent returns the scorer that compares each mining adversary's revenue with what its hardware would earn if no
// miner attacked. It needs the revenue after the defense's penalties.
func newSteadyRevenueComponent(env *componentEnv) (component, error) {
	if !env.scenario.HasMining() {
		return component{}, nil
	}
	return component{updateSummary: steadyRevenueScorer{env}.updateSummary}, nil
}

type steadyRevenueScorer struct{ *componentEnv }

// updateSummary leaves the comparison undefined if the chain without attacks is too long to simulate, or if the run is interrupted.
func (r steadyRevenueScorer) updateSummary(summary *analysis.Summary, endTime units.Time) {
	s := r.scenario
	network := miner.SteadyNetwork{Config: s.Mining, RelayDelay: estimateRelayDelay(summary)}
	schedulesByAdversary := map[string][]miner.HashrateSchedule{}
	for name, attacker := range s.FilterAdversaries[adversary.Miner]() {
		schedulesByAdversary[name] = r.listSteadySchedules(name, attacker, summary.Adversaries[name], endTime)
		network.Schedules = append(network.Schedules, schedulesByAdversary[name]...)
	}
	if len(schedulesByAdversary) == 0 {
		return
	}
	network.Schedules = append(network.Schedules, r.chainScorer.BuildHashrateSchedule(""))

	maxHeight := computeMaxBlockCount(s)
	baseline := network.SimulateBaseline(s.Seed, endTime, func(height int64) bool { return height > maxHeight || r.ctx.Err() != nil })
	if baseline == nil {
		return
	}
	for name, schedules := range schedulesByAdversary {
		computeReward := func(intervals units.Intervals) float64 { return baseline.ComputeReward(schedules, intervals) }
		summary.Adversaries[name].SetSteadyRewards(computeReward, summary.MeasurementStart(), endTime)
	}
}

// listSteadySchedules returns schedules that add up to the hashrate that the named attacker would have as an honest miner.
func (r steadyRevenueScorer) listSteadySchedules(
	name string, attacker adversary.Miner, metrics *analysis.AdversaryMetrics, endTime units.Time,
) []miner.HashrateSchedule {
	actualSchedule := r.chainScorer.BuildHashrateSchedule(name)
	if adversary.HasHonestHashrate(attacker) {
		return []miner.HashrateSchedule{actualSchedule}
	}

	intervals := metrics.ListAttackIntervals().Clamp(0, endTime)
	schedules := []miner.HashrateSchedule{actualSchedule.ClearIntervals(intervals)}
	for _, id := range attacker.Common().Nodes.Nodes {
		var schedule miner.HashrateSchedule
		for _, interval := range intervals {
			for at, scale := range node.IterateHashrateScales(r.scenario.Layout.Faults(), id, interval.From, interval.Until) {
				schedule = append(schedule, miner.HashrateStep{At: at, Hashrate: r.scenario.HashrateShares[id] * scale})
			}
			schedule = append(schedule, miner.HashrateStep{At: interval.Until})
		}
		schedules = append(schedules, schedule)
	}
	return schedules
}

// estimateRelayDelay returns the time per block that the miners would lose to propagation without an attack. It is the smaller
// of two estimates: the delay that explains the stale blocks, which withholding inflates, and the median propagation delay,
// which crashes and partitions inflate.
func estimateRelayDelay(summary *analysis.Summary) units.Time {
	metrics := summary.Chain
	if metrics.PropagationP50Seconds == nil || metrics.Height == 0 {
		return 0
	}
	// Unlike metrics.StaleRate, this includes the warmup, as the baseline does.
	staleRate := 1 - float64(metrics.Height)/float64(metrics.MinedCount)
	staleDelaySeconds := staleRate * summary.DurationSeconds / float64(metrics.Height)
	return analysis.TimeFromSeconds(min(staleDelaySeconds, *metrics.PropagationP50Seconds))
}
