package controller

import (
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/internal/recovery"
)

// New returns the controller that c.Controller selects. c must be resolved.
//
// Its SelectAction returns an error that names the controller if that has returned an error, has panicked, or has selected
// parameters that violate a bound. That includes a failure of its construction or of an earlier Clone.
func New(c *defenseagent.Config) defenseagent.Controller { return NewWithStats(c, nil) }

// NewWithStats is like [New]. If stats is not nil and c selects fixed-point inference,
// the controller also evaluates its policy in float32, and counts in stats how often the actions match.
func NewWithStats(c *defenseagent.Config, stats *QuantizationStats) defenseagent.Controller {
	setup := c.BuildSetup()
	if c.Policy != nil {
		setup.Actor = newActor(c, stats)
	}

	checked := &checkedController{name: c.Controller.Kind}
	checked.err = recovery.Call(func() (err error) {
		checked.controller, err = c.Controller.Value.NewController(setup)
		return err
	})
	return checked
}

// checkedController validates the actions of a registered controller, and converts its panics to errors.
type checkedController struct {
	name       string
	controller defenseagent.Controller
	// err is the first failure. controller is not called after it.
	err error
}

func (c *checkedController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	var action defenseagent.ControlAction
	c.callController(func() (err error) {
		// The controller gets a copy, since the trace is written from observation.
		action, err = c.controller.SelectAction(new(*observation))
		if err != nil {
			return err
		}
		return validateAction(action, observation)
	})
	if c.err != nil {
		return action, fmt.Errorf("the defense controller %s failed at height %d: %w", c.name, observation.Round.Height, c.err)
	}
	return action, nil
}

func (c *checkedController) Clone() defenseagent.Controller {
	var clone defenseagent.Controller
	c.callController(func() error {
		clone = c.controller.Clone()
		if clone == nil {
			return errors.New("its Clone returned nil")
		}
		return nil
	})
	return &checkedController{name: c.name, controller: clone, err: c.err}
}

// callController calls function unless the controller has failed, and stores its error or panic in c.err.
func (c *checkedController) callController(function func() error) {
	if c.err == nil {
		c.err = recovery.Call(function)
	}
}

func validateAction(action defenseagent.ControlAction, observation *defenseagent.Observation) error {
	if !observation.PermitsParams(action.Params) {
		return fmt.Errorf("the action %q is not allowed: the change from %+v to %+v violates a range or a daily drift limit",
			action.Name, observation.Params, action.Params)
	}
	if action.Name == "" {
		return errors.New("ControlAction.Name is empty")
	}
	return nil
}
