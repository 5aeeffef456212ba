package adversary_test

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// miningScenario has a network that is small and fast enough for propagation delay to be negligible.
const miningScenario = `
duration: 30d
nodes: 3
network: {topology: {kind: full}, latency: {kind: constant, delay: 1ms}}
mining: {hashrate: {kind: equal}, difficulty: {kind: fixed}}
`

// runMiningAttack runs miningScenario with one adversary, named "a". kindAndKeys is the
// adversary's kind followed by its other keys, as in "wave, nodes: n0".
func runMiningAttack(t *testing.T, kindAndKeys string, overrides ...string) *runtest.Result {
	t.Helper()
	return runtest.RunInMemory(t, miningScenario+"adversaries: {a: {kind: "+kindAndKeys+"}}", overrides...)
}

func filterBlocksByMiner(result *runtest.Result, minerName string) []*trace.Block {
	return slices.DeleteFunc(runtest.FilterRows[*trace.Block](result), func(block *trace.Block) bool { return block.Miner != minerName })
}

func TestHopperMinesOnlyBelowThresholdOfTrailingMean(t *testing.T) {
	result := runMiningAttack(t, "hopper, nodes: n0, threshold: 95%, memory: 100", "mining.difficulty.kind=dgw")

	meanByBlockID := map[string]float64{}
	for _, block := range runtest.FilterRows[*trace.Block](result) {
		parentMean := meanByBlockID[block.Parent]
		if block.Height == 1 {
			parentMean = 1
		}
		meanByBlockID[block.ID] = parentMean + (block.Difficulty-parentMean)/100

		if block.Miner == "n0" && block.Difficulty >= 0.95*parentMean {
			t.Fatalf("the hopper mined %+v, expected a difficulty below 95%% of the mean %f", block, parentMean)
		}
	}

	metrics := result.Adversaries["a"]
	if *metrics.BlockCount < 300 {
		t.Errorf("block count = %d, expected at least 300", *metrics.BlockCount)
	}
	if *metrics.AdvantagePercent < 5 {
		t.Errorf("advantage = %.1f%%, expected at least 5%%", *metrics.AdvantagePercent)
	}
}

func TestFreshIdentitiesAreUniqueAndDoNotChangeRevenue(t *testing.T) {
	fixedResult := runMiningAttack(t, "wave, nodes: n0-n1")
	freshResult := runMiningAttack(t, "wave, nodes: n0-n1, identities: fresh")
	fixedBlockCount := *fixedResult.Adversaries["a"].BlockCount

	minerNames := map[string]bool{}
	for _, block := range runtest.FilterRows[*trace.Block](freshResult) {
		minerNames[block.Miner] = true
	}
	if minerNames["n0"] {
		t.Error("a block has the miner name n0, expected only fresh names for the adversary")
	}
	if int64(len(minerNames)) <= fixedBlockCount {
		t.Errorf("distinct miner names = %d, expected more than the adversary's %d blocks", len(minerNames), fixedBlockCount)
	}
	if actual := *freshResult.Adversaries["a"].BlockCount; actual != fixedBlockCount {
		t.Errorf("block count with fresh identities = %d, expected %d as with fixed identities", actual, fixedBlockCount)
	}
}

func TestSelfishMinerWinsTiesWithFasterLinks(t *testing.T) {
	// The adversary's links take 1ms and all others 100ms. In a tie, its block therefore arrives first at
	// nine of the ten honest nodes: all but the one that mined the competing block.
	result := runMiningAttack(t, "selfish, nodes: n0",
		"nodes=11", "duration=8000 blocks", "network.latency.delay=100ms", "faults=[{kind: latency, nodes: n0, factor: 1%}]")

	testenv.AssertNear(t, "revenue share", *result.Adversaries["a"].RevenueShare, computeSelfishRevenueShare(0.3, 0.9), 0.025)
}

func TestSelfishMinerPublishesAllBlocksWhenAttackEnds(t *testing.T) {
	result := runMiningAttack(t, "selfish, nodes: n0, hashrate: 70%, from: 1d, until: 2d", "duration=3d")

	for _, event := range runtest.FilterRows[*trace.Event](result) {
		if event.At < units.Day || event.At > 2*units.Day+units.Second {
			t.Errorf("event %+v is at %s, expected all events between 1d and 2d1s", event, event.At)
		}
	}
	if result.Chain.MaxReorgDepth < 20 {
		t.Errorf("maximum reorg depth = %d, expected at least 20", result.Chain.MaxReorgDepth)
	}
	minedCount := int64(len(filterBlocksByMiner(result, "n0")))
	if actual := *result.Adversaries["a"].BlockCount; actual < minedCount-3 {
		t.Errorf("blocks on the best chain = %d, expected at most 3 fewer than the %d mined", actual, minedCount)
	}
}

func TestLeadingPrivateBranchIsPublished(t *testing.T) {
	for _, kindAndKeys := range []string{
		"selfish",
		"selfish, until: 3d",
		"double_spend, confirmations: 1000",
		"double_spend, confirmations: 1000, until: 71h",
	} {
		result := runMiningAttack(t, kindAndKeys+", nodes: n0, hashrate: 75%", "duration=3d")

		if actual := *result.Adversaries["a"].RevenueShare; actual < 0.95 {
			t.Errorf("%s: revenue share = %.3f, expected at least 0.95", kindAndKeys, actual)
		}
		if chain := result.Chain; !*chain.Converged || chain.MaxReorgDepth < 50 || len(result.Notes) > 0 {
			t.Errorf("%s: converged = %v, maximum reorg depth = %d, notes = %q; expected true, at least 50 and none",
				kindAndKeys, *chain.Converged, chain.MaxReorgDepth, result.Notes)
		}
	}
}

func TestPrivateBranchStaysStaleIfItCannotBePublished(t *testing.T) {
	for _, overrides := range [][]string{
		{"faults=[{kind: crash, nodes: n4, at: 2d}]"},
		// The partition hides the commits from the adversary, so its branch conflicts with a final block that it does not have.
		{"consensus=hybrid", "pbft.validators=n0-n3", "faults=[{kind: partition, nodes: n4}]"},
	} {
		result := runMiningAttack(t, "double_spend, confirmations: 1000, nodes: n4, hashrate: 75%",
			append(overrides, "nodes=5", "duration=3d")...)

		if actual := *result.Adversaries["a"].BlockCount; actual != 0 || result.Status != analysis.StatusPassed {
			t.Errorf("%q: block count = %d, status = %s; expected 0 and passed", overrides, actual, result.Status)
		}
	}
}

func TestPoolEarnsSameRevenueAsSingleNode(t *testing.T) {
	singleResult := runMiningAttack(t, "selfish, nodes: n0", "nodes=5", "mining.hashrate={kind: list, shares: [0%, 0%, 50%, 50%]}")
	poolResult := runMiningAttack(t, "selfish, nodes: n0-n2", "nodes=5")

	poolMetrics := poolResult.Adversaries["a"]
	testenv.AssertNear(t, "pool's revenue share", *poolMetrics.RevenueShare, *singleResult.Adversaries["a"].RevenueShare, 1e-9)
	testenv.AssertNear(t, "pool's hash share", *poolMetrics.HashShare, 0.3, 1e-9)

	// Each of the three members is named in a third of the pool's blocks.
	memberBlockShare := float64(len(filterBlocksByMiner(poolResult, "n2"))) / float64(poolResult.Chain.MinedCount)
	testenv.AssertNear(t, "n2's share of the mined blocks", memberBlockShare, 0.1, 0.015)
}

func TestDoubleSpendSuccessRevertsAllConfirmations(t *testing.T) {
	result := runMiningAttack(t, "double_spend, nodes: n0, hashrate: 40%, confirmations: 4")

	var deepReorgCount int64
	for _, change := range runtest.FilterRows[*trace.TipChange](result) {
		if change.RemovedCount >= 4 {
			deepReorgCount++
		}
	}
	if deepReorgCount < 20 {
		t.Errorf("reorgs of at least 4 blocks = %d, expected at least 20", deepReorgCount)
	}
	if actual := *result.Adversaries["a"].SuccessCount; actual != deepReorgCount {
		t.Errorf("success count = %d, expected %d, the number of reorgs of at least 4 blocks", actual, deepReorgCount)
	}
}

func TestDoubleSpendFailsUnderFinality(t *testing.T) {
	result := runMiningAttack(t, "double_spend, nodes: n4, hashrate: 45%, confirmations: 2",
		"nodes=5", "consensus=hybrid", "pbft.validators=n0-n3", "duration=5d")

	metrics := result.Adversaries["a"]
	if *metrics.AttemptCount < 50 {
		t.Errorf("attempt count = %d, expected at least 50", *metrics.AttemptCount)
	}
	if *metrics.SuccessCount != 0 {
		t.Errorf("success count = %d, expected 0", *metrics.SuccessCount)
	}
}
