package defenseagent

import (
	"cmp"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/units"
)

// ControllerConfig is the struct of scenario keys of one kind of controller. It may also implement [TraitsProvider].
type ControllerConfig interface {
	// NewController returns a controller in its initial state. It is called for each defense, of which a run may have one on
	// every node, and from concurrent runs. So it must not modify the config, and its results must share no mutable state.
	NewController(setup Setup) (Controller, error)
}

// Register adds a kind of controller that defense.controller can select by name. help is its description in the key reference,
// and newDefaultConfig returns a new ControllerConfig with the kind's default values. It panics as [config.Register] does.
func Register(name, help string, newDefaultConfig func() ControllerConfig) {
	config.Register(name, help, newDefaultConfig)
}

// Setup contains what a controller receives from the scenario, other than its own keys. It contains no label.
type Setup struct {
	// InitialParams are the parameters of the first round.
	InitialParams Params
	// BlocksPerRound is the number of blocks between two observations.
	BlocksPerRound int
	// Key is the only permitted source of randomness. It is the same on every node.
	Key Key
	// Gain and TargetFPR are defense.gain and defense.target_fpr, or their defaults in the controller's [Traits].
	Gain, TargetFPR float64
	// Actor evaluates the policy with the arithmetic of defense.inference. It is nil without a Traits.PolicyTask.
	Actor Actor
}

// Key identifies a deterministic sequence of random draws. For(purpose) and With(id) derive subkeys,
// Float(counter) returns one draw between 0 and 1, and Stream() returns the draws sequentially.
type Key = keyed.Key

// Stream returns the draws of a [Key] sequentially. A controller stores it by value, so that a clone repeats the same draws.
type Stream = keyed.Stream

// Actor evaluates a trained policy.
type Actor interface {
	// SelectAction returns the index of the highest output for state, among those that mask allows.
	SelectAction(state []float32, mask rl.ActionMask) int
}

// Traits declares which keys of the defense section a kind of controller uses. A scenario that sets an unused key is rejected.
// The zero value describes a controller that changes the parameters, and has only keys of its own.
type Traits struct {
	// IsConstant is true if the controller never changes the parameters, so that defense.govern would have no proposal.
	IsConstant bool
	// IsSequential is true if the decisions are one sequence that a reorg does not rewind. They are then not a function of the chain,
	// which defense.every_node requires.
	IsSequential bool
	// UsesVarianceTest replaces the detector's scores with those of the baseline test on the variance of block intervals.
	UsesVarianceTest bool
	// DefaultGain and DefaultTargetFPR are nil unless the controller uses defense.gain and defense.target_fpr.
	DefaultGain      *float64
	DefaultTargetFPR *units.Share
	// PolicyTask is the task that the file at defense.policy must match, such as [NewActionTask].
	// It is nil unless the controller uses that key, defense.inference, defense.pin and defense.signer.
	PolicyTask *rl.Task
}

// TraitsProvider is a [ControllerConfig] whose [Traits] are not the zero value.
type TraitsProvider interface {
	// Traits returns the traits of the kind.
	Traits() Traits
}

// SelectController sets c.Controller to the registered kind name, with its default keys.
func (c *Config) SelectController(name string) {
	c.Controller = config.NewChoice[ControllerConfig](name)
}

// ControllerTraits returns the traits of c.Controller.
func (c *Config) ControllerTraits() Traits { return GetTraits(c.Controller.Value) }

// GetTraits returns the traits that controllerConfig provides, or the zero value.
func GetTraits(controllerConfig ControllerConfig) Traits {
	if provider, ok := controllerConfig.(TraitsProvider); ok {
		return provider.Traits()
	}
	return Traits{}
}

// IsEnabled reports whether a defense runs.
func (c *Config) IsEnabled() bool { return c.Controller.Kind != ControllerNone }

// BuildSetup returns the setup of c.Controller, without an actor. c must be resolved.
func (c *Config) BuildSetup() Setup {
	// keyPurpose seeds the draws of every controller, so changing it would change digests.
	const keyPurpose = "thompson"

	traits := c.ControllerTraits()
	return Setup{
		InitialParams:  c.InitialParams(),
		BlocksPerRound: c.BlocksPerRound(),
		Key:            keyed.New(c.Seed, keyPurpose),
		Gain:           *cmp.Or(c.Gain, traits.DefaultGain, new(0.0)),
		TargetFPR:      float64(*cmp.Or(c.TargetFPR, traits.DefaultTargetFPR, new(units.Share))),
	}
}
