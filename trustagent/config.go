package trustagent

import (
	"cmp"
	"errors"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/rl"
)

// The built-in kinds of Config.Model.
const (
	// ModelNone disables trust scores.
	ModelNone = "none"
	// ModelReputation scores by the fraction of all verdicts that matched the reference.
	ModelReputation = "reputation"
	// ModelBeta scores by the mean of a beta distribution over verdicts, proposals and equivocation proofs.
	ModelBeta = "beta"
	// ModelEigenTrust scores by EigenTrust over the pairwise agreement of verdicts.
	ModelEigenTrust = "eigentrust"
	// ModelFormula scores by the trust formula with a penalty of 0.
	ModelFormula = "formula"
	// ModelDDQN scores by the trust formula with the penalty from the Double DQN.
	ModelDDQN = "ddqn"
)

// ScoringModels lists the built-in models that produce scores, from the simplest to the most complex.
var ScoringModels = []string{ModelReputation, ModelBeta, ModelEigenTrust, ModelFormula, ModelDDQN}

// The values of Config.Reference.
const (
	referenceMajority = "majority"
	referenceDecision = "decision"
)

// Config is the trust section of a scenario.
type Config struct {
	Model               config.Choice[ModelConfig] `yaml:"model" shorthand:"true" help:"How validators are scored: a name, or a mapping with a kind and its keys. A trust section that omits this key implies ddqn."`
	Weights             Weights                    `yaml:"weights" help:"The weights of the trust formula, under formula and ddqn."`
	Reference           string                     `yaml:"reference" enum:"majority,decision" help:"The verdict that counts as correct. The paper uses the round's decision, under which Byzantine validators that change the decision count as correct."`
	HalfLifeRounds      int64                      `yaml:"half_life,omitempty" min:"10" max:"1000000000" help:"The number of rounds after which evidence has half its weight. Evidence does not decay under reputation. Default: 30 for each validator, and at least 600."`
	ScoreIntervalRounds int64                      `yaml:"every" min:"1" max:"1000000000" help:"The number of rounds between scores. The last round is always scored."`
	PolicyPath          config.Path                `yaml:"policy,omitempty" help:"A policy file from train trust, with the agent's initial weights. Default: random weights."`
	Learning            LearningConfig             `yaml:"learning" help:"How the agent learns during the run, under ddqn."`
	Govern              bool                       `yaml:"govern" help:"Bar a validator in the lowest tier from proposing, and then remove it from the committee. Each change is committed in a block."`
	GraceRounds         int64                      `yaml:"grace" min:"1" max:"1000000000" help:"The number of rounds for which a validator is barred from proposing. It is then removed from the committee if it is still in the lowest tier or was barred before, and otherwise restored as a proposer."`
}

// Weights contains the weights of the trust formula, under the paper's names. See [Weights.ComputeScore].
type Weights struct {
	Alpha float64 `yaml:"alpha" json:"alpha" min:"0" max:"1000" help:"The weight of verdicts that match the majority, which raise the score."`
	Beta  float64 `yaml:"beta" json:"beta" min:"0" max:"1000" help:"The weight of verdicts that oppose the majority, which lower the score."`
	Delta float64 `yaml:"delta" json:"delta" min:"0" max:"1000" help:"The weight of proposals: accepted ones raise the score, and rejected ones lower it."`
	Gamma float64 `yaml:"gamma" json:"gamma" min:"0" max:"1000" help:"The weight of dissents that the agent predicted, which lower the score."`
}

// LearningConfig contains the hyperparameters of the Double DQN. The defaults are the paper's.
type LearningConfig struct {
	Frozen             bool    `yaml:"frozen" help:"Use the policy without updating its weights."`
	LearningRate       float64 `yaml:"learning_rate" above:"0" max:"1" help:"Adam's step size."`
	Discount           float64 `yaml:"discount" min:"0" max:"0.9999" help:"The discount factor of future rewards."`
	BatchSize          int     `yaml:"batch" min:"1" max:"4096" help:"The number of transitions in one update."`
	ReplayCapacity     int     `yaml:"replay" min:"1" max:"10000000" help:"The capacity of the replay buffer, in transitions."`
	UpdateInterval     int     `yaml:"update_every" min:"1" help:"The number of steps between updates. A step is one validator's verdict."`
	TargetSyncInterval int     `yaml:"target_every" min:"1" help:"The number of steps between copies to the target network."`
}

// DefaultConfig returns the defaults that do not depend on the rest of a scenario. [Config.ResolveDefaults] sets the others.
func DefaultConfig() Config {
	return Config{
		Model:               config.NewChoice[ModelConfig](ModelNone),
		Weights:             Weights{Alpha: 1, Beta: 1.2, Delta: 0.8, Gamma: 0.5},
		Reference:           referenceMajority,
		ScoreIntervalRounds: 10,
		GraceRounds:         100,
		Learning: LearningConfig{
			LearningRate:       1e-3,
			Discount:           0.99,
			BatchSize:          64,
			ReplayCapacity:     20_000,
			UpdateInterval:     1,
			TargetSyncInterval: 1000,
		},
	}
}

// ResolveDefaults sets HalfLifeRounds from validatorCount if it is 0.
func (c *Config) ResolveDefaults(validatorCount int) {
	const (
		minHalfLifeRounds = 600
		// proposalsPerHalfLife is about the smallest number of proposals from which a validator's rejection rate can be estimated.
		proposalsPerHalfLife = 30
	)
	if c.HalfLifeRounds == 0 {
		c.HalfLifeRounds = max(minHalfLifeRounds, proposalsPerHalfLife*int64(validatorCount))
	}
}

// computeDecayFactor returns the factor per round that halves evidence after HalfLifeRounds rounds.
func (c *Config) computeDecayFactor() float64 { return portable.Pow(0.5, 1/float64(c.HalfLifeRounds)) }

// Check implements [config.Checker].
func (c *Config) Check() error {
	var errs []error
	if c.Weights == (Weights{}) {
		errs = append(errs, config.Errorf("weights", "are all zero, so the score is undefined; set at least one above 0"))
	}
	if c.Learning.Frozen && c.PolicyPath == "" {
		errs = append(errs, config.Errorf("learning.frozen", "needs trust.policy, or the agent would keep its random weights"))
	}
	if c.Learning.ReplayCapacity < c.Learning.BatchSize {
		errs = append(errs, config.Errorf("learning.replay", "is %d transitions, fewer than a batch of %d; "+
			"increase it or decrease trust.learning.batch", c.Learning.ReplayCapacity, c.Learning.BatchSize))
	}
	if c.PolicyPath != "" {
		_, err := c.readPolicy()
		errs = append(errs, config.WrapKeyError("policy", err))
	}
	return errors.Join(errs...)
}

// readPolicy reads the file at c.PolicyPath. Under a model without a learner, it must be a policy for ModelDDQN.
func (c *Config) readPolicy() (*rl.Policy, error) {
	task := cmp.Or(c.getModelTraits().policyTask, &Task)
	return rl.ReadPolicyForTask(string(c.PolicyPath), *task)
}

// ListUnusedKeyNotes returns a note for each key that differs from its default but has no effect under the other settings.
// It returns none under ModelNone.
func (c *Config) ListUnusedKeyNotes() []string {
	if !c.IsEnabled() {
		return nil
	}

	var notes []string
	addNote := func(key, requirement string) {
		notes = append(notes, "trust."+key+" does nothing unless "+requirement)
	}
	defaults := DefaultConfig()
	usesWeights := c.getModelTraits().usesWeights
	if c.Weights != defaults.Weights && !usesWeights {
		addNote("weights", "trust.model is formula or ddqn")
	}
	if c.Weights.Gamma != defaults.Weights.Gamma && usesWeights && !c.HasPenalty() {
		addNote("weights.gamma", "trust.model is ddqn")
	}
	if c.Learning != defaults.Learning && !c.HasLearner() {
		addNote("learning", "trust.model is ddqn")
	}
	if c.PolicyPath != "" && !c.HasLearner() {
		addNote("policy", "trust.model is ddqn")
	}
	if c.GraceRounds != defaults.GraceRounds && !c.Govern {
		addNote("grace", "trust.govern is true")
	}
	return notes
}

// BuildSettings returns the settings of a learner with these hyperparameters, and with the paper's network and exploration schedule.
func (l LearningConfig) BuildSettings(seed int64) rl.Settings {
	return rl.Settings{
		Seed:         seed,
		Hidden:       []int{64, 64},
		Double:       true,
		Loss:         rl.HuberLoss,
		Discount:     l.Discount,
		LearningRate: l.LearningRate,
		Batch:        l.BatchSize,
		UpdateEvery:  l.UpdateInterval,
		TargetEvery:  l.TargetSyncInterval,
		Replay:       rl.ReplaySettings{Kind: rl.UniformReplay, Size: l.ReplayCapacity},
		Exploration:  rl.ExplorationSchedule{Start: 1, End: 0.05, Decay: 0.95},
		// Every feature is already a fraction or a bounded ratio.
		Scaling: rl.ScalingSettings{Kind: rl.NoScaling},
	}
}
