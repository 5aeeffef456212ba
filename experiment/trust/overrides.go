package trust

// This file applies the overrides of a training, and rejects those that it would ignore.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trustagent"
)

// keysUnusedInTraining are the trust keys, other than trust.model, that affect only a live run.
var keysUnusedInTraining = []string{"trust.policy", "trust.every", "trust.govern", "trust.grace", "trust.learning.frozen"}

// validateTrainingOverrides returns an error for the first override that would have no effect on a training.
func validateTrainingOverrides(overrides []string) error {
	for _, override := range overrides {
		setsKey := func(key string) bool { return options.SetsKey(override, key) }
		_, value, _ := strings.Cut(override, "=")
		switch {
		case !setsKey("trust"):
			return fmt.Errorf("--set %s: only trust keys can be set, because the runs are complete", override)
		case setsKey("trust.model") && !strings.EqualFold(strings.TrimSpace(value), trustagent.ModelDDQN):
			return newUntrainableModelError(value)
		case slices.ContainsFunc(keysUnusedInTraining, setsKey):
			return fmt.Errorf("--set %s would do nothing: training starts from random weights, on runs that are complete; "+
				"only trust keys other than %s can be set", override, strings.Join(keysUnusedInTraining, ", "))
		}
	}
	return nil
}

func newUntrainableModelError(model string) error {
	return fmt.Errorf("--set trust.model=%s: only the model ddqn is trained; compare the other models with eval trust", model)
}

// loadCommitteeScenario returns the scenario of the run in directory, with overrides applied. It checks for a committee
// before it applies them, so that a missing committee is not reported as an invalid trust key.
func loadCommitteeScenario(directory string, overrides []string) (*scenario.Scenario, error) {
	storedScenario, err := scenario.LoadStored(directory)
	if err != nil {
		return nil, err
	}
	if !storedScenario.HasCommittee() {
		return nil, fmt.Errorf("%s has no validators to learn from: its consensus is %s", directory, storedScenario.Consensus.Kind)
	}

	// The run's own model is removed, so that any model in the result is from an override of the whole trust section.
	// trust.govern would require a model, and the run's reconfigurations are already in its trace.
	s, err := scenario.LoadStored(directory, slices.Concat([]string{"trust.model=none", "trust.govern=false"}, overrides)...)
	if err != nil {
		return nil, err
	}
	if model := s.Trust.Model.Kind; model != trustagent.ModelNone && model != trustagent.ModelDDQN {
		return nil, newUntrainableModelError(model)
	}
	return s, nil
}
