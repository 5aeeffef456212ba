package audit

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/audit/blockfile"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/internal/testenv"
)

// renameBlocksAtHighDifficulty makes m0 of generateChain a hopper within blocks, by assigning its costly blocks to a new name each.
func renameBlocksAtHighDifficulty(list *blockfile.List, blocks blockRange) {
	for i := blocks.startIndex; i < blocks.endIndex; i++ {
		if list.Blocks[i].Miner == "m0" && list.Blocks[i].Difficulty > 580 {
			list.Blocks[i].Miner = fmt.Sprint("single-use-", i)
		}
	}
}

func TestSearchLocatesShortAttacksInLongList(t *testing.T) {
	attacks := []blockRange{{9000, 12000}, {40000, 44500}}
	list := generateChain(1, 60000, 6)
	for _, attack := range attacks {
		renameBlocksAtHighDifficulty(list, attack)
	}
	result := runDefaultAudit(t, list)
	assertFlagged(t, result, "m0")

	hopper := requireOperator(t, result, "m0")
	if *hopper.AdvantagePercent >= 2 || len(hopper.GainIntervals) != len(attacks) {
		t.Fatalf("advantage = %.1f%% with %d intervals, expected below 2%% with %d",
			*hopper.AdvantagePercent, len(hopper.GainIntervals), len(attacks))
	}
	for i, gain := range hopper.GainIntervals {
		const segmentBlocks = 576
		testenv.AssertNear(t, "FromHeight", float64(gain.FromHeight), float64(attacks[i].startIndex), segmentBlocks)
		testenv.AssertNear(t, "ToHeight", float64(gain.ToHeight), float64(attacks[i].endIndex), segmentBlocks)
		testenv.AssertNear(t, "FromTimeSeconds", gain.FromTimeSeconds, list.Blocks[gain.FromHeight-1].TimeSeconds, 0)
		testenv.AssertNear(t, "ToTimeSeconds", gain.ToTimeSeconds, list.Blocks[gain.ToHeight-1].TimeSeconds, 0)
	}
}

func TestSearchFlagsOperatorThatDetectorDoesNotScore(t *testing.T) {
	list := generateChain(1, 120000, 600)
	renameBlocksAtHighDifficulty(list, blockRange{0, len(list.Blocks)})
	result := runDefaultAudit(t, list)
	assertFlagged(t, result, "m0")
	if score := requireOperator(t, result, "m0").Score; score != nil {
		t.Errorf("Score = %g, expected nil", *score)
	}
}

func TestSearchMeasuresLongWaveWithLongerWindow(t *testing.T) {
	list, summary := emulateChain(t, "duration=26000 blocks", "nodes=5", "mining.difficulty={kind: asert, half_life: 900}",
		"adversaries.a={kind: wave, nodes: n3, hashrate: 55%, active: 900 blocks, idle: 2100 blocks}")
	result := runDefaultAudit(t, list)
	assertNoneFlagged(t, result)
	attacker := requireOperator(t, result, "n3")
	assertVerdict(t, attacker, VerdictSwitchesWithoutGain)
	assertAdvantageNear(t, attacker, *summary.Adversaries["a"].AdvantagePercent, 4)

	options := DefaultOptions()
	options.WindowBlocks = 144
	fixedResult, err := Run(list, options)
	if err != nil {
		t.Fatal(err)
	}
	assertAdvantageNear(t, requireOperator(t, fixedResult, "n3"), 0, 2)
	if !slices.Equal(result.SearchedWindows, []int{144, 576, 2304}) || !slices.Equal(fixedResult.SearchedWindows, []int{144}) {
		t.Errorf("SearchedWindows = %v by default, and %v with a window of 144", result.SearchedWindows, fixedResult.SearchedWindows)
	}
}

func TestSearchDoesNotMistakeGrowthAndOutagesForLongWave(t *testing.T) {
	list, _ := emulateChain(t, "duration=26000 blocks", "nodes=6", "mining.churn={growth: 50%, outages: {every: 10d, for: 12h}}")
	for _, operator := range runDefaultAudit(t, list).Operators {
		if operator.WindowBlocks != 144 {
			t.Errorf("window of %s = %d, expected 144", operator.Name, operator.WindowBlocks)
		}
	}
}

func TestSearchWeightsSumToAtMostOne(t *testing.T) {
	for segmentCount := 1; segmentCount < 300; segmentCount++ {
		weightSum := 0.0
		for test := range enumerateTests(segmentCount) {
			weightSum += test.weight
			if test.start < 0 || test.end > segmentCount {
				t.Fatalf("%d segments: test %+v is out of range", segmentCount, test)
			}
		}
		if weightSum > 1+1e-9 {
			t.Fatalf("%d segments: the weights sum to %g, expected at most 1", segmentCount, weightSum)
		}
	}
}

// Student's distribution has a closed form for 2 and for 4 degrees of freedom.
func TestConvertTToZScoreIsConservative(t *testing.T) {
	for _, statistic := range []float64{1, 3, 10, 100} {
		sine2 := statistic / math.Sqrt(2+statistic*statistic)
		sine4 := statistic / math.Sqrt(4+statistic*statistic)
		for degrees, expected := range map[float64]float64{2: (1 - sine2) / 2, 4: (1 - sine4*(3-sine4*sine4)/2) / 2} {
			if actual := portable.NormalTail(convertTToZScore(statistic, degrees)); actual < expected || actual > 5*expected {
				t.Errorf("t = %g with %g degrees of freedom: tail = %g, expected 1 to 5 times %g", statistic, degrees, actual, expected)
			}
		}
	}
}
