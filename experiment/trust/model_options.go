package trust

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trustagent"
)

// keysUnusedInScoring are the trust keys that affect only a live run.
var keysUnusedInScoring = []string{"trust.every", "trust.govern", "trust.grace"}

// ModelOptions selects and configures the trust model that scores recorded votes.
type ModelOptions struct {
	// ModelName and PolicyPath replace trust.model and trust.policy, unless they are empty.
	ModelName, PolicyPath string
	// Overrides may set only trust keys.
	Overrides []string
}

// listOverrides returns the options as overrides of a scenario. It returns an error for one that cannot affect a final score.
func (o ModelOptions) listOverrides() ([]string, error) {
	for _, override := range o.Overrides {
		setsKey := func(key string) bool { return options.SetsKey(override, key) }
		if !setsKey("trust") || slices.ContainsFunc(keysUnusedInScoring, setsKey) {
			return nil, fmt.Errorf("--set %s would do nothing to recorded votes; only trust keys other than %s can be set",
				override, strings.Join(keysUnusedInScoring, ", "))
		}
	}

	var flagOverrides []string
	if o.ModelName != "" {
		if err := validateModelName(o.ModelName); err != nil {
			return nil, err
		}
		flagOverrides = append(flagOverrides, "trust.model="+o.ModelName)
	}
	if o.PolicyPath != "" {
		if _, err := rl.ReadPolicyForTask(o.PolicyPath, trustagent.Task); err != nil {
			return nil, fmt.Errorf("--policy: %w", err)
		}
		// A relative path in an override would be relative to a run's scenario file.
		policyPath, err := filepath.Abs(o.PolicyPath)
		if err != nil {
			return nil, err
		}
		flagOverrides = append(flagOverrides, "trust.policy="+strconv.Quote(policyPath))
	}
	return slices.Concat(flagOverrides, o.Overrides), nil
}

func validateModelName(name string) error {
	var names []string
	for _, kind := range new(modelChoice).Kinds() {
		// The actions of a recorded model fit only the run that stores them.
		if kind.Name != trustagent.ModelNone && kind.Name != trustagent.ModelRecorded {
			names = append(names, kind.Name)
		}
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("--model: there is no model %q; choose from %s", name, strings.Join(names, ", "))
	}
	return nil
}

// BuildConfigForEachModel returns the default trust keys with the options applied, once for each model that scores validators.
// The caller must call [trustagent.Config.ResolveDefaults].
func (o ModelOptions) BuildConfigForEachModel() ([]trustagent.Config, error) {
	c, err := o.buildConfig()
	if err != nil {
		return nil, err
	}
	if index := slices.IndexFunc(o.Overrides, isModelOverride); index >= 0 && isBuiltInModel(c.Model.Kind) {
		return nil, fmt.Errorf("--set %s would do nothing, since every built-in model is evaluated", o.Overrides[index])
	}

	var configs []trustagent.Config
	for _, model := range listScoringModels(c.Model) {
		c.Model = model
		configs = append(configs, c)
	}
	return configs, nil
}

// buildConfig returns the default trust keys with the options applied. The caller must call [trustagent.Config.ResolveDefaults].
func (o ModelOptions) buildConfig() (trustagent.Config, error) {
	overrides, err := o.listOverrides()
	if err != nil {
		return trustagent.Config{}, err
	}
	document, err := config.ParseDocument("--set", []byte("trust: {}"))
	if err != nil {
		return trustagent.Config{}, err
	}
	document, err = document.ApplyOverrides(overrides...)
	if err != nil {
		return trustagent.Config{}, err
	}

	root := struct {
		Trust trustagent.Config `yaml:"trust"`
	}{Trust: trustagent.DefaultConfig()}
	if err := document.Decode(&root, "").Err(); err != nil {
		return trustagent.Config{}, err
	}
	return o.completeConfig(root.Trust)
}

// completeConfig selects ddqn if c has no model. It returns an error if the model cannot use o.PolicyPath.
func (o ModelOptions) completeConfig(c trustagent.Config) (trustagent.Config, error) {
	if !c.IsEnabled() {
		c.SelectModel(trustagent.ModelDDQN)
	}
	if o.PolicyPath != "" && !c.HasLearner() {
		return c, fmt.Errorf("--policy does nothing under the model %s; use --model ddqn", c.Model.Kind)
	}
	return c, nil
}
