package scenario

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/trustagent"
)

func TestNotesNameKeyThatNeedsAnotherKey(t *testing.T) {
	testCases := []struct{ keys, expectedKey string }{
		{"mining: {block_size: 8MB}", "mining.block_size"},
		{"mining: {block_size: 8MB}, network: {bandwidth: 10Mbit}", ""},
		{"mining: {block_size: 1MB}", ""},
		{"trust: {model: beta, weights: {alpha: 3}}", "trust.weights"},
		{"trust: {model: formula, weights: {alpha: 3}}", ""},
		{"trust: {model: formula, weights: {gamma: 3}}", "trust.weights.gamma"},
		{"trust: {model: formula, learning: {batch: 8}}", "trust.learning"},
		{"trust: {model: ddqn, learning: {batch: 8}, grace: 5}", "trust.grace"},
		{"trust: {model: beta, govern: true, grace: 5}", ""},
	}
	for _, testCase := range testCases {
		notes := mustResolve(t, "{duration: 1d, consensus: hybrid, "+testCase.keys+"}").Notes()
		actualKey, _, _ := strings.Cut(strings.Join(notes, ""), " does nothing")
		if actualKey != testCase.expectedKey || len(notes) > 1 {
			t.Errorf("%s: the notes are %q, expected one about %q", testCase.keys, notes, testCase.expectedKey)
		}
	}
}

func TestTrustSectionImpliesModel(t *testing.T) {
	for keys, expected := range map[string]string{
		"trust: {every: 5}":              trustagent.ModelDDQN,
		"trust: {govern: true}":          trustagent.ModelDDQN,
		"trust: {every: 5, model: none}": trustagent.ModelNone,
		"":                               trustagent.ModelNone,
	} {
		s := mustResolve(t, "duration: 1d\nconsensus: hybrid\n"+keys)
		reloaded := mustResolve(t, encodeScenario(t, s))
		if s.Trust.Model.Kind != expected || reloaded.Trust.Model.Kind != expected || len(s.Notes()) > 0 {
			t.Errorf("%q: model = %s, and %s after storing, with the notes %q; expected %s and no note",
				keys, s.Trust.Model.Kind, reloaded.Trust.Model.Kind, s.Notes(), expected)
		}
	}
}
