package trust

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/scenario"
)

// baseScenarioYAML is the paper's committee, without an adversary.
const baseScenarioYAML = `
duration: 600 rounds
consensus: pbft
nodes: 20
network: {latency: {kind: lognormal, median: 50ms, sigma: 0.5}}
pbft: {invalid_proposals: 10%, error_rate: 5%}
`

// Case is one validator behavior that the trust models are evaluated on.
type Case struct {
	Name   string
	Source *scenario.Source
	// Overrides turn Source into this case.
	Overrides []string
}

// SelectCases returns the named cases of the standard suite, or all of them if names is nil. The suite contains
// every kind of Byzantine validator, followed by honest committees with errors or network faults.
func SelectCases(names ...string) ([]Case, error) {
	source, err := scenario.Parse("the trust suite", []byte(baseScenarioYAML))
	if err != nil {
		return nil, err
	}
	return options.SelectByName("case", buildStandardSuite(source), func(trustCase Case) string { return trustCase.Name }, names)
}

func buildStandardSuite(source *scenario.Source) []Case {
	const highErrorRate = "pbft.error_rate=10%"

	var suite []Case
	addCase := func(name string, overrides ...string) {
		suite = append(suite, Case{Name: name, Source: source, Overrides: overrides})
	}

	addCase("liars", formatAdversaryOverride("kind: flip, rate: 90%"))
	addCase("occasional", formatAdversaryOverride("kind: flip, rate: 20%"))
	addCase("colluders", formatAdversaryOverride("kind: flip, rate: 10%, collude: true"), highErrorRate)
	addCase("sleepers", formatAdversaryOverride("kind: flip, rate: 90%, idle: 150 rounds, active: 50 rounds"))

	tippingAdversary := formatAdversaryOverride("kind: flip, rate: 100%, tipping: true")
	addCase("tippers", tippingAdversary, highErrorRate)
	addCase("six-tippers", tippingAdversary, "adversaries.byzantine.nodes=6")
	addCase("rare-tippers", tippingAdversary)

	for _, kind := range []string{"invalid_proposer", "equivocate", "twins", "silent", "delay", "forge", "spam"} {
		addCase(kind, formatAdversaryOverride("kind: "+kind))
	}

	addCase("honest")
	addCase("honest-noisy", highErrorRate)
	addCase("honest-slow", "faults=[{kind: latency, at: 0s, nodes: 3, delay: 800ms}]")
	addCase("honest-cut-off", "faults=[{kind: partition, at: 20s, for: 60s, nodes: 3}]")
	return suite
}

// formatAdversaryOverride returns the override that adds an adversary of three validators.
// adversaryKeys contains its other keys, in YAML flow style.
func formatAdversaryOverride(adversaryKeys string) string {
	return "adversaries.byzantine={nodes: 3, " + adversaryKeys + "}"
}

// ResolveScenario returns the scenario of the case on seed, with overrides applied and without a trust model.
// Each adversary that does not mine keeps its number of nodes, but they are drawn from seed, so that no model
// can benefit from their indexes.
func (c *Case) ResolveScenario(seed int64, overrides []string) (*scenario.Scenario, error) {
	allOverrides := slices.Concat(c.Overrides, overrides, []string{fmt.Sprint("seed=", seed)})
	caseScenario, err := c.Source.Resolve(allOverrides...)
	if err != nil {
		return nil, err
	}
	if !caseScenario.HasCommittee() {
		return nil, fmt.Errorf("%s has no validators to score: its consensus is %s", c.Name, caseScenario.Consensus.Kind)
	}
	if caseScenario.Trust.Govern {
		return nil, fmt.Errorf("%s has trust.govern, so its run would depend on the model: "+
			"set it to false, or compare the models with sweep", c.Name)
	}

	for _, name := range caseScenario.AdversaryNames() {
		adversaryConfig := caseScenario.Adversaries[name].Value
		if _, isMiner := adversaryConfig.(adversary.Miner); isMiner {
			continue
		}
		nodeCount := len(adversaryConfig.Common().Nodes.Nodes)
		allOverrides = append(allOverrides, fmt.Sprintf("adversaries.%s.nodes=%d", name, nodeCount))
	}

	allOverrides = append(allOverrides, "trust.model=none")
	return c.Source.Resolve(allOverrides...)
}
