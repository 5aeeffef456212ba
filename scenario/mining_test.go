package scenario

import (
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

func TestFutureLimitDefaultsToThatOfDifficultyRule(t *testing.T) {
	for keys, expected := range map[string]units.Time{
		"block_time: 13s, difficulty: {kind: etc}":                   15 * units.Second,
		"block_time: 26s, difficulty: {kind: etc}":                   30 * units.Second,
		"block_time: 1s, difficulty: {kind: etc}":                    15 * units.Second,
		"block_time: 13s, difficulty: {kind: etc}, future_limit: 1m": units.Minute,
		"block_time: 150s, difficulty: {kind: dgw}":                  2 * units.Hour,
		"block_time: 90s, difficulty: {kind: dgw}":                   2 * units.Hour,
		"difficulty: {kind: bitcoin}":                                2 * units.Hour,
		"block_time: 1m, difficulty: {kind: lwma}":                   12 * units.Minute,
	} {
		s := mustResolve(t, "{duration: 1h, nodes: 2, mining: {"+keys+"}}")
		if actual := miner.NewRules(s.Mining).FutureLimit; actual != expected {
			t.Errorf("%s: future limit = %s, expected %s", keys, actual, expected)
		}
	}
}

func TestDefenseSectionImpliesStaticController(t *testing.T) {
	for _, testCase := range []struct {
		keys      string
		overrides []string
		expected  string
	}{
		{keys: "defense: {window: 48}", expected: defenseagent.ControllerStatic},
		{keys: "defense: {controller: {}}", expected: defenseagent.ControllerStatic},
		{keys: "defense: {controller: {kind: pid}}", expected: defenseagent.ControllerPID},
		{keys: "defense: {}", expected: defenseagent.ControllerStatic},
		{overrides: []string{"defense.theta=0.5"}, expected: defenseagent.ControllerStatic},
		{keys: "defense: {controller: pid}", overrides: []string{"defense.controller=null"}, expected: defenseagent.ControllerStatic},
		{keys: "defense: {window: 48, controller: none}", expected: defenseagent.ControllerNone},
		{keys: "defense: {window: 48}", overrides: []string{"defense=null"}, expected: defenseagent.ControllerNone},
		{overrides: []string{"defense.theta=null"}, expected: defenseagent.ControllerNone},
		{expected: defenseagent.ControllerNone},
	} {
		s := mustResolve(t, "duration: 1d\nnodes: 4\n"+testCase.keys, testCase.overrides...)
		reloaded := mustResolve(t, encodeScenario(t, s))
		if s.Defense.Controller.Kind != testCase.expected || reloaded.Defense.Controller.Kind != testCase.expected {
			t.Errorf("%q with %q: controller = %s, and %s after storing; expected %s",
				testCase.keys, testCase.overrides, s.Defense.Controller.Kind, reloaded.Defense.Controller.Kind, testCase.expected)
		}
	}
}
