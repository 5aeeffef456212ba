package audit

import (
	"math"

	"github.com/wavetank/wavetank/defenseagent/detect"
)

// Oscillation measures how much a chain's difficulty and hashrate vary within the baseline segments. It does not use miner names.
type Oscillation struct {
	// DifficultyStdDevPercent is the standard deviation of the difficulty, relative to the baseline.
	DifficultyStdDevPercent float64 `json:"difficulty_swing_pct"`
	// HashrateStdDevPercent is the relative standard deviation of the hashrate over a sixth of a window, in excess of sampling noise.
	// It is 0 unless that excess is significant.
	HashrateStdDevPercent float64 `json:"hashrate_swing_pct"`
	// HopperGainPercent is the advantage of a hypothetical small miner that mines only while the difficulty is below the baseline.
	HopperGainPercent float64 `json:"hopper_gain_pct"`
	// NetworkAdvantagePercent is the advantage of all miners together, which measures how closely the hashrate follows the difficulty.
	NetworkAdvantagePercent float64 `json:"network_advantage_pct"`
	// Strength is "weak", "moderate" or "strong", by the variation of the hashrate or by the network's advantage.
	Strength string `json:"strength"`
}

// minHashrateSamples is the minimum number of hashrate samples from which the oscillation is measured.
const minHashrateSamples = detect.BinsPerWindow

// computeSampleBlocks returns the number of blocks in one sample of the hashrate, a sixth of a window.
func computeSampleBlocks(windowBlocks int) int { return 2 * detect.ComputeBinSize(windowBlocks) }

// measureOscillation returns the oscillation within the segments of b, or nil if they contain too few blocks.
func (c *usableChain) measureOscillation(b *baseline) *Oscillation {
	sampleBlocks := computeSampleBlocks(b.windowBlocks)
	excessVarianceSum, sampleCount := c.sumExcessHashrateVariance(b, sampleBlocks)
	networkAdvantage := c.estimateNetworkAdvantage(b)
	if sampleCount < minHashrateSamples || networkAdvantage.AdvantagePercent == nil {
		return nil
	}

	// A short list has some excess variance by chance, so only the part beyond two standard errors counts as significant.
	excessVariance := excessVarianceSum / sampleCount
	significantVariance := excessVariance - 2*math.Sqrt(2/sampleCount)/float64(sampleBlocks)

	oscillation := &Oscillation{
		DifficultyStdDevPercent: 100 * math.Sqrt(b.computeMeanCostVariance()),
		HopperGainPercent:       100 * c.computeHopperAdvantage(b),
		NetworkAdvantagePercent: *networkAdvantage.AdvantagePercent,
		Strength:                classifyStrength(significantVariance, *networkAdvantage.LowerBoundPercent),
	}
	if significantVariance > 0 {
		oscillation.HashrateStdDevPercent = 100 * math.Sqrt(excessVariance)
	}
	return oscillation
}

// classifyStrength returns Oscillation.Strength, given lower confidence bounds for the hashrate's variance and the network's advantage.
func classifyStrength(hashrateVariance, advantagePercent float64) string {
	const (
		strongStdDev, strongAdvantagePercent     = 0.2, 2.5
		moderateStdDev, moderateAdvantagePercent = 0.08, 0.5
	)
	switch {
	case hashrateVariance > strongStdDev*strongStdDev || advantagePercent > strongAdvantagePercent:
		return "strong"
	case hashrateVariance > moderateStdDev*moderateStdDev || advantagePercent > moderateAdvantagePercent:
		return "moderate"
	default:
		return "weak"
	}
}

// sumExcessHashrateVariance divides each segment into samples of sampleBlocks blocks. It sums the squared relative deviations of
// the samples' mean exposures from their segment's, each minus its expected value at a constant hashrate.
func (c *usableChain) sumExcessHashrateVariance(b *baseline, sampleBlocks int) (sum, sampleCount float64) {
	for _, segment := range b.segments {
		segmentBlocks := float64(segment.countBlocks())
		meanExposure := segment.exposure / segmentBlocks
		// The second term accounts for the segment's mean being estimated from the same blocks.
		samplingVariance := 1/float64(sampleBlocks) - 1/segmentBlocks

		for start := segment.startIndex; start+sampleBlocks <= segment.endIndex; start += sampleBlocks {
			sampleExposure := 0.0
			for _, block := range c.blocks[start : start+sampleBlocks] {
				sampleExposure += block.ComputeExposure()
			}
			deviation := sampleExposure/float64(sampleBlocks)/meanExposure - 1
			sum = sum + float64(deviation*deviation) - samplingVariance
			sampleCount++
		}
	}
	return sum, sampleCount
}

func (c *usableChain) estimateNetworkAdvantage(b *baseline) Advantage {
	blockIndexes := blockRange{0, len(c.blocks)}.listIndexes()
	return c.buildSavingSeries(b, blockIndexes).sumAll().estimateAdvantage()
}

// computeMeanCostVariance returns the mean of the segments' costVariance, weighted by block count.
func (b *baseline) computeMeanCostVariance() float64 {
	var totalBlocks, weightedSum float64
	for _, segment := range b.segments {
		segmentBlocks := float64(segment.countBlocks())
		totalBlocks += segmentBlocks
		weightedSum += float64(segmentBlocks * segment.costVariance)
	}
	return weightedSum / totalBlocks
}

// computeHopperAdvantage returns the advantage, as a non-negative fraction, of mining only while the relative cost is below 1.
func (c *usableChain) computeHopperAdvantage(b *baseline) float64 {
	var blockSum, costSum float64
	for segmentIndex := range b.segments {
		segment := &b.segments[segmentIndex]
		segmentBlocks := float64(segment.countBlocks())
		for i := segment.startIndex; i < segment.endIndex; i++ {
			if cost := c.computeRelativeCost(segment, i); cost < 1 {
				expectedBlocks := float64(segmentBlocks * c.computeExposureShare(segment, i))
				blockSum += expectedBlocks
				costSum += float64(expectedBlocks * cost)
			}
		}
	}

	if costSum > 0 {
		return max(blockSum/costSum-1, 0)
	}
	return 0
}
