package adversary_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

// runWithoutTrace runs miningScenario, with two nodes unless overrides sets nodes, and requires it to pass.
// It keeps no trace and computes no digest, which makes it fast enough for metrics that need many blocks.
func runWithoutTrace(t *testing.T, overrides ...string) *analysis.Summary {
	t.Helper()
	scenario := runtest.Resolve(t, miningScenario, append([]string{"nodes=2"}, overrides...)...)
	summary, err := orchestrator.Run(t.Context(), scenario, orchestrator.Options{Engine: memory.NewLauncher(), SkipDigest: true})
	if err != nil {
		t.Fatal(err)
	}
	if summary.Status != analysis.StatusPassed {
		t.Fatalf("status = %s, expected %s; reasons: %v", summary.Status, analysis.StatusPassed, summary.Reasons)
	}
	return summary
}

// computeSelfishRevenueShare is the formula of Eyal and Sirer for the revenue share of a selfish miner with the
// hashrate share alpha, when the share gamma of the honest hashrate mines on its block in a tie.
func computeSelfishRevenueShare(alpha, gamma float64) float64 {
	numerator := alpha*(1-alpha)*(1-alpha)*(4*alpha+gamma*(1-2*alpha)) - alpha*alpha*alpha
	denominator := 1 - alpha*(1+(2-alpha)*alpha)
	return numerator / denominator
}

func TestSelfishRevenueMatchesEyalSirerFormula(t *testing.T) {
	testCases := []struct{ hashrateShare, standardDeviation float64 }{
		{hashrateShare: 0.2, standardDeviation: 0.0025},
		{hashrateShare: 0.35, standardDeviation: 0.005},
		{hashrateShare: 0.4, standardDeviation: 0.007},
	}
	for _, tc := range testCases {
		summary := runWithoutTrace(t, "duration=40000 blocks", fmt.Sprintf("adversaries.a={kind: selfish, hashrate: %g}", tc.hashrateShare))

		actual := *summary.Adversaries["a"].RevenueShare
		expected := computeSelfishRevenueShare(tc.hashrateShare, 0)
		testenv.AssertNear(t, fmt.Sprint("revenue share at hashrate ", tc.hashrateShare), actual, expected, 3*tc.standardDeviation)
	}
}

// computeCatchUpProbability is Rosenfeld's formula for the probability that an attacker with the
// hashrate share q ever ties the public chain after z confirmations.
func computeCatchUpProbability(q float64, z int) float64 {
	p := 1 - q
	probability := 1.0
	for k := range z {
		difference := math.Pow(p, float64(z))*math.Pow(q, float64(k)) - math.Pow(q, float64(z))*math.Pow(p, float64(k))
		probability -= float64(combin.Binomial(k+z-1, k)) * difference
	}
	return probability
}

func TestDoubleSpendSuccessRateMatchesRosenfeldFormula(t *testing.T) {
	testCases := []struct {
		keys         string
		expectedRate float64
	}{
		{keys: "hashrate: 10%, confirmations: 1", expectedRate: computeCatchUpProbability(0.1, 1)},
		{keys: "hashrate: 30%, confirmations: 5", expectedRate: computeCatchUpProbability(0.3, 5)},
		// With probability p = 0.7 the confirmation comes first, and the attacker must gain two blocks, which has
		// probability (q/p)^2. With probability q = 0.3 its own block comes first, which is a head start of 1.
		{keys: "hashrate: 30%, confirmations: 1, head_start: 0", expectedRate: 0.7*(3.0/7)*(3.0/7) + 0.3*computeCatchUpProbability(0.3, 1)},
	}
	for _, tc := range testCases {
		metrics := runWithoutTrace(t, "duration=50000 blocks", "adversaries.a={kind: double_spend, "+tc.keys+"}").Adversaries["a"]

		standardError := math.Sqrt(tc.expectedRate * (1 - tc.expectedRate) / float64(*metrics.AttemptCount))
		testenv.AssertNear(t, "success rate with "+tc.keys, *metrics.SuccessRate, tc.expectedRate, 3.5*standardError)
	}
}

// The adversary never gives up, so its first losing attempt lasts until the end of the run or of the attack.
func TestUnfinishedDoubleSpendCountsAsAttempt(t *testing.T) {
	for _, until := range []string{"null", "20h"} {
		var attemptCount, successCount int64
		for seed := range 150 {
			summary := runWithoutTrace(t, "duration=1d", fmt.Sprint("seed=", seed),
				"adversaries.a={kind: double_spend, hashrate: 25%, confirmations: 2, give_up: 1000}", "adversaries.a.until="+until)

			metrics := summary.Adversaries["a"]
			attemptCount += *metrics.AttemptCount
			successCount += *metrics.SuccessCount
			if expected := *metrics.AttemptCount - *metrics.SuccessCount; *metrics.UnfinishedCount != expected {
				t.Errorf("seed %d: unfinished count = %d, expected %d", seed, *metrics.UnfinishedCount, expected)
			}
		}
		actual := float64(successCount) / float64(attemptCount)
		testenv.AssertNear(t, "success rate with until "+until, actual, computeCatchUpProbability(0.25, 2), 0.1)
	}
}

func TestDGWBlockIntervalMatchesDashChain(t *testing.T) {
	summary := runWithoutTrace(t, "duration=30d", "mining.block_time=150s", "mining.difficulty.kind=dgw")

	testenv.AssertNear(t, "mean block interval in seconds", *summary.Chain.MeanIntervalSeconds, 157.5, 1.575)
	testenv.AssertNear(t, "dispersion", *summary.Chain.Dispersion, 1, 0.15)
}

func TestHoppersCauseBlockBurstsUnderEDAButNotASERT(t *testing.T) {
	measureDispersion := func(rule string) float64 {
		summary := runWithoutTrace(t, "nodes=4", "duration=60d", "mining.difficulty.kind="+rule,
			"adversaries.a={kind: hopper, hashrate: 12%, threshold: 30%, memory: 1000000}",
			"adversaries.b={kind: hopper, hashrate: 16%, threshold: 28%, memory: 1000000}",
			"adversaries.c={kind: hopper, hashrate: 70%, threshold: 25%, memory: 1000000}")
		return *summary.Chain.Dispersion
	}

	if actual := measureDispersion("eda"); actual < 5 {
		t.Errorf("dispersion (variance over mean) under eda = %.1f, expected at least 5", actual)
	}
	if actual := measureDispersion("asert"); actual > 2 {
		t.Errorf("dispersion (variance over mean) under asert = %.1f, expected at most 2", actual)
	}
}

// With a quarter of the hashrate on, a chain that starts at a quarter of the difficulty is in equilibrium from its first block.
func TestInitialDifficultyAppliesUnderEveryRule(t *testing.T) {
	for _, rule := range []string{"epoch", "bitcoin", "eda", "cw144", "asert", "lwma", "dgw", "etc", "fixed"} {
		result := runMiningAttack(t, "wave, hashrate: 75%, active: 1s, idle: 100d",
			"duration=200 blocks", "mining.initial_difficulty=25%", "mining.difficulty.kind="+rule)

		testenv.AssertNear(t, rule+": first difficulty", runtest.FilterRows[*trace.Block](result)[0].Difficulty, 0.25, 0.015)
		testenv.AssertNear(t, rule+": mean interval in seconds", *result.Chain.MeanIntervalSeconds, 600, 120)
	}
}
