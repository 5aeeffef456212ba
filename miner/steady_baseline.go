package miner

import (
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

// SteadyNetwork describes a network in which every miner is honest.
type SteadyNetwork struct {
	Config Config
	// Schedules add up to the network's hashrate.
	Schedules []HashrateSchedule
	// RelayDelay is the time per block in which hashes are spent on an outdated tip.
	RelayDelay units.Time
}

// SteadyBaseline estimates the expected rewards in a [SteadyNetwork]. It is the baseline for an attacker's revenue,
// which the run itself cannot provide, because the attack changes the difficulty and the honest miners' revenue too.
//
// A difficulty rule may react nonlinearly to consecutive long intervals, so the work of the blocks in a simulated chain must be
// independent draws. Two techniques remove most of the resulting sampling error: antithetic variates, and a control variate.
type SteadyBaseline struct {
	// antitheticChain has the quantile 1 - u of the work at each height at which primaryChain has u.
	primaryChain, antitheticChain steadyChain
}

// SimulateBaseline simulates the network until endTime, with draws that depend on seed.
// It calls shouldAbort with a chain's height at each step, and returns nil if the result is true.
func (n SteadyNetwork) SimulateBaseline(seed int64, endTime units.Time, shouldAbort func(height int64) bool) *SteadyBaseline {
	key := keyed.New(seed, "steady baseline")
	drawWork := func(height int64) float64 { return -portable.Log(key.Float(uint64(height))) }
	drawAntitheticWork := func(height int64) float64 { return -portable.Log(1 - key.Float(uint64(height))) }

	primaryChain := n.simulateChain(drawWork, endTime, shouldAbort)
	if primaryChain == nil {
		return nil
	}
	antitheticChain := n.simulateChain(drawAntitheticWork, endTime, shouldAbort)
	if antitheticChain == nil {
		return nil
	}
	return &SteadyBaseline{primaryChain: primaryChain, antitheticChain: antitheticChain}
}

// ComputeReward returns the expected number of blocks in intervals of the miners with schedules, which are among the network's.
func (b *SteadyBaseline) ComputeReward(schedules []HashrateSchedule, intervals units.Intervals) float64 {
	var primary, antithetic blockMeasures
	for _, interval := range intervals {
		primary = primary.addScaled(b.primaryChain.computeReward(schedules, interval.From, interval.Until), 1)
		antithetic = antithetic.addScaled(b.antitheticChain.computeReward(schedules, interval.From, interval.Until), 1)
	}

	// Any weighted mean of the two measures has the same expected value. This weight minimizes the difference between the chains.
	difference := primary.addScaled(antithetic, -1)
	var countWeight float64
	if difference.integrated != difference.counted {
		countWeight = min(max(difference.integrated/(difference.integrated-difference.counted), 0), 1)
	}

	sum := primary.addScaled(antithetic, 1)
	return (sum.integrated + float64(countWeight*(sum.counted-sum.integrated))) / 2
}
