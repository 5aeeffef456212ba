package controller

import "github.com/wavetank/wavetank/defenseagent"

// dqnController selects the allowed action with the highest Q-value. It does not update its policy during a run.
type dqnController struct{ actor defenseagent.Actor }

func (c dqnController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	action := c.actor.SelectAction(observation.Features[:], observation.Mask)
	return observation.ApplyAction(defenseagent.Action(action)), nil
}

func (c dqnController) Clone() defenseagent.Controller { return c }
