package defenseagent

import "math"

// Params are the parameters that a controller sets.
type Params struct {
	// Theta is the score that an operator must exceed to be flagged.
	Theta float64
	// Alpha is the false discovery rate at which an operator's p-value must be significant.
	Alpha float64
	// CooldownBlocks is the delay from raising a flag to confirming or releasing it.
	CooldownBlocks int
}

// Action is one discrete change of the parameters. Its value is the index of a policy's output.
type Action int

// The actions. ActionTighten lowers theta and raises alpha, so that more operators are flagged, and ActionLoosen does the opposite.
const (
	ActionKeep Action = iota
	ActionRaiseTheta
	ActionLowerTheta
	ActionRaiseAlpha
	ActionLowerAlpha
	ActionLengthenCooldown
	ActionShortenCooldown
	ActionTighten
	ActionLoosen
	// ActionCount is the number of actions.
	ActionCount
)

const (
	// relativeThetaStep is the fraction of its value by which one action changes theta.
	relativeThetaStep = 0.05
	// alphaStep is the amount by which one action changes alpha.
	alphaStep = 0.01
)

// actionSpec contains an action's name, which is stored in traces and policy files, and its effect on the parameters.
type actionSpec struct {
	name                string
	thetaFactor         float64
	alphaDelta          float64
	cooldownDeltaRounds int
}

var actionSpecs = [ActionCount]actionSpec{
	ActionKeep:             {name: "keep", thetaFactor: 1},
	ActionRaiseTheta:       {name: "raise_theta", thetaFactor: 1 + relativeThetaStep},
	ActionLowerTheta:       {name: "lower_theta", thetaFactor: 1 - relativeThetaStep},
	ActionRaiseAlpha:       {name: "raise_alpha", thetaFactor: 1, alphaDelta: alphaStep},
	ActionLowerAlpha:       {name: "lower_alpha", thetaFactor: 1, alphaDelta: -alphaStep},
	ActionLengthenCooldown: {name: "lengthen_cooldown", thetaFactor: 1, cooldownDeltaRounds: 1},
	ActionShortenCooldown:  {name: "shorten_cooldown", thetaFactor: 1, cooldownDeltaRounds: -1},
	ActionTighten:          {name: "tighten", thetaFactor: 1 - relativeThetaStep, alphaDelta: alphaStep},
	ActionLoosen:           {name: "loosen", thetaFactor: 1 + relativeThetaStep, alphaDelta: -alphaStep},
}

// String returns the name of the action in traces and policy files.
func (a Action) String() string { return actionSpecs[a].name }

// ApplyAction returns the parameters that result from action. It does not check them against the bounds.
func (p Params) ApplyAction(action Action, blocksPerRound int) Params {
	if action == ActionKeep {
		return p
	}
	spec := &actionSpecs[action]
	return Params{
		Theta:          roundThreshold(p.Theta * spec.thetaFactor),
		Alpha:          roundThreshold(p.Alpha + spec.alphaDelta),
		CooldownBlocks: p.CooldownBlocks + spec.cooldownDeltaRounds*blocksPerRound,
	}
}

// roundThreshold rounds theta or alpha to six decimals, so that repeated steps cannot accumulate an error that crosses a bound.
func roundThreshold(value float64) float64 { return math.Round(value*1e6) / 1e6 }
