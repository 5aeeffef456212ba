package orchestrator_test

import (
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// steadyMinerScenario has an adversary that never switches off, on a network with almost no stale blocks.
const steadyMinerScenario = `
duration: 2d
nodes: 2
network: {latency: {kind: constant, delay: 1ms}}
mining: {block_time: 1m, difficulty: {kind: fixed}}
adversaries: {a: {kind: wave, nodes: n1, hashrate: 50%, amplitude: 0%}}
`

func TestSteadyRewardMatchesClosedForms(t *testing.T) {
	const blocksPerDay = 1440
	for _, tc := range []struct {
		overrides      []string
		expectedReward float64
	}{
		{expectedReward: 0.5 * 2 * blocksPerDay},
		{
			overrides:      []string{"adversaries.a.amplitude=100%", "adversaries.a.from=5h", "adversaries.a.until=30h"},
			expectedReward: blocksPerDay,
		},
		{overrides: []string{"warmup=12h"}, expectedReward: 0.5 * 1.5 * blocksPerDay},
		{overrides: []string{"faults=[{kind: crash, nodes: n1, at: 1d, for: 12h}]"}, expectedReward: 0.5 * 1.5 * blocksPerDay},
		// The fixed difficulty turns more hashrate into more blocks. A rule that retargets gives the adversary a larger share.
		{overrides: []string{"faults=[{kind: hashrate, nodes: n1, factor: 3}]"}, expectedReward: 1.5 * 2 * blocksPerDay},
		{
			overrides:      []string{"faults=[{kind: hashrate, nodes: n1, factor: 3}]", "mining.difficulty={kind: cw144}", "warmup=1d"},
			expectedReward: 0.75 * blocksPerDay,
		},
	} {
		actualReward := *requirePassingRun(t, steadyMinerScenario, tc.overrides...).Adversaries["a"].Totals.SteadyReward
		testenv.AssertNear(t, fmt.Sprint("steady reward with ", tc.overrides), actualReward, tc.expectedReward, tc.expectedReward/100)
	}
}

func TestSteadyMinerHasRevenueRateOfZero(t *testing.T) {
	// In each case the chain does not grow by one block per block time, or the adversary's share is not constant.
	for _, overrides := range [][]string{
		{"nodes=4", "adversaries.a.nodes=2", "mining.hashrate={kind: equal}", "network.latency.delay=20s"},
		{"mining.difficulty={kind: dgw}"},
		{"mining.difficulty={kind: etc}", "faults=[{kind: hashrate, factor: 130%}]"},
		{"mining.difficulty={kind: bitcoin}", "faults=[{kind: hashrate, factor: 50%}]"},
		{"mining.difficulty={kind: asert}", "mining.churn.outages={every: 4h, for: 2h}"},
		{"mining.churn.outages={every: 4h, for: 2h}", "adversaries.a={kind: selfish, hashrate: 50%, until: 1s}"},
	} {
		var ratesPercent []float64
		for seed := range 8 {
			result := requirePassingRun(t, steadyMinerScenario, append(overrides, fmt.Sprint("seed=", seed))...)
			ratesPercent = append(ratesPercent, *result.Adversaries["a"].RevenueRatePercent)
		}
		assertMeanNear(t, fmt.Sprint("revenue rate with ", overrides), ratesPercent, 0, 2)
	}
}

func TestSelfishMiningRaisesRevenueRateOnlyAfterRetarget(t *testing.T) {
	// The formulas are those of Eyal and Sirer, and of Grunspan and Perez-Marco, for a miner that wins no tie.
	const (
		q, p          = 0.42, 0.58
		revenueShare  = (4*q*q*p*p - q*q*q) / (1 - q*(1+(2-q)*q))
		growthDivisor = (p - q + p*q*(p-q) + p*q) / (p*p*q + p - q) // blocks mined per block of the best chain
	)
	for _, tc := range []struct {
		difficultyYAML  string
		expectedPercent float64
	}{
		{difficultyYAML: "{kind: fixed}", expectedPercent: 100 * (revenueShare/growthDivisor/q - 1)},
		{difficultyYAML: "{kind: epoch, window: 500}", expectedPercent: 100 * (revenueShare/q - 1)},
	} {
		var ratesPercent []float64
		for seed := range 8 {
			result := requirePassingRun(t, steadyMinerScenario, "adversaries.a={kind: selfish, hashrate: 42%}", "duration=4d",
				"warmup=1000 blocks", "mining.difficulty="+tc.difficultyYAML, fmt.Sprint("seed=", seed))
			ratesPercent = append(ratesPercent, *result.Adversaries["a"].RevenueRatePercent)
		}
		assertMeanNear(t, "revenue rate under "+tc.difficultyYAML, ratesPercent, tc.expectedPercent, 2)
	}
}

func TestWarmupIsExcludedFromMetrics(t *testing.T) {
	// The chain is ten times slower on the first day, in which the adversary has no hashrate.
	const faults = "faults=[{kind: hashrate, nodes: n0, factor: 20%, for: 1d}, {kind: crash, nodes: n1, for: 1d}]"
	result := requirePassingRun(t, steadyMinerScenario, faults, "duration=3d", "warmup=1d")
	if unmeasured := requirePassingRun(t, steadyMinerScenario, faults, "duration=3d"); unmeasured.Digest != result.Digest {
		t.Errorf("digest = %s, expected that of a run without a warmup, %s", result.Digest, unmeasured.Digest)
	}

	adversary := result.Adversaries["a"]
	testenv.AssertNear(t, "hash_share", *adversary.HashShare, 0.5, 1e-9)
	testenv.AssertNear(t, "hash_share_in_attack", *adversary.HashShareInAttack, 0.5, 1e-9)
	testenv.AssertNear(t, "revenue_per_day", *adversary.RevenuePerDay, 720, 60)
	testenv.AssertNear(t, "mean_interval_s", *result.Chain.MeanIntervalSeconds, 60, 4)
	testenv.AssertNear(t, "mean_wait_s", *result.Chain.MeanWaitSeconds, 60, 6)
	testenv.AssertNear(t, "dispersion", *result.Chain.Dispersion, 1, 0.2)
}

func TestWarmupInBlocksEndsWithThatBlock(t *testing.T) {
	result := requirePassingRun(t, steadyMinerScenario, "duration=100 blocks", "warmup=30 blocks")
	totals := result.Adversaries["a"].Totals
	testenv.AssertNear(t, "measured blocks", *totals.Reward+*totals.HonestReward, float64(result.Chain.Height-30), 0)

	result = requirePassingRun(t, pbftScenario, "duration=10 rounds", "warmup=4 blocks")
	expectedStart := units.Never
	for _, commit := range runtest.FilterRows[*trace.Commit](result) {
		if commit.Height == 4 {
			expectedStart = min(expectedStart, commit.At+1)
		}
	}
	if actual := result.MeasurementStart(); actual != expectedStart {
		t.Errorf("MeasurementStart() under pbft = %s, expected %s", actual, expectedStart)
	}
}

func TestUnfinishedWarmupLeavesMetricsUndefined(t *testing.T) {
	result := requirePassingRun(t, steadyMinerScenario, "duration=1h", "warmup=1000 blocks")
	adversary := result.Adversaries["a"]
	for name, metric := range map[string]*float64{
		"revenue_share":    adversary.RevenueShare,
		"revenue_per_day":  adversary.RevenuePerDay,
		"profit_pct":       adversary.ProfitPercent,
		"revenue_rate_pct": adversary.RevenueRatePercent,
		"mean_interval_s":  result.Chain.MeanIntervalSeconds,
		"mean_wait_s":      result.Chain.MeanWaitSeconds,
		"max_interval_s":   result.Chain.MaxIntervalSeconds,
		"dispersion":       result.Chain.Dispersion,
	} {
		if metric != nil {
			t.Errorf("%s = %v, expected nil", name, *metric)
		}
	}
	if !hasNote(result, "nothing was measured") {
		t.Errorf("notes = %q, expected one on the warmup", result.Notes)
	}
}

func TestWarmupIsExcludedFromCommitMetrics(t *testing.T) {
	const slowStart = "faults=[{kind: latency, factor: 3, for: 10s}]"
	result := requirePassingRun(t, pbftScenario, "nodes=4", "duration=20s", "warmup=12s", slowStart)
	testenv.AssertNear(t, "pbft.mean_commit_s", *result.PBFT.MeanCommitSeconds, 0.3, 0.01)
	testenv.AssertNear(t, "commits.max_interval_s", *result.Commits.MaxIntervalSeconds, 0.3, 0.01)
	testenv.AssertNear(t, "chain.mean_interval_s", *result.Chain.MeanIntervalSeconds, 0.3, 0.02)
}

func TestWarmupIsExcludedFromStaleRateAndAttackOutcomes(t *testing.T) {
	runAttack := func(adversaryYAML, warmup string) *runtest.Result {
		return requirePassingRun(t, steadyMinerScenario, "nodes=4", "duration=12h", "adversaries.a="+adversaryYAML, "warmup="+warmup)
	}

	const doubleSpendYAML = "{kind: double_spend, hashrate: 40%, confirmations: 1, until: 6h}"
	whole, partial, none := runAttack(doubleSpendYAML, "0s"), runAttack(doubleSpendYAML, "3h"), runAttack(doubleSpendYAML, "7h")
	if actual, limit := *partial.Adversaries["a"].AttemptCount, *whole.Adversaries["a"].AttemptCount; actual == 0 || actual >= limit {
		t.Errorf("attempts after a warmup of 3h = %d, expected more than 0 and fewer than %d", actual, limit)
	}
	if actual := none.Adversaries["a"]; *actual.AttemptCount != 0 || *actual.SuccessCount != 0 || *actual.UnfinishedCount != 0 {
		t.Errorf("attempts, successes, unfinished after a warmup of 7h = %d, %d, %d, expected 0",
			*actual.AttemptCount, *actual.SuccessCount, *actual.UnfinishedCount)
	}
	if *whole.Chain.StaleRate < 0.05 || *none.Chain.StaleRate != 0 {
		t.Errorf("stale rates without and with a warmup = %v, %v, expected >= 0.05, 0", *whole.Chain.StaleRate, *none.Chain.StaleRate)
	}
	testenv.AssertNear(t, "measured_mined", float64(*none.Chain.MeasuredMinedCount), *none.Adversaries["a"].Totals.AllReward, 0)

	const eclipseYAML = "{kind: eclipse, nodes: n3, hashrate: 20%, victims: n0, until: 6h}"
	if actual := runAttack(eclipseYAML, "7h").Adversaries["a"]; *actual.VictimBlocksLost != 0 || *actual.FalseConfirmations != 0 {
		t.Errorf("lost blocks, false confirmations = %d, %d, expected 0", *actual.VictimBlocksLost, *actual.FalseConfirmations)
	}
}
