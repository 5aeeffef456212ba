package difficulty

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
)

// buildSteadyChain returns the tip, at tipHeight, of a chain whose blocks all have the same target and solve time.
func buildSteadyChain(bits uint32, solveTimeSeconds, tipHeight int64) *chain.Block {
	const oldestHeight = -200
	header := chain.Header{Height: oldestHeight, Time: oldestHeight * solveTimeSeconds, Target: chain.TargetOfBits(bits)}
	store, tip := chain.NewStore(header)
	for tip.Height < tipHeight {
		header.Parent = tip.ID
		header.Height = tip.Height + 1
		header.Time = tip.Time + solveTimeSeconds
		tip = store.InternHeader(header)
	}
	return tip
}

// newDefaultRule returns the rule of a registered kind with its default config.
func newDefaultRule(kind string, blockTimeSeconds int64) Rule {
	return config.NewChoice[Config](kind).Value.Rule(blockTimeSeconds)
}

// computeDifficultyRatio returns the work that rule requires of a child of parent, divided by the work of parent.
func computeDifficultyRatio(rule Rule, parent *chain.Block, solveTimeSeconds int64) float64 {
	target := rule.Next(parent, parent.Time+solveTimeSeconds)
	return target.Work.Float64() / parent.Work.Float64()
}

// Real chains rarely or never reach these limits, so the tests with real headers do not cover them.
func TestRulesClampDifficultyAdjustment(t *testing.T) {
	const verySlow = 1_000_000
	for _, testCase := range []struct {
		kind          string
		solveTime     int64 // of every block, in seconds
		parentHeight  int64
		expectedRatio float64
	}{
		{kind: "bitcoin", solveTime: 1, parentHeight: 2015, expectedRatio: 4},
		{kind: "bitcoin", solveTime: verySlow, parentHeight: 2015, expectedRatio: 0.25},
		{kind: "bitcoin", solveTime: verySlow, parentHeight: 2014, expectedRatio: 1},
		{kind: "epoch", solveTime: -5, parentHeight: 144, expectedRatio: 4},
		{kind: "epoch", solveTime: verySlow, parentHeight: 144, expectedRatio: 0.25},
		{kind: "epoch", solveTime: 300, parentHeight: 144, expectedRatio: 2},
		{kind: "epoch", solveTime: 300, parentHeight: 143, expectedRatio: 1},
		{kind: "eda", solveTime: 7200, parentHeight: 100, expectedRatio: 0.8},
		{kind: "eda", solveTime: 7199, parentHeight: 100, expectedRatio: 1},
		{kind: "eda", solveTime: verySlow, parentHeight: 2015, expectedRatio: 0.25},
		{kind: "cw144", solveTime: 1, expectedRatio: 2},
		{kind: "cw144", solveTime: verySlow, expectedRatio: 0.5},
		{kind: "dgw", solveTime: -5, expectedRatio: 3},
		{kind: "dgw", solveTime: verySlow, expectedRatio: 1.0 / 3},
		{kind: "lwma", solveTime: -5, expectedRatio: 10},
		{kind: "lwma", solveTime: verySlow, expectedRatio: 0.998 / 6},
		{kind: "asert", solveTime: 1200, parentHeight: 288, expectedRatio: 0.5},
		{kind: "asert", solveTime: 0, parentHeight: 288, expectedRatio: 2},
		{kind: "etc", solveTime: 1, expectedRatio: 1 + 1.0/2048},
		{kind: "etc", solveTime: verySlow, expectedRatio: 1 - 99.0/2048},
	} {
		parent := buildSteadyChain(genesisBits, testCase.solveTime, testCase.parentHeight)
		actual := computeDifficultyRatio(newDefaultRule(testCase.kind, 600), parent, testCase.solveTime)
		if math.Abs(actual/testCase.expectedRatio-1) > 1e-4 {
			t.Errorf("%s with solve times of %d s up to height %d: difficulty ratio = %.5f, expected %.5f",
				testCase.kind, testCase.solveTime, testCase.parentHeight, actual, testCase.expectedRatio)
		}
	}
}

func TestRulesKeepTargetWithinLimits(t *testing.T) {
	easiestBitsByKind := map[string]uint32{
		"bitcoin": 0x1d00ffff, "eda": 0x1d00ffff, "cw144": 0x1d00ffff, "asert": 0x1d00ffff, "dgw": 0x1e0fffff, "lwma": 0x1f07ffff,
	}
	for kind, easiestBits := range easiestBitsByKind {
		parent := buildSteadyChain(easiestBits, 1<<30, 2015)
		if actual := newDefaultRule(kind, 600).Next(parent, 0).Bits; actual != easiestBits {
			t.Errorf("%s after very slow blocks: bits = %#x, expected the limit %#x", kind, actual, easiestBits)
		}
	}

	const etcMinDifficulty = 131072
	if actual := adjustETCDifficulty(newUint256(etcMinDifficulty), -5); actual.Uint64() != etcMinDifficulty {
		t.Errorf("etc: difficulty = %v, expected the minimum %d", actual, etcMinDifficulty)
	}

	const hardestBits = 0x01010000 // a threshold of 1
	if actual := computeASERTTarget(genesisBits, math.MinInt64, 172800).Bits; actual != hardestBits {
		t.Errorf("asert far ahead of schedule: bits = %#x, expected %#x", actual, hardestBits)
	}
}

func TestLWMAComputesKnownTargetForSteadyChain(t *testing.T) {
	const expected = 0x1d010084
	parent := buildSteadyChain(0x1d00ffff, 600, 0)
	if actual := newDefaultRule("lwma", 600).Next(parent, 0).Bits; actual != expected {
		t.Errorf("bits = %#x, expected %#x", actual, expected)
	}
}

func TestRulesStartInEquilibriumAtAnyBlockTime(t *testing.T) {
	for _, kind := range new(config.Choice[Config]).Kinds() {
		expected := 1.0
		if kind.Name == "dgw" {
			expected = 24.0 / 23
		}
		for _, blockTimeSeconds := range []int64{1, 13, 150, 600, 86400} {
			rule := newDefaultRule(kind.Name, blockTimeSeconds)
			_, genesis := NewGenesis(rule, blockTimeSeconds)
			if actual := computeDifficultyRatio(rule, genesis, blockTimeSeconds); math.Abs(actual/expected-1) > 0.003 {
				t.Errorf("%s with a block time of %d s: difficulty ratio of the first block = %.4f, expected %.4f",
					kind.Name, blockTimeSeconds, actual, expected)
			}
		}
	}
}

func TestETCChangesReturnsFirstTimestampWithDifferentTarget(t *testing.T) {
	for _, blockTimeSeconds := range []int64{2, 13, 20, 600} {
		rule := newDefaultRule("etc", blockTimeSeconds)
		_, genesis := NewGenesis(rule, blockTimeSeconds)
		for timestamp := int64(1); timestamp < 5*blockTimeSeconds; timestamp++ {
			target := rule.Next(genesis, timestamp)
			changeTimestamp := rule.Changes(genesis, timestamp)
			if actual := rule.Next(genesis, changeTimestamp-1); actual != target {
				t.Fatalf("block time %d s: Changes(%d) = %d, but the target one second earlier is %v, expected %v",
					blockTimeSeconds, timestamp, changeTimestamp, actual, target)
			}
			if rule.Next(genesis, changeTimestamp) == target {
				t.Fatalf("block time %d s: Changes(%d) = %d, but the target there is still %v, expected a different one",
					blockTimeSeconds, timestamp, changeTimestamp, target)
			}
		}
	}
}

func TestRulesReturnNonzeroTargetsForExtremeTimestamps(t *testing.T) {
	for _, kind := range new(config.Choice[Config]).Kinds() {
		rule := newDefaultRule(kind.Name, 600)
		random := keyed.New(1, kind.Name).Stream()
		store, tip := NewGenesis(rule, 600)
		for range 2100 {
			offsetLimit := 1 << random.IntN(28)
			timestamp := tip.MedianTime() + 1 + int64(random.IntN(offsetLimit))
			target := rule.Next(tip, timestamp)
			if target.Work.IsZero() || chain.Threshold(target.Bits).IsZero() {
				t.Fatalf("%s at height %d: target = %+v, expected nonzero work and threshold", kind.Name, tip.Height, target)
			}
			tip = store.InternHeader(chain.Header{Parent: tip.ID, Height: tip.Height + 1, Time: timestamp, Target: target})
		}
	}
}

// BenchmarkNext shows that the cost of each rule is independent of the chain's length.
func BenchmarkNext(b *testing.B) {
	chains := []struct {
		name string
		tip  *chain.Block
	}{
		{name: "short", tip: buildSteadyChain(genesisBits, 600, 2015)},
		{name: "long", tip: buildSteadyChain(genesisBits, 600, 500*2016-1)},
	}
	for _, kind := range new(config.Choice[Config]).Kinds() {
		for _, testChain := range chains {
			b.Run(kind.Name+"/"+testChain.name, func(b *testing.B) {
				rule := newDefaultRule(kind.Name, 600)
				for b.Loop() {
					rule.Next(testChain.tip, testChain.tip.Time+600)
				}
			})
		}
	}
}
