package environment

import (
	"fmt"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trustagent"
)

// noMaskedActions allows every action.
const noMaskedActions rl.ActionMask = 0

// Trust is the role of the agent in the ddqn trust model. A step predicts whether one validator dissents in one round,
// and its reward is 1 if the prediction is correct and -1 otherwise.
type Trust struct{}

// Task implements [Role].
func (Trust) Task() rl.Task { return trustagent.Task }

func (Trust) attachAgent(e *episode, source *scenario.Source, overrides []string) (hooks roleHooks, err error) {
	e.scenario, err = source.Resolve(overrides...)
	if err != nil {
		return hooks, err
	}
	if !e.scenario.HasCommittee() {
		return hooks, fmt.Errorf("the role trust needs the consensus pbft or hybrid, but the scenario has %s", e.scenario.Consensus.Kind)
	}

	validators := e.scenario.Validators()
	replaceModel(&e.scenario.Trust, trustagent.PredictionSource(func(verdict trustagent.Verdict) (int, error) {
		action, err := e.requestAction(verdict.State, noMaskedActions, verdict.Round, validators[verdict.ValidatorIndex])
		e.addReward(verdict.ComputeReward(action))
		return action, err
	}))
	hooks.selectRecording = func(s *scenario.Scenario, actionsPath config.Path) {
		replaceModel(&s.Trust, &trustagent.RecordedConfig{ActionsPath: actionsPath})
	}
	return hooks, nil
}

// replaceModel sets the model of c, and resets the keys that only the previous model used.
func replaceModel(c *trustagent.Config, modelConfig trustagent.ModelConfig) {
	c.Model = config.Choice[trustagent.ModelConfig]{Kind: trustagent.ModelRecorded, Value: modelConfig}
	c.PolicyPath = ""
	c.Learning = trustagent.DefaultConfig().Learning
}
