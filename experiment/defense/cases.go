package defense

import (
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/scenario"
)

// scoredAdversaryName is the name of the adversary whose profit is reported.
const scoredAdversaryName = "wave"

// Case is one attack on the testbed. The adversary whose profit is reported is named wave.
type Case struct {
	Name        string `json:"name"`
	Description string `json:"about"`
	// Overrides turn the testbed into this case.
	Overrides []string `json:"settings"`
}

// tuningCaseNames lists the cases that the controllers are tuned on, with other seeds than those of the evaluation.
// Their attacks are of the kinds that the agent trains on.
var tuningCaseNames = []string{"square", "split-8", "split-38", "low", "low-8", "honest"}

// ListCases returns the cases of `wavetank eval defense`. A number in parentheses in a description is a section of the paper.
func ListCases() []Case {
	cases := []Case{
		newWaveCase("adaptive", "the paper's adversary, which adapts to its flags (4.2)", "amplitude: 90%, adaptive: true"),
		newWaveCase("adaptive-8", "the adaptive adversary over 8 identities", "amplitude: 90%, adaptive: true, nodes: 8"),
		newWaveCase("square", "a square wave at amplitude 90%", "amplitude: 90%"),
		newWaveCase("split-8", "a square wave at amplitude 90%, over 8 identities", "amplitude: 90%, nodes: 8"),
		newWaveCase("split-38", "a square wave at amplitude 90%, over 38 identities", "amplitude: 90%, nodes: 38"),
		newWaveCase("fresh", "a square wave at amplitude 90%, with a new identity for each block", "amplitude: 90%, identities: fresh"),
		newWaveCase("low", "a square wave at amplitude 50%", "amplitude: 50%"),
		newWaveCase("low-8", "a square wave at amplitude 70%, over 8 identities", "amplitude: 70%, nodes: 8"),
		newWaveCase("stealth", "a square wave at amplitude 15% (3.5)", "amplitude: 15%"),
		{
			Name:        "hopper-8",
			Description: "a hopper, which mines only at low difficulty, over 8 identities",
			Overrides:   []string{"adversaries.wave={kind: hopper, nodes: 8, amplitude: 90%}"},
		},
		{
			Name:        "hopper-64",
			Description: "a hopper at amplitude 35%, over 64 identities",
			Overrides:   []string{"adversaries.wave={kind: hopper, nodes: 64, amplitude: 35%, threshold: 96%}"},
		},
		newWaveCase("rotating", "low-amplitude waves with rare high-amplitude dips (4.5)", "shape: rotating"),
		newWaveCase("poisoning", "a wave with bursts of noise (4.5)", "amplitude: 90%, shape: poisoning"),
		newWaveCase("sine", "a sine wave, absent from training, from day 15 (4.6)", "amplitude: 80%, shape: sine, from: 15d"),
		newWaveCase("jitter", "a jittered wave from day 15 (4.6)", "amplitude: 90%, shape: jitter, from: 15d"),
		newWaveCase("selfish", "a wave and a 20% selfish miner", "amplitude: 90%", "adversaries.selfish={kind: selfish, hashrate: 20%}"),
	}

	for _, ruleName := range []string{"cw144", "asert", "lwma", "dgw"} {
		description := "a wave over 8 identities under " + ruleName + " (4.4)"
		cases = append(cases, newWaveCase(ruleName, description, "amplitude: 90%, nodes: 8", "mining.difficulty.kind="+ruleName))
	}

	bitcoinCase := newWaveCase("bitcoin", "a wave of 2016 and 4032 blocks under Bitcoin's rule, with that window, for 180 days (4.4)",
		"amplitude: 90%, active: 2016 blocks, idle: 4032 blocks", "mining.difficulty.kind=bitcoin", "defense.window=2016", "duration=180d")
	honestCase := Case{
		Name:        "honest",
		Description: "no attacker; a 25% pool, and hashrate growth",
		Overrides:   []string{"mining.hashrate={kind: list, shares: [25%]}", "mining.churn.growth=50%"},
	}
	return append(cases, bitcoinCase, honestCase)
}

// listTuningCases returns the cases in tuningCaseNames, in the order of [ListCases].
func listTuningCases() []Case {
	return slices.DeleteFunc(ListCases(), func(attackCase Case) bool { return !slices.Contains(tuningCaseNames, attackCase.Name) })
}

// newWaveCase returns a case with an adversary of the kind wave. adversaryKeys contains its other keys, in YAML flow style.
func newWaveCase(name, description, adversaryKeys string, extraOverrides ...string) Case {
	overrides := []string{"adversaries.wave={kind: wave, " + adversaryKeys + "}"}
	return Case{Name: name, Description: description, Overrides: append(overrides, extraOverrides...)}
}

// hasAdaptiveAdversary reports whether an adversary of the scenario reacts to flags, which makes the chain depend on the defense.
func hasAdaptiveAdversary(runScenario *scenario.Scenario) bool {
	for _, adversaryConfig := range runScenario.Adversaries {
		adaptiveMiner, ok := adversaryConfig.Value.(adversary.AdaptiveMiner)
		if ok && adaptiveMiner.FeedbackInterval() > 0 {
			return true
		}
	}
	return false
}
