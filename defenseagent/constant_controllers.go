package defenseagent

func init() {
	Register(ControllerNone, "No defense runs.", func() ControllerConfig { return &staticConfig{} })
	Register(ControllerStatic, "Never changes the parameters.", func() ControllerConfig { return &staticConfig{} })
	Register(ControllerVariance, "Like static, with a simple baseline test on the variance of block intervals instead of the detector.",
		func() ControllerConfig { return &varianceConfig{} })
}

type staticConfig struct{}

func (*staticConfig) Traits() Traits { return Traits{IsConstant: true} }

func (*staticConfig) NewController(Setup) (Controller, error) { return staticController{}, nil }

type varianceConfig struct{}

func (*varianceConfig) Traits() Traits { return Traits{IsConstant: true, UsesVarianceTest: true} }

func (*varianceConfig) NewController(Setup) (Controller, error) { return staticController{}, nil }

// staticController never changes the parameters.
type staticController struct{}

func (staticController) SelectAction(observation *Observation) (ControlAction, error) {
	return observation.ApplyAction(ActionKeep), nil
}

func (c staticController) Clone() Controller { return c }
