package audit

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/miner/difficulty"
)

var (
	honestRunCount   = flag.Int("honest-runs", 9, "the number of runs of each kind in TestHonestRunsAreRarelyFlagged")
	honestBlockCount = flag.Int("honest-blocks", 8500, "the length of each of those runs; four periods of Bitcoin's rule need 8,064")
	firstHonestSeed  = flag.Int("first-seed", 1, "the seed of the first of those runs")
)

// honestConditions are the kinds of honest run, as overrides of equalMinersScenario.
var honestConditions = []struct {
	name      string
	overrides []string
}{
	{name: "steady"},
	{name: "outages", overrides: []string{
		"mining.hashrate={kind: lognormal}",
		"mining.churn={growth: 30%, outages: {every: 10d, for: 12h}}",
	}},
	{name: "cycles", overrides: []string{
		"mining.hashrate={kind: lognormal}",
		"mining.churn={growth: 30%, daily_cycle: 20%, outages: {every: 30d, for: 12h}}",
		"faults=[{kind: clock_skew, at: 0s, nodes: 4, offset: -5m}]",
	}},
}

// The runs take the difficulty rules in turn. With no switching miner, the false discovery rate is the probability of any flag.
func TestHonestRunsAreRarelyFlagged(t *testing.T) {
	const maxFlaggedRunsPer200 = 16
	rules := new(config.Choice[difficulty.Config]).Kinds()
	for _, condition := range honestConditions {
		t.Run(condition.name, func(t *testing.T) {
			t.Parallel()
			var flaggedCount, evaluatedCount, switchingCount int
			for i := range *honestRunCount {
				rule := rules[i%len(rules)].Name
				overrides := []string{
					fmt.Sprint("seed=", *firstHonestSeed+i),
					fmt.Sprintf("duration=%d blocks", *honestBlockCount),
					"mining.difficulty.kind=" + rule,
				}
				list, _ := emulateChain(t, append(overrides, condition.overrides...)...)
				operators := runDefaultAudit(t, list).Operators
				if slices.ContainsFunc(operators, (*OperatorResult).IsEvaluated) {
					evaluatedCount++
				}
				if slices.ContainsFunc(operators, func(operator *OperatorResult) bool { return operator.Pattern != "" }) {
					switchingCount++
				}
				if operators[0].IsFlagged {
					flaggedCount++
					t.Logf("%v: %s is flagged with p = %.2g", overrides, operators[0].Name, *operators[0].SearchPValue)
				}
			}

			t.Logf("%d runs: %d with verdicts, %d with a switching operator, %d with a flag",
				*honestRunCount, evaluatedCount, switchingCount, flaggedCount)
			if expected := *honestRunCount * maxFlaggedRunsPer200 / 200; flaggedCount > expected {
				t.Errorf("%d runs have a flag, expected at most %d", flaggedCount, expected)
			}
			if expected := *honestRunCount * 2 / 3; evaluatedCount < expected {
				t.Errorf("%d runs have verdicts, expected at least %d", evaluatedCount, expected)
			}
		})
	}
}
