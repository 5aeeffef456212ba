package defenseagent

import (
	"embed"
	"fmt"
	"sync"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/rl"
)

// shippedPolicyFiles contains the default policy of each controller that has one, as policies/CONTROLLER.json.
//
//go:embed policies
var shippedPolicyFiles embed.FS

// shippedPolicyLoaders has an entry for each of shippedPolicyFiles. Each loader decodes its file once per process.
var shippedPolicyLoaders = map[string]func() (*rl.LoadedPolicy, error){
	ControllerDQN:        newShippedPolicyLoader(ControllerDQN),
	ControllerSupervised: newShippedPolicyLoader(ControllerSupervised),
}

func newShippedPolicyLoader(controller string) func() (*rl.LoadedPolicy, error) {
	return sync.OnceValues(func() (*rl.LoadedPolicy, error) { return OpenShippedPolicy(controller, rl.IntegrityCheck{}) })
}

// HasShippedPolicy reports whether the kind controller has a default for defense.policy.
func HasShippedPolicy(controller string) bool { return shippedPolicyLoaders[controller] != nil }

// NewActionTask returns the task of a policy whose input is Observation.Features, and whose outputs are indexed by [Action].
func NewActionTask() rl.Task {
	features := featureNames // The task gets a copy, since its caller may modify it.
	task := rl.Task{Name: "defense", Features: features[:]}
	for action := range ActionCount {
		task.Actions = append(task.Actions, action.String())
	}
	return task
}

// FindPolicyTask returns the Traits.PolicyTask of the registered kind controller, under its default keys.
func FindPolicyTask(controller string) *rl.Task {
	return GetTraits(config.NewChoice[ControllerConfig](controller).Value).PolicyTask
}

// OpenShippedPolicy returns the default policy of controller, for which [HasShippedPolicy] must be true.
// It returns an error if the file does not pass check.
func OpenShippedPolicy(controller string, check rl.IntegrityCheck) (*rl.LoadedPolicy, error) {
	fileBytes, err := shippedPolicyFiles.ReadFile("policies/" + controller + ".json")
	if err != nil {
		return nil, err
	}
	return check.DecodePolicy("the shipped policy "+controller, fileBytes)
}

// LoadPolicy reads a policy for the registered kind controller from path, or returns the shipped policy if path is empty.
// It returns nil and no error if controller does not use a policy.
func LoadPolicy(controller string, path config.Path) (*rl.Policy, error) {
	c := Config{PolicyPath: path}
	c.SelectController(controller)
	err := c.resolvePolicy()
	return c.Policy, err
}

// resolvePolicy loads and verifies the controller's policy, if it uses one. It sets c.PolicyFile, c.Policy and c.FixedPolicy.
func (c *Config) resolvePolicy() error {
	task := c.ControllerTraits().PolicyTask
	if task == nil {
		return nil
	}
	file, err := c.openPolicyFile(*task)
	if err != nil {
		return err
	}

	c.PolicyFile = file
	c.Policy = file.Policy
	if c.Inference == InferenceFixed {
		c.FixedPolicy, err = c.Policy.ToFixedPoint()
	}
	return err
}

// openPolicyFile returns the policy for task at c.PolicyPath, or the shipped one if that is empty,
// provided that it passes the integrity check of c.
func (c *Config) openPolicyFile(task rl.Task) (*rl.LoadedPolicy, error) {
	controller := c.Controller.Kind
	check := rl.IntegrityCheck{PinnedHash: c.PinnedHash, PublicKeyPath: string(c.SignerPath), SignaturePath: string(c.SignaturePath)}
	switch {
	case c.PolicyPath != "":
		return check.OpenPolicyForTask(string(c.PolicyPath), task)
	case !HasShippedPolicy(controller):
		return nil, fmt.Errorf("is required, since the controller %s has no shipped policy", controller)
	case check != rl.IntegrityCheck{}:
		return OpenShippedPolicy(controller, check)
	default:
		return shippedPolicyLoaders[controller]()
	}
}
