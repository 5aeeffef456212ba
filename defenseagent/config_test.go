package defenseagent_test

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
)

func TestConfigKeysEachChangeTrace(t *testing.T) {
	baseOverrides := []string{"duration=10d", "adversaries.wave.nodes=8"}
	defaultDigest := runtest.RunInMemory(t, waveScenario, baseOverrides...).Digest
	overrideByDigest := map[string]string{defaultDigest: "the defaults"}

	overrides := []string{
		"window=120", "theta=0.4", "alpha=1%", "cooldown=6h", "vesting=300 blocks", "penalty=20%", "confirmations=30", "known_honest=30",
	}
	for _, override := range overrides {
		digest := runtest.RunInMemory(t, waveScenario, append(baseOverrides, "defense."+override)...).Digest
		if duplicate, isDuplicate := overrideByDigest[digest]; isDuplicate {
			t.Errorf("%s has the same digest as %s, expected a different trace", override, duplicate)
		}
		overrideByDigest[digest] = override
	}
}

func TestConfigRejectsInvalidKeys(t *testing.T) {
	source, err := scenario.Parse("test.yaml", []byte(waveScenario))
	if err != nil {
		t.Fatal(err)
	}

	tests := []struct{ override, expectedError string }{
		{override: "cooldown=100 blocks", expectedError: "defense.cooldown: 100 blocks is not from 12 to 36 blocks"},
		{override: "vesting=5 rounds", expectedError: "defense.vesting: 5 rounds is not from 12"},
		{override: "vesting=0 blocks", expectedError: "defense.vesting: 0 blocks is out of range"},
		{override: "cooldown=0s", expectedError: "defense.cooldown: 0s is out of range"},
		{override: "known_honest=48", expectedError: "only 47 are honest"},
		{override: "known_honest=n0-n47", expectedError: "is not one of the scenario's honest nodes"},
		{override: "theta=0.95", expectedError: "defense.theta"},
		{override: "gain=2", expectedError: "does nothing under the controller static"},
		{override: "policy=go.mod", expectedError: "defense.policy"},
	}
	for _, test := range tests {
		_, err := source.Resolve("defense." + test.override)
		if err == nil || !strings.Contains(err.Error(), test.expectedError) {
			t.Errorf("%s: error = %v, expected it to contain %q", test.override, err, test.expectedError)
		}
	}
}

func TestShippedPoliciesMatchControllerTasks(t *testing.T) {
	for _, controller := range []string{defenseagent.ControllerDQN, defenseagent.ControllerSupervised} {
		policy, err := defenseagent.LoadPolicy(controller, "")
		if err != nil {
			t.Errorf("loading the policy of %s: %v", controller, err)
			continue
		}
		if err := policy.Task.CheckCompatibility(*defenseagent.FindPolicyTask(controller)); err != nil {
			t.Errorf("the policy of %s is incompatible with its task: %v", controller, err)
		}
	}
}
