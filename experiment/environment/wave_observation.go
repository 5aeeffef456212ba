package environment

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
)

// The windows of the wave attacker's features, in blocks.
const (
	shortWindowBlocks = 12
	longWindowBlocks  = 144
)

var waveFeatureNames = [...]string{
	"difficulty", "relative_difficulty", "recent_interval", "mean_interval", "epoch_phase", "fraction", "own_share", "penalized_share",
}

// waveObserver computes the wave attacker's features. The heights that it receives must not decrease.
type waveObserver struct {
	// The current epoch has the heights above epochStartHeight, through epochEndHeight.
	epochStartHeight, epochEndHeight int64
}

// buildObservation returns the features for a child of parent with timestamp. account must be synchronized with parent,
// and fraction is the part of its hashrate that the attacker has been using.
func (o *waveObserver) buildObservation(
	rules *miner.Rules, parent *chain.Block, timestamp int64, account *attackerAccount, fraction float64,
) [len(waveFeatureNames)]float32 {
	window := account.entries[max(len(account.entries)-longWindowBlocks, 0):]
	ownCount, penalizedCount := countOwnBlocks(window)
	difficulty := rules.Next(parent, timestamp)

	return [...]float32{
		float32(difficulty),
		float32(computeRelativeDifficulty(rules, difficulty, window)),
		float32(computeMeanInterval(rules, parent, shortWindowBlocks)),
		float32(computeMeanInterval(rules, parent, longWindowBlocks)),
		float32(o.computeEpochPhase(rules, parent.Height)),
		float32(fraction),
		float32(ownCount) / float32(max(len(window), 1)),
		float32(penalizedCount) / float32(max(ownCount, 1)),
	}
}

// computeRelativeDifficulty returns difficulty divided by the mean of window, or 1 if window is empty.
func computeRelativeDifficulty(rules *miner.Rules, difficulty float64, window []accountEntry) float64 {
	if len(window) == 0 {
		return 1
	}
	var totalDifficulty float64
	for _, entry := range window {
		totalDifficulty += rules.Difficulty(&entry.block.Target)
	}
	return difficulty * float64(len(window)) / totalDifficulty
}

// computeMeanInterval returns the mean difference of the timestamps of up to windowBlocks blocks through tip, in block times.
// It returns 1 for the genesis block.
func computeMeanInterval(rules *miner.Rules, tip *chain.Block, windowBlocks int64) float64 {
	intervalCount := min(windowBlocks, tip.Height)
	if intervalCount == 0 {
		return 1
	}
	elapsedSeconds := tip.Time - tip.Ancestor(tip.Height-intervalCount).Time
	return float64(elapsedSeconds) / float64(intervalCount) / rules.BlockTime.Seconds()
}

// computeEpochPhase returns the fraction of the next block's epoch that is mined at tipHeight, or 0 if the rule has no epochs.
func (o *waveObserver) computeEpochPhase(rules *miner.Rules, tipHeight int64) float64 {
	for height := o.epochEndHeight + 1; o.epochEndHeight <= tipHeight; height++ {
		isEpochEnd, hasEpochs := rules.IsEpochEnd(height)
		if !hasEpochs {
			return 0
		}
		if isEpochEnd {
			o.epochStartHeight = o.epochEndHeight
			o.epochEndHeight = height
		}
	}
	return float64(tipHeight-o.epochStartHeight) / float64(o.epochEndHeight-o.epochStartHeight)
}
