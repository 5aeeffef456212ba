package environment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/controller"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// Defense is the role of the defense controller. A step is one round of the defense, and its reward is that of the params table.
// A scenario without a defense gets the default one.
type Defense struct{}

// Task implements [Role].
func (Defense) Task() rl.Task { return defenseagent.NewActionTask() }

func (Defense) attachAgent(e *episode, source *scenario.Source, overrides []string) (hooks roleHooks, err error) {
	e.scenario, err = resolveWithDefense(source, overrides)
	if err != nil {
		return hooks, err
	}
	if e.scenario.Defense.EveryNode {
		return hooks, errors.New("the role defense decides for one chain, so defense.every_node must be false")
	}

	replaceController(&e.scenario.Defense, controller.ActionSource(func(observation *defenseagent.Observation) (int, error) {
		e.addReward(observation.Costs.ComputeReward(defenseagent.DefaultWeights))
		return e.requestAction(observation.Features[:], observation.Mask, int64(observation.Round.Height), units.NoNode)
	}))
	hooks.selectRecording = func(s *scenario.Scenario, actionsPath config.Path) {
		replaceController(&s.Defense, &controller.RecordedConfig{ActionsPath: actionsPath})
	}
	return hooks, nil
}

// resolveWithDefense resolves source. If it has no defense, or a controller that cannot propose under defense.govern, an adaptive
// controller takes the agent's part during validation.
func resolveWithDefense(source *scenario.Source, overrides []string) (*scenario.Scenario, error) {
	s, err := source.Resolve(overrides...)
	problems, _ := errors.AsType[config.Problems](err)
	switch {
	case slices.ContainsFunc(problems, func(problem config.Problem) bool { return problem.Key == "defense.govern" }):
		// The second resolution reports the problems that do not depend on the controller.
	case err != nil || s.HasDefense():
		return s, err
	case !s.HasMining():
		return nil, fmt.Errorf("the role defense needs the consensus pow or hybrid, but the scenario has %s", s.Consensus.Kind)
	}
	return source.Resolve(slices.Concat(overrides, []string{"defense.controller=" + defenseagent.ControllerEWMA})...)
}

// replaceController sets the controller of c, and resets the keys that only the previous controller used.
func replaceController(c *defenseagent.Config, controllerConfig defenseagent.ControllerConfig) {
	c.Controller = config.Choice[defenseagent.ControllerConfig]{Kind: controller.KindRecorded, Value: controllerConfig}
	c.Gain = nil
	c.TargetFPR = nil
	c.PolicyPath = ""
	c.Policy = nil
	c.DeploymentConfig = defenseagent.DeploymentConfig{Inference: defenseagent.InferenceFloat, Govern: c.Govern, Governance: c.Governance}
}
