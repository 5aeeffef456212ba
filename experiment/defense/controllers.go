package defense

import (
	"slices"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/units"
)

// BestStaticName is the name of the controller with the best static setting, which all others are compared with.
const BestStaticName = "best-static"

// bestStaticParams is the best static setting, as found by `wavetank eval defense --tune 12`.
// The baseline controllers and the agent start from it too.
var bestStaticParams = InitialParams{Theta: 0.7, Alpha: 0.1, CooldownRounds: 2}

// ControllerConfig is one controller of an evaluation, with its settings.
type ControllerConfig struct {
	// Name identifies it in the report. It is Controller, [BestStaticName] or the path of a policy file.
	Name string `json:"name"`
	// Controller is the value of defense.controller.
	Controller string `json:"controller"`
	// InitialParams contains the parameters of the first round. If it is nil, they are the scenario's.
	InitialParams *InitialParams `json:"start"`
	// Gain and TargetFPR replace defense.gain and defense.target_fpr. Nil selects the controller's default.
	Gain      *float64     `json:"gain"`
	TargetFPR *units.Share `json:"target_fpr"`

	// policy is nil unless the controller uses one.
	policy *rl.Policy
}

// InitialParams contains the values of defense.theta, defense.alpha and defense.cooldown that a controller starts from.
type InitialParams struct {
	Theta float64 `json:"theta"`
	Alpha float64 `json:"alpha"`
	// CooldownRounds is the cooldown in rounds. A round is a twelfth of the window.
	CooldownRounds int `json:"cooldown_twelfths"`
}

func (p InitialParams) applyTo(config *defenseagent.Config) {
	config.Theta = p.Theta
	config.Alpha = units.Share(p.Alpha)
	config.Cooldown.Blocks = int64(p.CooldownRounds * config.BlocksPerRound())
}

// ListStandardControllers returns the controllers that are built in and evaluated, in the order of the report.
// Their policies are not loaded.
func ListStandardControllers() []ControllerConfig {
	return []ControllerConfig{
		{Name: defenseagent.ControllerNone, Controller: defenseagent.ControllerNone},
		{Name: defenseagent.ControllerVariance, Controller: defenseagent.ControllerVariance},
		{Name: defenseagent.ControllerStatic, Controller: defenseagent.ControllerStatic},
		newTunedController(BestStaticName, defenseagent.ControllerStatic),
		newTunedController(defenseagent.ControllerPID, defenseagent.ControllerPID),
		newTunedController(defenseagent.ControllerEWMA, defenseagent.ControllerEWMA),
		newTunedController(defenseagent.ControllerThompson, defenseagent.ControllerThompson),
		newTunedController(defenseagent.ControllerBandit, defenseagent.ControllerBandit),
		newTunedController(defenseagent.ControllerSupervised, defenseagent.ControllerSupervised),
		newTunedController(defenseagent.ControllerDQN, defenseagent.ControllerDQN),
	}
}

// IsStandardController reports whether controllerKind is that of one of [ListStandardControllers].
func IsStandardController(controllerKind string) bool {
	return slices.ContainsFunc(ListStandardControllers(), func(c ControllerConfig) bool { return c.Controller == controllerKind })
}

// listAdditionalControllers returns the registered controllers other than the standard ones, without their policies.
// It omits those that cannot run with their default keys, unless scenarioDefense selects them.
func listAdditionalControllers(scenarioDefense *defenseagent.Config) []ControllerConfig {
	var controllers []ControllerConfig
	for _, choice := range options.ListChoices(scenarioDefense.Controller) {
		lacksPolicy := defenseagent.GetTraits(choice.Value).PolicyTask != nil && choice.Kind != scenarioDefense.Controller.Kind
		if !IsStandardController(choice.Kind) && !lacksPolicy {
			controllers = append(controllers, newTunedController(choice.Kind, choice.Kind))
		}
	}
	return controllers
}

// newTunedController returns a controller that starts from the best static setting.
func newTunedController(name, controllerKind string) ControllerConfig {
	return ControllerConfig{Name: name, Controller: controllerKind, InitialParams: new(bestStaticParams)}
}

// buildDefenseConfig returns a copy of scenarioDefense with this controller and its settings.
// If scenarioDefense already selects the controller, its keys and its policy are kept.
func (c ControllerConfig) buildDefenseConfig(scenarioDefense defenseagent.Config) defenseagent.Config {
	config := scenarioDefense
	if config.Controller.Kind != c.Controller {
		config.SelectController(c.Controller)
		config.Gain = c.Gain
		config.TargetFPR = c.TargetFPR
		config.Policy = c.policy
		config.DeploymentConfig = defenseagent.DefaultConfig().DeploymentConfig
	}
	if c.InitialParams != nil {
		c.InitialParams.applyTo(&config)
	}
	return config
}
