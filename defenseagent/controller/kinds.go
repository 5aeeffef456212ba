package controller

// This file registers the built-in controllers that change the parameters. The default gains and the default target
// are those that `eval defense --tune` selects.

import (
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/units"
)

func init() {
	defenseagent.Register(defenseagent.ControllerPID, "Regulates the estimated false positive rate to defense.target_fpr.",
		func() defenseagent.ControllerConfig { return &pidConfig{} })
	defenseagent.Register(defenseagent.ControllerEWMA, "Tightens with a moving average of the block share of the suspects below theta.",
		func() defenseagent.ControllerConfig { return &ewmaConfig{} })
	defenseagent.Register(defenseagent.ControllerThompson, "Selects one of five settings by Thompson sampling.",
		func() defenseagent.ControllerConfig { return &thompsonConfig{} })
	defenseagent.Register(defenseagent.ControllerBandit, "Selects actions by LinUCB.",
		func() defenseagent.ControllerConfig { return &banditConfig{} })
	defenseagent.Register(defenseagent.ControllerSupervised, "Tightens while a trained classifier reports an attack.",
		func() defenseagent.ControllerConfig { return &supervisedConfig{} })
	defenseagent.Register(defenseagent.ControllerDQN, "Selects actions by a trained Q-network. It is the paper's agent.",
		func() defenseagent.ControllerConfig { return &dqnConfig{} })
}

type pidConfig struct{}

func (*pidConfig) Traits() defenseagent.Traits {
	return defenseagent.Traits{DefaultGain: new(0.3), DefaultTargetFPR: new(units.Share(0.01))}
}

func (*pidConfig) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return &pidController{initialParams: setup.InitialParams, gain: setup.Gain, targetFPR: setup.TargetFPR}, nil
}

type ewmaConfig struct{}

func (*ewmaConfig) Traits() defenseagent.Traits { return defenseagent.Traits{DefaultGain: new(0.3)} }

func (*ewmaConfig) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return &ewmaController{initialParams: setup.InitialParams, gain: setup.Gain}, nil
}

type thompsonConfig struct{}

func (*thompsonConfig) Traits() defenseagent.Traits {
	return defenseagent.Traits{DefaultGain: new(0.025)}
}

func (*thompsonConfig) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return newThompsonController(setup.InitialParams, setup.Gain, setup.Key), nil
}

type banditConfig struct{}

func (*banditConfig) Traits() defenseagent.Traits { return defenseagent.Traits{DefaultGain: new(0.0)} }

func (*banditConfig) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return newLinUCBController(setup.Gain), nil
}

type supervisedConfig struct{}

func (*supervisedConfig) Traits() defenseagent.Traits {
	task := defenseagent.NewActionTask()
	task.Name = "defense-classifier"
	task.Actions = []string{"quiet", "attacked"}
	return defenseagent.Traits{DefaultGain: new(0.02), PolicyTask: &task}
}

func (*supervisedConfig) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return supervisedController{initialParams: setup.InitialParams, gain: setup.Gain, classifier: setup.Actor}, nil
}

type dqnConfig struct{}

func (*dqnConfig) Traits() defenseagent.Traits {
	return defenseagent.Traits{PolicyTask: new(defenseagent.NewActionTask())}
}

func (*dqnConfig) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return dqnController{actor: setup.Actor}, nil
}
