package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestMergedShardsEqualWholeSweep(t *testing.T) {
	const expectedRunCount = 4
	config := newTestConfig(2, "nodes=6,8")
	config.Overrides = []string{"expect=[seed != 2]"} // the runs on seed 2 fail, so their directories are kept
	_, expected := runSweep(t, config, t.TempDir())

	for _, shardCount := range []int{1, 3, 6} { // with 6, some shards have no run
		t.Run(fmt.Sprintf("%d shards", shardCount), func(t *testing.T) {
			shardsDirectory := t.TempDir()
			runCount := 0
			for shardIndex := range shardCount {
				shardPath := filepath.Join(shardsDirectory, strconv.Itoa(shardIndex))
				shardConfig := config
				shardConfig.Shard = Shard{Index: shardIndex, Count: shardCount}

				// Each shard runs one seed, and is then resumed with two.
				shardConfig.SeedCount = 1
				runSweep(t, shardConfig, shardPath)
				shardConfig.SeedCount = 2
				estimates, _ := runSweep(t, shardConfig, shardPath)
				runCount += estimates.Runs.ValidCount()
			}
			if runCount != expectedRunCount {
				t.Errorf("the shards contain %d runs, expected %d", runCount, expectedRunCount)
			}

			outputDirectory := t.TempDir()
			merged := must(MergeShards(t.Context(), []string{shardsDirectory}, outputDirectory))
			testenv.RequireNoError(t, merged.Close())

			if _, err := os.Stat(filepath.Join(outputDirectory, "runs/v1-s2/trace/blocks.jsonl")); err != nil {
				t.Errorf("the directory of a failed run was not copied: %v", err)
			}
			if actual := readTextFile(t, outputDirectory, ResultsFile); actual != expected {
				t.Errorf("merged results:\n%s\nexpected:\n%s", actual, expected)
			}
		})
	}
}

func TestShardsHaveEqualSizesAndMixVariants(t *testing.T) {
	const seedCount = 500
	for _, shardCount := range []int{2, 7, 8} {
		for variantCount := 2; variantCount <= 16; variantCount++ {
			for shardIndex := range shardCount {
				checkShardBalance(t, Shard{Index: shardIndex, Count: shardCount}, variantCount, seedCount)
			}
		}
	}
}

// checkShardBalance verifies that shard has an equal share of all runs, and at least half an equal share of each variant's.
func checkShardBalance(t *testing.T, shard Shard, variantCount, seedCount int) {
	t.Helper()
	runCountByVariant := make([]int, variantCount)
	runCount := 0
	for runIndex := range variantCount * seedCount {
		if shard.containsRun(runIndex) {
			runCountByVariant[runIndex%variantCount]++
			runCount++
		}
	}

	minRunCount := variantCount * seedCount / shard.Count
	if runCount < minRunCount || runCount > minRunCount+1 {
		t.Errorf("shard %s has %d runs of %d variants, expected %d or %d", shard, runCount, variantCount, minRunCount, minRunCount+1)
	}
	if equalShare := seedCount / shard.Count; 2*slices.Min(runCountByVariant) < equalShare {
		t.Errorf("shard %s has %v runs per variant, expected at least half of %d for each", shard, runCountByVariant, equalShare)
	}
}

func TestMergeReportsInputsErrorDespiteMissingScenario(t *testing.T) {
	shardPath := t.TempDir()
	runSweep(t, newTestConfig(1), shardPath)
	testenv.RequireNoError(t, os.Remove(filepath.Join(shardPath, "scenario.yaml")))
	testenv.RequireNoError(t, must(MergeShards(t.Context(), []string{shardPath}, t.TempDir())).Close())

	writeTextFile(t, filepath.Join(shardPath, inputsDirectory), "a file in place of the directory")
	_, err := MergeShards(t.Context(), []string{shardPath}, t.TempDir())
	requireErrorContains(t, err, "not a directory")
}
