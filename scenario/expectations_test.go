package scenario

import (
	"strconv"
	"testing"

	"github.com/wavetank/wavetank/analysis"
)

const expectationBase = `
duration: 1d
faults: [{kind: crash, nodes: 1}, {kind: partition, nodes: 2}]
adversaries: {big: {kind: wave}, my-pool: {kind: selfish, hashrate: 10%}}
`

func formatExpectation(expression string) string {
	return expectationBase + "expect: [" + strconv.Quote(expression) + "]"
}

func TestResolveRejectsExpectationThatDoesNotFitSummary(t *testing.T) {
	testCases := []struct{ expression, expectedMessage string }{
		{`none(faults, .nodse == 0)`, `no faults.nodse; did you mean "nodes"?`},
		{`all(values(adversaries), .proft_pct != 0)`, `did you mean "profit_pct"?`},
		{`all(filter(faults, .began), #.frame != 0)`, `did you mean "frames"?`},
		{`let c = chain; c.heighht != 0`, `did you mean "height"?`},
		{`chain?.heighht != 0`, `did you mean "height"?`},
		{`faults[2].frames != 0`, `a list of 2, with no item 2`},
		{`trust.auc.mean != 0`, `trust.auc is a single value`},
		{`none(safety.first, .propertty == "finality")`, `did you mean "property"?`},

		{`safety.progress != "stalled"`, `safety.progress is never "stalled"; `},
		{`"faild" != status`, `did you mean "failed"?`},
		{`safety.progress not in ["violated", "unknownn"]`, `did you mean "unknown"?`},
		{`none(faults, .kind == "partiton")`, `did you mean "partition"?`},
		{`adversaries.big.kind != "waves"`, `did you mean "wave"?`},
		{`defense.controller != "statc"`, `did you mean "static"?`},
		{`trust.tiers.n3 != "lo"`, `trust.tiers is never "lo"`},
		{`none(safety.first, .property == "finallity")`, `did you mean "finality"?`},

		{`trust.auc != "high"`, `mismatched types`},
		{`chain.converged != 0`, `mismatched types`},
		{`chain.stale_rate % 2 == 0`, `mismatched types`},
		{`trust.auc`, `is not a condition`},
		{`now().Year() > 2000`, `now() depends on the host`},
	}
	for _, testCase := range testCases {
		assertRejected(t, testCase.expectedMessage, formatExpectation(testCase.expression))
	}
}

func TestResolveRejectsNegationThatYAMLWouldDrop(t *testing.T) {
	for _, text := range []string{
		"duration: 1d\nexpect:\n  - ! pbft.bound_exceeded",
		"duration: 1d\r\n# größe\r\nexpect: [! pbft.bound_exceeded]",
		"{name: größe, duration: 1d, expect: [&anchor ! pbft.bound_exceeded]}",
	} {
		assertRejected(t, "YAML reads ! as a tag", text)
	}
	assertRejected(t, "YAML reads ! as a tag", "duration: 1d", "expect.0=! chain.converged")
	mustResolve(t, "duration: 1d # now!\nexpect:\n  - '! chain.converged'\n  - chain.height != 0 && ! chain.converged")
}

func TestExpectationIsEvaluatedOnSummary(t *testing.T) {
	// trust.auc and the profit of my-pool are undefined.
	resultByExpression := map[string]bool{
		`chain.height % 4 == 2`:                                  true,
		`chain.height / 4 == 2.5`:                                true,
		`let limit = 2 * 4; chain.height > limit`:                true,
		`let rate = chain.stale_rate; rate > 0.5`:                false,
		`(trust.auc ?? 1) > 0.9`:                                 true,
		`(trust.auc ?? defense.f1 ?? 1) > 0.9`:                   true,
		`let auc = trust.auc; (auc ?? 1) > 0.9`:                  true,
		`trust.auc == null || trust.auc > 0.9`:                   true,
		`all(faults, .kind in ["crash", "partition"])`:           true,
		`any(faults, .frames == 7) && faults[1].frames == 7`:     true,
		`adversaries["my-pool"].kind == "selfish"`:               true,
		`adversaries.big.profit_pct == 3`:                        true,
		`(trust.auc ?? 1) > 0.9 && defense.f1 != 1`:              false,
		`trust.auc in [null, 1] && nil == defense.f1`:            true,
		`trust.auc != 1 && defense.f1 == null`:                   false,
		`let auc = trust.auc; auc != 1`:                          false,
		`all(values(adversaries), .profit_pct != 0)`:             false,
		`all(keys(adversaries), adversaries[#].profit_pct != 0)`: false,
		`trust.tiers.n3 != "low"`:                                false,
		`get(chain, "heighht") != 0`:                             false,
	}
	for expression, expected := range resultByExpression {
		s := mustResolve(t, formatExpectation(expression))
		summary := s.NewSummary()
		summary.Chain.Height = 10
		summary.Chain.StaleRate = new(0.25)
		summary.Faults = []analysis.FaultMetrics{{Kind: "crash"}, {Kind: "partition", FrameCount: 7}}
		summary.Adversaries["big"].ProfitPercent = new(3.0)
		s.EvaluateExpectations(summary)
		if actual := summary.Expectations[0]; actual.Passed != expected {
			t.Errorf("%s is %t (%s), expected %t", expression, actual.Passed, actual.Detail, expected)
		}
	}
}
