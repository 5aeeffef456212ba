package main

import (
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/units"
)

func init() {
	defenseagent.Register("probe", "Lowers theta at random, and raises it while the false positive rate is too high.",
		func() defenseagent.ControllerConfig { return &probeConfig{Rate: 0.05, MaxFPR: 0.02} })
}

type probeConfig struct {
	Rate   units.Share `yaml:"rate" help:"The probability of lowering theta in a round."`
	MaxFPR units.Share `yaml:"max_fpr" help:"The estimated false positive rate above which the controller raises theta."`
}

// NewController implements [defenseagent.ControllerConfig].
func (c *probeConfig) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return &probeController{config: c, random: *setup.Key.Stream()}, nil
}

type probeController struct {
	config *probeConfig
	// random is stored by value, so that a clone repeats the same draws.
	random defenseagent.Stream
}

// SelectAction implements [defenseagent.Controller].
func (c *probeController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	draw := c.random.Float()
	action := defenseagent.ActionKeep
	switch {
	case observation.Costs.FPR > float64(c.config.MaxFPR):
		action = defenseagent.ActionRaiseTheta
	case draw < float64(c.config.Rate):
		action = defenseagent.ActionLowerTheta
	}

	if !observation.Mask.Allows(int(action)) {
		action = defenseagent.ActionKeep
	}
	return observation.ApplyAction(action), nil
}

// Clone implements [defenseagent.Controller]. After a reorg, the defense resumes from the clone of an earlier round.
func (c *probeController) Clone() defenseagent.Controller { return new(*c) }
