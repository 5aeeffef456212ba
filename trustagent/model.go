package trustagent

import (
	"context"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
)

// ModelConfig is the struct of scenario keys of one kind of trust model.
type ModelConfig interface {
	// NewModel returns a model that has observed no round. It is called from concurrent runs, so it must not modify the config.
	NewModel(setup Setup) (Model, error)
}

// Register adds a kind of model that trust.model can select by name. help is its description in the key reference,
// and newDefaultConfig returns a new ModelConfig with the kind's default values. It panics as [config.Register] does.
func Register(name, help string, newDefaultConfig func() ModelConfig) {
	config.Register(name, help, newDefaultConfig)
}

// Model scores validators by their votes. It needs no running network, so it scores a live run and recorded votes alike.
//
// Its methods are called from one goroutine, and may block until ctx is canceled. An error, a panic or an invalid score
// stops the [Agent], and makes a live run invalid.
type Model interface {
	// ObserveRound receives each round once, in ascending order.
	ObserveRound(ctx context.Context, round *Round) error
	// ComputeScores returns a score from 0 to 100 for each validator index, including those of removed validators.
	// A lower score is more suspect. How often it is called depends on trust.every, so it must not affect later scores.
	//
	// terms has each validator's row of the trust table, in which all but Score and Tier is set. It is valid only during the call.
	ComputeScores(ctx context.Context, terms []trace.TrustScore) ([]float64, error)
}

// Setup contains what a model receives from the scenario, other than its own keys. It contains no label.
type Setup struct {
	// ValidatorCount is the size of the initial committee. A validator index is less than it.
	ValidatorCount int
	// DecayFactor is the factor per round that halves a sum after trust.half_life rounds.
	DecayFactor float64
	// Key is the only permitted source of randomness.
	Key Key

	// The built-in models share the keys of config, and the agent's evidence, from which the terms are computed.
	config              *Config
	evidenceByValidator []validatorEvidence
	// policy is nil unless a model with a policyTask starts from trained weights. seed is the seed of its learner.
	policy *rl.Policy
	seed   int64
}

// Key identifies a deterministic sequence of random draws. For(purpose) and With(id) derive subkeys,
// Float(counter) returns one draw between 0 and 1, and Stream() returns the draws sequentially.
type Key = keyed.Key

// Stream returns the draws of a [Key] sequentially, through Float(), Between(low, high), IntN(n), Normal() and Exp().
type Stream = keyed.Stream

// modelTraits declares which keys of the trust section a built-in model uses. Other models have only keys of their own.
type modelTraits struct {
	usesWeights bool
	// hasPenalty is true if the model uses trust.weights.gamma.
	hasPenalty bool
	// policyTask is nil unless the model uses trust.policy and trust.learning.
	policyTask *rl.Task
}

func (c *Config) getModelTraits() modelTraits {
	if provider, ok := c.Model.Value.(interface{ getTraits() modelTraits }); ok {
		return provider.getTraits()
	}
	return modelTraits{}
}

// SelectModel sets c.Model to the registered kind name, with its default keys.
func (c *Config) SelectModel(name string) { c.Model = config.NewChoice[ModelConfig](name) }

// IsEnabled reports whether validators are scored.
func (c *Config) IsEnabled() bool { return c.Model.Kind != ModelNone }

// HasPenalty reports whether the model's scores include the penalty for predicted dissents.
func (c *Config) HasPenalty() bool { return c.getModelTraits().hasPenalty }

// HasLearner reports whether the model uses c.Learning and c.PolicyPath.
func (c *Config) HasLearner() bool { return c.getModelTraits().policyTask != nil }
