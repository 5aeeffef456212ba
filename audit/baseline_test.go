package audit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestBaselineIsUnbiasedUnderModerateClockSkew(t *testing.T) {
	var intervalCount, coveringCount int
	for _, seed := range []string{"1", "2", "3", "4", "5"} {
		list, _ := emulateChain(t, "seed="+seed, "mining.churn={growth: 100%, outages: {every: 10d, for: 12h}}",
			"faults=[{kind: clock_skew, at: 0s, nodes: 5, offset: 15m}]")
		result := runDefaultAudit(t, list)
		assertNoneFlagged(t, result)
		testenv.AssertNear(t, "network advantage for seed "+seed, result.Oscillation.NetworkAdvantagePercent, 0, 1)

		for _, operator := range result.Operators {
			intervalCount++
			if *operator.LowerBoundPercent < 0 && 0 < *operator.UpperBoundPercent {
				coveringCount++
			}
		}
	}

	if expected := intervalCount * 85 / 100; coveringCount < expected {
		t.Errorf("%d of %d confidence intervals contain 0, expected at least %d", coveringCount, intervalCount, expected)
	}
}

func TestBaselineExcludesFalseTimestamps(t *testing.T) {
	list, _ := emulateChain(t, "mining.block_time=150s", "mining.future_limit=2h", "mining.difficulty={kind: lwma, cap: none}",
		"adversaries.a={kind: timestamp, mode: future, offset: 30m, hashrate: 20%}")
	result := runDefaultAudit(t, list)
	assertNoneFlagged(t, result)
	assertLimitation(t, result, "too far out of order")

	if result.Oscillation != nil {
		t.Errorf("Oscillation = %+v, expected nil", result.Oscillation)
	}
	for _, operator := range result.Operators {
		if operator.AdvantagePercent != nil {
			t.Errorf("advantage of %s = %.1f%%, expected no estimate", operator.Name, *operator.AdvantagePercent)
		}
	}
}

// Relative to all miners together, the steady miners would gain what the wave attacker loses.
func TestBaselineExcludesLargeClockSkewWithUnprofitableWave(t *testing.T) {
	list, _ := emulateChain(t, "mining.block_time=150s", "adversaries.a={kind: wave, nodes: n3, hashrate: 50%}",
		"faults=[{kind: clock_skew, at: 0s, nodes: n4-n7, offset: 20m}]")
	result := runDefaultAudit(t, list)
	assertNoneFlagged(t, result)
	assertLimitation(t, result, "too far out of order")
}

func TestBaselineExcludesListThatOmitsHopper(t *testing.T) {
	list, _ := emulateChain(t, "mining.difficulty.kind=epoch", "adversaries.a={kind: hopper, nodes: n3, hashrate: 40%}")
	list.Blocks = slices.DeleteFunc(list.Blocks, func(block blockfile.Block) bool { return block.Miner == "n3" })
	result := runDefaultAudit(t, list)
	assertNoneFlagged(t, result)
	assertLimitation(t, result, "follow a gap")
}

// generateDecliningPoolChain returns a chain under Bitcoin's difficulty rule.
// The hashrate of the pool "declining" decays exponentially, while that of "others" doubles each month.
func generateDecliningPoolChain() *blockfile.List {
	const retargetBlocks, targetIntervalSeconds = 2016, 600
	random := rand.New(rand.NewPCG(1, 1))
	list := &blockfile.List{HasHeights: true, HasMiners: true}

	block := blockfile.Block{Difficulty: targetIntervalSeconds}
	lastRetargetSeconds := 0.0
	for block.Height = 1; block.Height <= 33000; block.Height++ {
		poolHashrate := 0.25 * math.Exp(-float64(block.Height)/8000)
		totalHashrate := poolHashrate + math.Exp(float64(block.Height)/6200)
		block.TimeSeconds += random.ExpFloat64() * block.Difficulty / totalHashrate
		block.Miner = "others"
		if random.Float64()*totalHashrate < poolHashrate {
			block.Miner = "declining"
		}
		list.Blocks = append(list.Blocks, block)

		if block.Height%retargetBlocks == 0 {
			block.Difficulty = block.Difficulty * retargetBlocks * targetIntervalSeconds / (block.TimeSeconds - lastRetargetSeconds)
			lastRetargetSeconds = block.TimeSeconds
		}
	}
	return list
}

func TestBaselineDriftExplainsAdvantageOfDecliningPool(t *testing.T) {
	result := runDefaultAudit(t, generateDecliningPoolChain())
	assertNoneFlagged(t, result)
	assertLimitation(t, result, "a trend in its hashrate")
	if pValue := *requireOperator(t, result, "declining").PValue; pValue > 1e-6 {
		t.Errorf("p-value of the pool's advantage = %g, expected at most 1e-6", pValue)
	}
}
