package defenseagent

import (
	"math"

	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/units"
)

// The inclusive ranges of theta and alpha.
const (
	MinTheta, MaxTheta = 0.3, 0.9
	MinAlpha, MaxAlpha = 0.01, 0.10
)

const (
	// maxCooldownRounds is the longest cooldown, a quarter of a window. The shortest is one round.
	maxCooldownRounds = detect.BinsPerWindow / 4
	// maxDailyThetaDrift and maxDailyAlphaDrift limit the difference between any two values within one day.
	maxDailyThetaDrift, maxDailyAlphaDrift = 0.2, 0.03
	// driftTolerance allows for the rounding error in the difference of two values that are exactly a drift limit apart.
	driftTolerance = 1e-9
)

// ClampToDailyDrift returns p with theta and alpha limited to one day's drift from those of current.
func (p Params) ClampToDailyDrift(current Params) Params {
	p.Theta = roundThreshold(min(max(p.Theta, current.Theta-maxDailyThetaDrift), current.Theta+maxDailyThetaDrift))
	p.Alpha = roundThreshold(min(max(p.Alpha, current.Alpha-maxDailyAlphaDrift), current.Alpha+maxDailyAlphaDrift))
	return p
}

// valueRange contains the extremes of a set of values.
type valueRange struct{ lowest, highest float64 }

func newEmptyValueRange() valueRange { return valueRange{lowest: math.Inf(1), highest: math.Inf(-1)} }

func (r *valueRange) addValue(value float64) {
	r.lowest = min(r.lowest, value)
	r.highest = max(r.highest, value)
}

// computeMaxDistance returns the greatest distance from value to a member of the set, or -Inf if the set is empty.
func (r *valueRange) computeMaxDistance(value float64) float64 {
	return max(value-r.lowest, r.highest-value)
}

// parameterBounds contains the state on which the constraints on the next round's parameters depend.
type parameterBounds struct {
	blocksPerRound int
	// recentThetas and recentAlphas cover the rounds of the last day.
	recentThetas, recentAlphas valueRange
}

// computeParameterBounds returns the bounds of the next round's parameters.
func (e *PenaltyEngine) computeParameterBounds() parameterBounds {
	bounds := parameterBounds{
		blocksPerRound: e.config.BlocksPerRound(),
		recentThetas:   newEmptyValueRange(),
		recentAlphas:   newEmptyValueRange(),
	}

	// A day is measured in blocks at the target interval, so that false timestamps cannot change its length.
	roundDuration := e.config.BlockTime * units.Time(bounds.blocksPerRound)
	roundsPerDay := int((units.Day-1)/roundDuration) + 1 // rounded up
	pastParams := e.paramsByRound[:len(e.paramsByRound)-1]

	var previousParams Params
	for _, params := range pastParams[max(len(pastParams)-roundsPerDay, 0):] {
		// Repeated values are skipped for speed: with a short block time, a day has thousands of rounds, and few of them change a value.
		if params != previousParams {
			bounds.recentThetas.addValue(params.Theta)
			bounds.recentAlphas.addValue(params.Alpha)
			previousParams = params
		}
	}
	return bounds
}

// permitsParams reports whether params are within the ranges and the daily drift limits.
func (b parameterBounds) permitsParams(params Params) bool {
	return params.Theta >= MinTheta && params.Theta <= MaxTheta &&
		params.Alpha >= MinAlpha && params.Alpha <= MaxAlpha &&
		params.CooldownBlocks >= b.blocksPerRound && params.CooldownBlocks <= maxCooldownRounds*b.blocksPerRound &&
		b.recentThetas.computeMaxDistance(params.Theta) <= maxDailyThetaDrift+driftTolerance &&
		b.recentAlphas.computeMaxDistance(params.Alpha) <= maxDailyAlphaDrift+driftTolerance
}

// PermitsParams reports whether params are within the ranges and the daily drift limits of the next round.
func (e *PenaltyEngine) PermitsParams(params Params) bool {
	return e.computeParameterBounds().permitsParams(params)
}

// computeActionMask returns a mask that forbids each action that would violate a bound if applied to params. It never forbids ActionKeep.
func (b parameterBounds) computeActionMask(params Params) rl.ActionMask {
	var mask rl.ActionMask
	for action := ActionKeep + 1; action < ActionCount; action++ {
		if !b.permitsParams(params.ApplyAction(action, b.blocksPerRound)) {
			mask = mask.Forbid(int(action))
		}
	}
	return mask
}
