package audit

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/audit/blockfile"
)

// rescaleChain multiplies each difficulty by factor, and adds prefix to each miner's name.
func rescaleChain(list *blockfile.List, factor float64, prefix string) *blockfile.List {
	for i := range list.Blocks {
		list.Blocks[i].Difficulty *= factor
		list.Blocks[i].Miner = prefix + list.Blocks[i].Miner
	}
	return list
}

// mergeChains returns the blocks of lists in order of time, with consecutive heights.
func mergeChains(lists ...*blockfile.List) *blockfile.List {
	merged := &blockfile.List{HasHeights: true, HasMiners: true}
	for _, list := range lists {
		merged.Blocks = append(merged.Blocks, list.Blocks...)
	}
	slices.SortStableFunc(merged.Blocks, func(a, b blockfile.Block) int { return cmp.Compare(a.TimeSeconds, b.TimeSeconds) })
	for i := range merged.Blocks {
		merged.Blocks[i].Height = int64(i + 1)
	}
	return merged
}

func TestAssumptionsExcludeInterleavedAlgorithms(t *testing.T) {
	for _, factors := range [][]float64{{1, 1}, {1, 1.2}, {1, 7}, {1, 1e9}, {1, 2, 30, 400, 5000}} {
		t.Run(fmt.Sprint(factors), func(t *testing.T) {
			var lists []*blockfile.List
			for i, factor := range factors {
				lists = append(lists, rescaleChain(generateChain(uint64(i), 1500, 2), factor, fmt.Sprint(i)))
			}
			assertNotMeasurable(t, runDefaultAudit(t, mergeChains(lists...)), "not one series")
		})
	}
}

// The two series differ by so little, compared with their common variation, that they pass for one.
func TestAssumptionsDoNotFlagMinerWithOwnDifficultyLevel(t *testing.T) {
	list := generateChain(1, 20000, 4)
	for i, block := range list.Blocks {
		if block.Miner == "m0" {
			list.Blocks[i].Difficulty *= 0.95
		}
	}
	result := runDefaultAudit(t, list)
	assertNoneFlagged(t, result)
	assertLimitation(t, result, `"m0" is not flagged, because its blocks have a lower difficulty than their parents`)
}

func TestAssumptionsFindNoSwitchingInMinersOfBothJoinedChains(t *testing.T) {
	first, second := generateChain(1, 3000, 3), rescaleChain(generateChain(2, 2000, 9), 1e6, "")
	shiftTimes(second.Blocks, 400*secondsPerDay)
	assertNoneSwitching(t, runDefaultAudit(t, mergeChains(first, second)))
}

func TestAssumptionsDoNotFlagMinersOfConcatenatedChains(t *testing.T) {
	for _, factor := range []float64{0.01, 0.3, 1.5, 3, 100} {
		for _, firstLength := range []int{300, 850, 4000} {
			first := generateChain(1, firstLength, 3)
			second := rescaleChain(generateChain(2, firstLength, 3), factor, "second-")
			shiftTimes(second.Blocks, first.Blocks[firstLength-1].TimeSeconds-first.Blocks[0].TimeSeconds+600)
			t.Run(fmt.Sprint(factor, "x", firstLength), func(t *testing.T) {
				result := runDefaultAudit(t, mergeChains(first, second))
				assertNoneFlagged(t, result)
				if factor == 100 {
					assertLimitation(t, result, "two chains are joined")
				}
			})
		}
	}
}
