package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/experiment/internal/options"
)

const (
	// MaxVariants limits the variants of a sweep, because the estimates of all variants are kept in memory.
	MaxVariants = 10_000
	// MaxRuns limits the runs of a sweep, each of which takes 32 bytes of memory.
	MaxRuns = 1_000_000
)

// Grid is the set of runs of a sweep: every combination of the values of Axes, on each of SeedCount consecutive seeds.
//
// Variants are indexed with the last axis changing fastest. Runs are indexed by seed and then by variant, so adding seeds
// does not change the index of an existing run.
type Grid struct {
	Axes      []Axis   `json:"vary"`
	Samples   []Sample `json:"sample,omitempty"`
	FirstSeed int64    `json:"first_seed"`
	SeedCount int      `json:"seeds"`
}

// validateGrid returns an error if the grid is empty, exceeds a limit, varies the seed or has conflicting axes or samples.
func (g Grid) validateGrid() error {
	variantCount := 1
	for axisIndex, axis := range g.Axes {
		variantCount *= len(axis.Values)
		if variantCount < 1 || variantCount > MaxVariants || len(axis.YAML) != len(axis.Values) {
			return fmt.Errorf("--vary %s: a sweep has from 1 to %d variants", axis.Key, MaxVariants)
		}
		if strings.EqualFold(axis.Key, "seed") {
			return errors.New("--vary seed: every variant runs on the same seeds; choose them with --seeds and --seed")
		}
		for _, earlierAxis := range g.Axes[:axisIndex] {
			if strings.HasPrefix(options.NormalizeKey(earlierAxis.Key), options.NormalizeKey(axis.Key)) {
				return fmt.Errorf("--vary %s would undo the earlier --vary %s; list each key once, and before the keys nested in it",
					axis.Key, earlierAxis.Key)
			}
		}
	}

	maxSeedCount := MaxRuns / variantCount
	if g.SeedCount < 1 || g.SeedCount > maxSeedCount {
		return fmt.Errorf("--seeds %d: choose from 1 to %d, because a sweep has at most %d runs", g.SeedCount, maxSeedCount, MaxRuns)
	}
	return g.validateSampledKeys()
}

// VariantCount returns the number of variants, which is 1 if there are no axes.
func (g Grid) VariantCount() int { return countCombinations(g.Axes) }

// RunCount returns the number of runs in all shards together.
func (g Grid) RunCount() int { return g.VariantCount() * g.SeedCount }

// ListValues returns the display form of the variant's value on each axis.
func (g Grid) ListValues(variantIndex int) []string {
	values := make([]string, len(g.Axes))
	for axisIndex, axis := range g.Axes {
		values[axisIndex] = axis.Values[g.computeValueIndex(variantIndex, axisIndex)]
	}
	return values
}

// ListOverrides returns the overrides that define the variant, one for each axis.
func (g Grid) ListOverrides(variantIndex int) []string {
	overrides := make([]string, len(g.Axes))
	for axisIndex, axis := range g.Axes {
		overrides[axisIndex] = axis.Key + "=" + axis.YAML[g.computeValueIndex(variantIndex, axisIndex)]
	}
	return overrides
}

// listKeys returns the key of each axis, followed by that of each sample.
func (g Grid) listKeys() []string {
	keys := make([]string, len(g.Axes))
	for axisIndex, axis := range g.Axes {
		keys[axisIndex] = axis.Key
	}
	for _, sample := range g.Samples {
		keys = append(keys, sample.Key)
	}
	return keys
}

// isVariedKey reports whether an axis has key, in any spelling.
func (g Grid) isVariedKey(key string) bool {
	return slices.ContainsFunc(g.Axes, func(axis Axis) bool { return options.NormalizeKey(axis.Key) == options.NormalizeKey(key) })
}

// hasRun reports whether variantIndex and seed are both in range.
func (g Grid) hasRun(variantIndex int, seed int64) bool {
	return variantIndex >= 0 && variantIndex < g.VariantCount() && seed >= g.FirstSeed && seed-g.FirstSeed < int64(g.SeedCount)
}

// computeRunIndex returns the index of the run of variantIndex on seed.
func (g Grid) computeRunIndex(variantIndex int, seed int64) int {
	return int(seed-g.FirstSeed)*g.VariantCount() + variantIndex
}

// splitRunIndex is the inverse of computeRunIndex.
func (g Grid) splitRunIndex(runIndex int) (variantIndex int, seed int64) {
	variantCount := g.VariantCount()
	return runIndex % variantCount, g.FirstSeed + int64(runIndex/variantCount)
}

// computeValueIndex returns the index, in the axis's Values, of the value that the variant has on that axis.
func (g Grid) computeValueIndex(variantIndex, axisIndex int) int {
	return variantIndex / g.computeStride(axisIndex) % len(g.Axes[axisIndex].Values)
}

// computeStride returns the difference between the indexes of two variants that have consecutive values on the axis and
// are otherwise equal.
func (g Grid) computeStride(axisIndex int) int { return countCombinations(g.Axes[axisIndex+1:]) }

// countCombinations returns the number of ways to choose one value from each of axes.
func countCombinations(axes []Axis) int {
	count := 1
	for _, axis := range axes {
		count *= len(axis.Values)
	}
	return count
}
