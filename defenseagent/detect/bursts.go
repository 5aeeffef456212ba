package detect

import "github.com/wavetank/wavetank/internal/portable"

// The burst pattern detects switching in a large operator's own block counts. Honest outages are just as visible in those
// counts, so the null hypothesis here is a hidden Markov model of a miner with occasional outages, and not a steady miner.

// minBurstBlockShare is the minimum share of the blocks at which bursts are distinguishable from random variation.
const minBurstBlockShare = 0.03

// unitsPerMeanRate defines the rate unit, a fifth of the operator's mean rate.
// All rates are integers in this unit, so all models share one evaluation of the exponential function for each bin.
const unitsPerMeanRate = 5

// twoStateModel is a hidden Markov model of a miner that finds blocks as a Poisson process with a high or a low rate.
type twoStateModel struct {
	highRateUnits, lowRateUnits int
	// highToLow and lowToHigh are the transition probabilities from one bin to the next.
	highToLow, lowToHigh float64
	// initialHighProbability is the probability of the high state at the start of the horizon.
	initialHighProbability float64
}

var (
	// outageModel has an outage of half a window after every ten windows, on average.
	outageModel = twoStateModel{highRateUnits: 5, lowRateUnits: 0, highToLow: 1.0 / 120, lowToHigh: 1.0 / 6, initialHighProbability: 0.95}
	// burstModels are the burst templates, in the order of idleRates.
	burstModels = [idleRateCount]twoStateModel{
		{highRateUnits: 11, lowRateUnits: 1, highToLow: 1.0 / 12, lowToHigh: 1.0 / 20, initialHighProbability: 0.4},
		{highRateUnits: 7, lowRateUnits: 3, highToLow: 1.0 / 14, lowToHigh: 1.0 / 16, initialHighProbability: 0.5},
	}
)

// raiseToPower returns base to the power of a non-negative exponent, by repeated squaring.
func raiseToPower(base float64, exponent int) float64 {
	result := 1.0
	for exponent > 0 {
		if exponent&1 == 1 {
			result *= base
		}
		exponent >>= 1
		base *= base
	}
	return result
}

// forwardFilter is the state of the forward algorithm for a twoStateModel.
type forwardFilter struct {
	model *twoStateModel
	// highProbability is the probability of the high state in the next bin.
	highProbability float64
}

func newForwardFilter(model *twoStateModel) forwardFilter {
	return forwardFilter{model: model, highProbability: model.initialHighProbability}
}

// observeBin returns the likelihood of a bin with blockCount blocks, up to a factor common to all models, and advances the filter.
// noBlockProbability is the probability of no block in that bin at a rate of one unit.
func (f *forwardFilter) observeBin(blockCount int, noBlockProbability float64) (likelihood float64) {
	model := f.model
	highRate := float64(model.highRateUnits) / unitsPerMeanRate
	lowRate := float64(model.lowRateUnits) / unitsPerMeanRate
	high := float64(f.highProbability * raiseToPower(highRate, blockCount) * raiseToPower(noBlockProbability, model.highRateUnits))
	low := float64((1 - f.highProbability) * raiseToPower(lowRate, blockCount) * raiseToPower(noBlockProbability, model.lowRateUnits))

	likelihood = high + low
	f.highProbability = (float64(high*(1-model.highToLow)) + float64(low*model.lowToHigh)) / likelihood
	return likelihood
}

// computeBurstLikelihoods sets the likelihood ratios for the burst templates of every operator with at least minBurstBlockShare.
func (w *scoringWindow) computeBurstLikelihoods() {
	w.blockCountByBin = resizeAndClear(w.blockCountByBin, len(w.bins))
	minBlockCount := minBurstBlockShare * float64(len(w.statsIndexByBlock))
	for statsIndex := range w.stats {
		if float64(w.stats[statsIndex].blockCount) >= minBlockCount {
			w.computeOperatorBurstLikelihoods(int32(statsIndex))
		}
	}
}

// computeOperatorBurstLikelihoods sets one operator's likelihood ratios for the burst templates in each segment.
// Where outageModel fits better than a steady miner, it also makes that model the null hypothesis of the operator's other templates.
func (w *scoringWindow) computeOperatorBurstLikelihoods(statsIndex int32) {
	const maxExpectedBlocks = 280 // The likelihood of a bin with more would underflow.

	outageFilter := newForwardFilter(&outageModel)
	var burstFilters [idleRateCount]forwardFilter
	for idleIndex := range burstFilters {
		burstFilters[idleIndex] = newForwardFilter(&burstModels[idleIndex])
	}

	for segmentIndex, segment := range w.segments {
		blockCount := w.countBlocksByBin(segment, statsIndex)
		meanRate := float64(blockCount) / segment.exposure

		outageToSteady := emptyProduct
		burstToOutage := [idleRateCount]ratioProduct{emptyProduct, emptyProduct}
		for binIndex := segment.startBin; binIndex < segment.endBin; binIndex++ {
			binBlockCount := w.blockCountByBin[binIndex]
			expectedBlocks := min(meanRate*w.exposureByBin[binIndex], maxExpectedBlocks)
			noBlockProbability := portable.Exp(-expectedBlocks / unitsPerMeanRate)

			steadyLikelihood := raiseToPower(noBlockProbability, unitsPerMeanRate)
			outageLikelihood := outageFilter.observeBin(binBlockCount, noBlockProbability)
			outageToSteady.multiplyBy(outageLikelihood / steadyLikelihood)
			for idleIndex := range burstFilters {
				burstLikelihood := burstFilters[idleIndex].observeBin(binBlockCount, noBlockProbability)
				burstToOutage[idleIndex].multiplyBy(burstLikelihood / outageLikelihood)
			}
		}

		ratios := &w.stats[statsIndex].ratiosBySegment[segmentIndex]
		outageCorrection := max(outageToSteady.computeClampedRatio(), 1)
		for template := range sharedTemplateCount {
			ratios[template] = clampRatio(ratios[template] / outageCorrection)
		}
		for idleIndex, product := range burstToOutage {
			ratios[firstBurstTemplate+idleIndex] = product.computeClampedRatio()
		}
	}
}

// countBlocksByBin sets blockCountByBin to one operator's block counts for the bins of segment, and returns their sum.
func (w *scoringWindow) countBlocksByBin(segment segment, statsIndex int32) (totalCount int) {
	for binIndex := segment.startBin; binIndex < segment.endBin; binIndex++ {
		blockCount := 0
		start, end := w.getBlockRange(binIndex)
		for _, blockStatsIndex := range w.statsIndexByBlock[start:end] {
			if blockStatsIndex == statsIndex {
				blockCount++
			}
		}
		w.blockCountByBin[binIndex] = blockCount
		totalCount += blockCount
	}
	return totalCount
}
