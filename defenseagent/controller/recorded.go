package controller

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/internal/actionlog"
)

// KindRecorded is the name of the controller that replays the actions of an outside agent.
const KindRecorded = "recorded"

func init() {
	defenseagent.Register(KindRecorded, "Replays the actions of an episode of `wavetank env`.",
		func() defenseagent.ControllerConfig { return &RecordedConfig{} })
}

// RecordedConfig contains the keys of [KindRecorded].
type RecordedConfig struct {
	ActionsPath config.Path `yaml:"actions" required:"true" help:"The file with the action of each round."`

	entries []actionlog.Entry
}

// Check implements [config.Checker]. It reads the actions.
func (c *RecordedConfig) Check() (err error) {
	c.entries, err = actionlog.ReadFile(string(c.ActionsPath), defenseagent.NewActionTask().Actions)
	return config.WrapKeyError("actions", err)
}

// Traits implements [defenseagent.TraitsProvider].
func (*RecordedConfig) Traits() defenseagent.Traits { return ActionSource(nil).Traits() }

// NewController implements [defenseagent.ControllerConfig].
func (c *RecordedConfig) NewController(defenseagent.Setup) (defenseagent.Controller, error) {
	cursor := actionlog.Cursor{Entries: c.entries}
	return ActionSource(func(observation *defenseagent.Observation) (int, error) {
		return cursor.TakeAction(int64(observation.Round.Height))
	}), nil
}

// ActionSource is a controller, and its own config, whose decisions are made outside the defense. It returns the index of a
// [defenseagent.Action]. A reorg does not rewind it: it is called again for each round that the defense evaluates again.
type ActionSource func(observation *defenseagent.Observation) (action int, err error)

// Traits implements [defenseagent.TraitsProvider].
func (ActionSource) Traits() defenseagent.Traits { return defenseagent.Traits{IsSequential: true} }

// NewController implements [defenseagent.ControllerConfig].
func (source ActionSource) NewController(defenseagent.Setup) (defenseagent.Controller, error) {
	return source, nil
}

// SelectAction implements [defenseagent.Controller].
func (source ActionSource) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	action, err := source(observation)
	return observation.ApplyAction(defenseagent.Action(action)), err
}

// Clone implements [defenseagent.Controller].
func (source ActionSource) Clone() defenseagent.Controller { return source }
