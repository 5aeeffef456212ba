package scenario

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/defenseagent"
	_ "github.com/wavetank/wavetank/defenseagent/controller" // registers the built-in controllers
	"github.com/wavetank/wavetank/trustagent"
)

// HasDefense reports whether a defense runs.
func (s *Scenario) HasDefense() bool { return s.Defense.IsEnabled() }

// resolveDefense validates and resolves the keys under defense. It needs the adversaries' nodes.
func (s *Scenario) resolveDefense(isKeySet func(path string) bool) error {
	if isKeySet("defense") && !isKeySet("defense.controller.kind") {
		s.Defense.SelectController(defenseagent.ControllerStatic)
	}

	// An unset variable in a template must not disable the integrity check.
	if isKeySet("defense.pin") && s.Defense.PinnedHash == "" {
		return config.Errorf("defense.pin", "is empty; give the hash that `wavetank policy show` prints, or remove the key")
	}
	if err := s.Defense.ValidateDeployment(s.Nodes); err != nil || !s.HasDefense() {
		return config.WrapKeyError("defense", err)
	}
	return config.WrapKeyError("defense", s.Defense.Resolve(s.Mining.BlockTime, s.Seed, s.listHonestMiners()))
}

// resolveTrust fills in the defaults under trust, and validates the keys that depend on them.
func (s *Scenario) resolveTrust(isKeySet func(path string) bool) error {
	if !s.HasCommittee() {
		return nil
	}

	// ModelDDQN is the only model that uses all keys of the section.
	if isKeySet("trust") && !isKeySet("trust.model.kind") {
		s.Trust.SelectModel(trustagent.ModelDDQN)
	}
	if s.Trust.Govern && !s.Trust.IsEnabled() {
		return config.Errorf("trust.govern", "needs trust scores; set trust.model to a model other than none")
	}
	s.Trust.ResolveDefaults(len(s.Validators()))
	return nil
}
