package defenseagent

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/units"
)

// The built-in kinds of Config.Controller. Package controller registers those that change the parameters.
const (
	// ControllerNone disables the defense.
	ControllerNone = "none"
	// ControllerVariance is ControllerStatic with the scores of [detect.Detector.ScoreByVariance].
	ControllerVariance = "variance"
	// ControllerStatic never changes the parameters.
	ControllerStatic = "static"
	// ControllerPID regulates the estimated false positive rate to a target.
	ControllerPID = "pid"
	// ControllerEWMA tightens the thresholds with a moving average of the block share of the suspects below theta.
	ControllerEWMA = "ewma"
	// ControllerThompson selects one of five settings by Thompson sampling.
	ControllerThompson = "thompson"
	// ControllerBandit selects actions by LinUCB.
	ControllerBandit = "bandit"
	// ControllerSupervised tightens the thresholds while a trained classifier reports an attack.
	ControllerSupervised = "supervised"
	// ControllerDQN selects actions by a trained Q-network. It is the paper's agent.
	ControllerDQN = "dqn"
)

const (
	// honestNodesPerKnownHonest makes 5% of the honest nodes, rounded up, known-honest by default.
	honestNodesPerKnownHonest = 20
	defaultCooldownRounds     = 2
	defaultVestingWindows     = 6
	// maxSpanWindows bounds the vesting period and the periods of governance.
	maxSpanWindows = 1000
)

// Config is the defense section of a scenario. It must be resolved with [Config.Resolve] before it is used in a run.
type Config struct {
	Controller       config.Choice[ControllerConfig] `yaml:"controller" shorthand:"true" help:"The controller that sets theta, alpha and the cooldown: a name, or a mapping with a kind and its keys. A defense section that omits this key implies static."`
	WindowBlocks     int                             `yaml:"window" min:"24" max:"3024" help:"The window W, in blocks, under every difficulty rule. The detector is most sensitive to waves of about this length, and updates its scores every W/12 blocks."`
	Theta            float64                         `yaml:"theta" min:"0.3" max:"0.9" help:"The score, a posterior probability, above which an operator may be flagged. It is the controller's initial value."`
	Alpha            units.Share                     `yaml:"alpha" min:"1%" max:"10%" help:"The false discovery rate of each round of tests. It is the controller's initial value."`
	Cooldown         PositiveSpan                    `yaml:"cooldown,omitempty" help:"The delay from raising a flag to confirming or releasing it, from W/12 to W/4, in blocks or as a time. Default: W/6."`
	Vesting          PositiveSpan                    `yaml:"vesting,omitempty" help:"The period during which a new flag can freeze a reward, in blocks or as a time. Default: 6W."`
	Penalty          units.Share                     `yaml:"penalty" help:"The share of a reward that is forfeited under a confirmed flag."`
	Confirmations    int                             `yaml:"confirmations" min:"1" max:"1000" help:"The depth at which a block is evaluated. The tip has depth 1."`
	KnownHonest      units.Selection                 `yaml:"known_honest,omitempty" help:"The miners from which controllers estimate the false positive rate. They can be flagged like any other miner. Default: 5% of the nodes that no mining adversary controls, drawn from the seed."`
	PolicyPath       config.Path                     `yaml:"policy,omitempty" help:"A policy file from train defense, for dqn or supervised. Default: the shipped policy."`
	Gain             *float64                        `yaml:"gain" min:"0" max:"100" help:"How strongly pid, ewma, thompson, bandit or supervised reacts or explores. Default: the controller's tuned value."`
	TargetFPR        *units.Share                    `yaml:"target_fpr" help:"The target false positive rate of pid. Default: the tuned value, 1%."`
	DeploymentConfig `yaml:",inline"`

	// Policy is nil unless the controller has a Traits.PolicyTask. Resolve sets it.
	Policy *rl.Policy `yaml:"-"`
	// BlockTime is the scenario's target block interval, and Seed is its seed. Resolve sets them.
	BlockTime units.Time `yaml:"-"`
	Seed      int64      `yaml:"-"`
}

// PositiveSpan is a span whose zero value selects a default. A scenario therefore cannot specify a length of 0.
type PositiveSpan struct{ units.Span }

// Set parses text as a span, and rejects a length of 0.
func (s *PositiveSpan) Set(text string) error {
	if err := s.Span.Set(text); err != nil {
		return err
	}
	if s.Span == (units.Span{}) {
		return fmt.Errorf("%s is out of range; it must be more than 0", text)
	}
	return nil
}

// DefaultConfig returns the config of a scenario without a defense section, in which the defense is disabled.
func DefaultConfig() Config {
	return Config{
		Controller:    config.NewChoice[ControllerConfig](ControllerNone),
		WindowBlocks:  144,
		Theta:         0.75,
		Alpha:         0.05,
		Penalty:       0.5,
		Confirmations: 6,
		Inference:     InferenceFloat,
		Governance:    defaultGovernanceConfig,
	}
}

// Resolve loads the policy, fills in the defaults that depend on other keys, and converts each span to blocks.
// honestNodes must be in ascending order. The result joins the errors of all invalid keys.
func (c *Config) Resolve(blockTime units.Time, seed int64, honestNodes []units.Node) error {
	c.BlockTime = blockTime
	c.Seed = seed

	errs := c.validateControllerKeys()
	errs = append(errs, config.WrapKeyError("policy", c.resolvePolicy()))
	errs = append(errs, c.resolveKnownHonest(honestNodes))
	for _, spec := range c.listSpanSpecs() {
		errs = append(errs, c.resolveSpan(spec))
	}
	return errors.Join(errs...)
}

// validateControllerKeys returns an error for each tuning key that is set although the controller does not use it.
func (c *Config) validateControllerKeys() (errs []error) {
	traits := c.ControllerTraits()
	if c.Gain != nil && traits.DefaultGain == nil {
		errs = append(errs, config.Errorf("gain", "does nothing under the controller %s", c.Controller.Kind))
	}
	if c.TargetFPR != nil && traits.DefaultTargetFPR == nil {
		errs = append(errs, config.Errorf("target_fpr", "does nothing under the controller %s; choose pid", c.Controller.Kind))
	}
	return errs
}

// resolveKnownHonest draws the known-honest miners from honestNodes, or checks that those that the scenario lists are honest.
func (c *Config) resolveKnownHonest(honestNodes []units.Node) error {
	if c.KnownHonest.IsEmpty() {
		c.KnownHonest.Count = (len(honestNodes) + honestNodesPerKnownHonest - 1) / honestNodesPerKnownHonest
	}
	count := c.KnownHonest.Count
	if count > len(honestNodes) {
		return config.Errorf("known_honest", "requests %d nodes, but only %d are honest", count, len(honestNodes))
	}

	if len(c.KnownHonest.Nodes) == 0 {
		shuffledNodes := slices.Clone(honestNodes)
		keyed.Shuffle(keyed.New(c.Seed, "known honest").Stream(), shuffledNodes)
		c.KnownHonest = units.SelectNodes(shuffledNodes[:count]...)
	}
	for _, node := range c.KnownHonest.Nodes {
		if _, isHonest := slices.BinarySearch(honestNodes, node); !isHonest {
			return config.Errorf("known_honest", "%s is not one of the scenario's honest nodes", node)
		}
	}
	return nil
}

// spanSpec contains the default and the inclusive range of the span that is stored under key.
type spanSpec struct {
	key                                 string
	span                                *PositiveSpan
	defaultBlocks, minBlocks, maxBlocks int
}

// listSpanSpecs returns the specs of the spans that are in use. Their limits depend on c.WindowBlocks.
func (c *Config) listSpanSpecs() []spanSpec {
	blocksPerRound := c.BlocksPerRound()
	specs := []spanSpec{
		{
			key: "cooldown", span: &c.Cooldown,
			defaultBlocks: defaultCooldownRounds * blocksPerRound, minBlocks: blocksPerRound, maxBlocks: c.computeMaxCooldownBlocks(),
		},
		{
			key: "vesting", span: &c.Vesting,
			defaultBlocks: defaultVestingWindows * c.WindowBlocks, minBlocks: blocksPerRound, maxBlocks: maxSpanWindows * c.WindowBlocks,
		},
	}
	if c.Govern {
		specs = append(specs, c.listGovernanceSpanSpecs()...)
	}
	return specs
}

// resolveSpan replaces spec.span with its length in blocks, or with the default if it is unset, and checks its range.
// A time is rounded to the nearest block. A count of rounds, which is a unit of PBFT, becomes 0 blocks and is rejected.
func (c *Config) resolveSpan(spec spanSpec) error {
	configuredSpan := spec.span.Span
	blockCount := configuredSpan.Blocks + int64((configuredSpan.Time+c.BlockTime/2)/c.BlockTime)
	if configuredSpan == (units.Span{}) {
		blockCount = int64(spec.defaultBlocks)
	}
	spec.span.Span = units.Span{Blocks: blockCount}

	if blockCount < int64(spec.minBlocks) || blockCount > int64(spec.maxBlocks) {
		return config.Errorf(spec.key, "%s is not from %d to %d blocks, which is the range for a window of %d",
			configuredSpan, spec.minBlocks, spec.maxBlocks, c.WindowBlocks)
	}
	return nil
}

// BlocksPerRound returns the number of blocks in a round.
func (c *Config) BlocksPerRound() int { return detect.ComputeBinSize(c.WindowBlocks) }

func (c *Config) computeMaxCooldownBlocks() int { return maxCooldownRounds * c.BlocksPerRound() }

// FirstScoredHeight returns the height of the first round in which the detector scores any operator.
func (c *Config) FirstScoredHeight() int { return detect.WarmupBins * c.BlocksPerRound() }

// InitialParams returns the parameters of the first round.
func (c *Config) InitialParams() Params {
	return Params{Theta: c.Theta, Alpha: float64(c.Alpha), CooldownBlocks: int(c.Cooldown.Blocks)}
}
