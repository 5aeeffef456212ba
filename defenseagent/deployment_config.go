package defenseagent

import (
	"errors"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/units"
)

// The values of DeploymentConfig.Inference.
const (
	// InferenceFloat evaluates the policy in float32.
	InferenceFloat = "float"
	// InferenceFixed evaluates the policy in 32-bit fixed point.
	InferenceFixed = "fixed"
)

// maxReplicaCount bounds the number of nodes under every_node, because each of them then has its own detector.
const maxReplicaCount = 1024

// DeploymentConfig contains the keys that model the deployment of a controller on a real network.
type DeploymentConfig struct {
	Inference     string           `yaml:"inference" enum:"float,fixed" help:"Whether the policy of dqn or supervised is evaluated in float32 or in 32-bit integers."`
	PinnedHash    string           `yaml:"pin,omitempty" help:"The SHA-256 that the policy file must have, as policy show prints it."`
	SignerPath    config.Path      `yaml:"signer,omitempty" help:"The public key file with which the signature of the policy file is verified."`
	SignaturePath config.Path      `yaml:"signature,omitempty" help:"The signer's signature of the policy file, from policy sign."`
	EveryNode     bool             `yaml:"every_node" help:"Every node runs the defense on its own chain, and the run fails if two nodes decide differently on the same block. It supports up to 1,024 nodes."`
	Govern        bool             `yaml:"govern" help:"The controller only proposes parameters. Miners vote on them in their blocks."`
	Governance    GovernanceConfig `yaml:"governance" help:"The rules of the vote, under govern."`

	// PolicyFile is the file from which Config.Policy was loaded, or nil if the controller has no policy. [Config.Resolve] sets it.
	PolicyFile *rl.LoadedPolicy `yaml:"-"`
	// FixedPolicy is Config.Policy in fixed point. [Config.Resolve] sets it under InferenceFixed.
	FixedPolicy *rl.FixedPointPolicy `yaml:"-"`
}

// GovernanceConfig contains the rules by which proposals are activated and rolled back.
// The defaults are the paper's, except for VotingPeriod, which the paper does not specify.
type GovernanceConfig struct {
	ShadowPeriod           PositiveSpan `yaml:"shadow,omitempty" help:"The period before the vote in which a proposal is evaluated but not enforced, in blocks or as a time. Default: 7W."`
	VotingPeriod           PositiveSpan `yaml:"vote,omitempty" help:"The period whose blocks vote on a proposal. It passes if more than half of them approve. Default: W."`
	GracePeriod            PositiveSpan `yaml:"grace,omitempty" help:"The delay from the end of a successful vote to the activation of the proposal. Default: W."`
	MinProposalInterval    PositiveSpan `yaml:"cadence,omitempty" help:"The minimum interval between two proposals. Default: 14W."`
	ApproveFPR             units.Share  `yaml:"approve_fpr" help:"The maximum false positive rate in the shadow period at which honest miners approve a proposal."`
	RollbackFPR            units.Share  `yaml:"rollback_fpr" help:"The false positive rate after an activation above which honest miners vote for a rollback."`
	RollbackIntervalGrowth units.Share  `yaml:"rollback_delay" help:"The growth of the block interval after an activation, beyond two standard errors, above which honest miners vote for a rollback."`
}

// defaultGovernanceConfig leaves the spans unset, because their defaults depend on the window.
var defaultGovernanceConfig = GovernanceConfig{ApproveFPR: 0.05, RollbackFPR: 0.15, RollbackIntervalGrowth: 0.1}

// listGovernanceSpanSpecs returns the specs of the spans in c.Governance.
func (c *Config) listGovernanceSpanSpecs() []spanSpec {
	rules := &c.Governance
	blocksPerRound := c.BlocksPerRound()
	window := c.WindowBlocks
	maxBlocks := maxSpanWindows * window
	return []spanSpec{
		{key: "governance.shadow", span: &rules.ShadowPeriod, defaultBlocks: 7 * window, minBlocks: blocksPerRound, maxBlocks: maxBlocks},
		{key: "governance.vote", span: &rules.VotingPeriod, defaultBlocks: window, minBlocks: 1, maxBlocks: maxBlocks},
		{key: "governance.grace", span: &rules.GracePeriod, defaultBlocks: window, minBlocks: 1, maxBlocks: maxBlocks},
		{
			key: "governance.cadence", span: &rules.MinProposalInterval,
			defaultBlocks: 14 * window, minBlocks: blocksPerRound, maxBlocks: maxBlocks,
		},
	}
}

// ValidateDeployment returns an error for each deployment key that would have no effect, or that lacks a key that it depends on.
// nodeCount is the number of nodes in the scenario.
//
// It must be called even if the defense is disabled. Otherwise a requested integrity check would be skipped silently,
// and the files that the keys name would be copied to the run directory without validation.
func (c *Config) ValidateDeployment(nodeCount int) error {
	var errs []error
	rejectIf := func(isInvalid bool, key, format string, args ...any) {
		if isInvalid {
			errs = append(errs, config.Errorf(key, format, args...))
		}
	}

	traits := c.ControllerTraits()
	if traits.PolicyTask == nil {
		const noPolicyFormat = "does nothing under the controller %s; choose dqn or supervised"
		rejectIf(c.PolicyPath != "", "policy", noPolicyFormat, c.Controller.Kind)
		rejectIf(c.Inference == InferenceFixed, "inference", noPolicyFormat, c.Controller.Kind)
		rejectIf(c.PinnedHash != "", "pin", noPolicyFormat, c.Controller.Kind)
		rejectIf(c.SignerPath != "", "signer", noPolicyFormat, c.Controller.Kind)
	}

	rejectIf(c.SignerPath != "" && c.SignaturePath == "", "signer", "needs defense.signature, the file that `wavetank policy sign` wrote")
	rejectIf(c.SignerPath == "" && c.SignaturePath != "", "signature", "needs defense.signer, the public key that verifies it")

	rejectIf(c.EveryNode && !c.IsEnabled(), "every_node", "needs a defense to run; set defense.controller")
	rejectIf(c.EveryNode && traits.IsSequential, "every_node",
		"needs a controller that each node can run; the controller %s has the decisions for one chain only", c.Controller.Kind)
	rejectIf(c.EveryNode && nodeCount > maxReplicaCount, "every_node",
		"supports at most %d nodes, but the scenario has %d", maxReplicaCount, nodeCount)

	rejectIf(c.Govern && traits.IsConstant, "govern",
		"needs a controller that has something to propose, such as dqn; %s never changes the parameters", c.Controller.Kind)
	rejectIf(!c.Govern && c.Governance != defaultGovernanceConfig, "governance", "does nothing unless defense.govern is true")
	return errors.Join(errs...)
}
