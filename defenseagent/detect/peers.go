package detect

import (
	"slices"

	"github.com/wavetank/wavetank/internal/portable"
)

// The peer pattern detects a miner that is split over many names, each too small to be detected alone.
//
// A hidden Markov model with two states, active and idle, is fitted to all blocks. Each block is weighted by the probability that
// its operator is an attacker. Operators that mine in the active state then get a higher weight in the next iteration, and each
// scoring performs one iteration. Initially all weights are equal, and the state follows the network's hashrate.
//
// Two rules prevent the iteration from reinforcing random variation:
//
//   - The operators are divided into folds, as in cross-validation. An operator is tested against a state that was
//     estimated without the blocks of its own fold.
//   - The horizon is divided into time slices. A block's weight depends only on its operator's blocks in the other slices.

const (
	foldCount        = 8
	slicesPerSegment = 2
	sliceBins        = segmentBins / slicesPerSegment
	maxSliceCount    = HorizonBins/sliceBins + 1
)

const (
	// activeToIdle and idleToActive are the transition probabilities of the hidden state from one bin to the next.
	activeToIdle, idleToActive = 1.0 / 12, 1.0 / 20
	// peerActiveRate and peerIdleRate are an attacker's rates in the two states, relative to its mean rate.
	peerActiveRate, peerIdleRate = 2.4, 0.24
	// peerPriorOdds are the prior odds that an operator is an attacker, for the weights of its blocks.
	peerPriorOdds = 0.25
)

// PeerState is the result of one iteration of the peer pattern's estimation, and the input of the next.
// It is immutable, so a caller can keep it for [Detector.Rewind].
type PeerState struct {
	// ratioByBlock contains each block's likelihood ratio for the first peer template, from the chain index firstBlockIndex on.
	firstBlockIndex int
	ratioByBlock    []float32
}

// foldValues contains a value for each fold.
type foldValues [foldCount]float64

// peerBuffers contains the intermediate results of computePeerLikelihoods.
type peerBuffers struct {
	// weights is the probability that an operator is an attacker. It is indexed like scoringWindow.stats, and then by slice.
	weights [][maxSliceCount]float64

	// The remaining fields are indexed by bin. Their value for a fold is computed from the blocks of the other folds.

	// emissionRatios is the likelihood ratio of the active state to the idle state for the bin's blocks.
	emissionRatios []foldValues
	// predictedOdds are the odds of the active state, given the earlier bins.
	predictedOdds []foldValues
	// activeProbabilities is the probability of the active state, given all bins.
	activeProbabilities []foldValues
}

func (s *operatorStats) getFold() int { return int(s.operator) % foldCount }

// computePeerLikelihoods sets every operator's likelihood ratios for the peer templates in each segment.
// It performs one iteration from previousState, and returns the state for the next scoring.
func (w *scoringWindow) computePeerLikelihoods(previousState PeerState) PeerState {
	w.computePeerWeights(previousState)
	w.computeEmissionRatios()
	w.computeActiveProbabilities()

	state := PeerState{firstBlockIndex: w.firstBlockIndex, ratioByBlock: make([]float32, len(w.statsIndexByBlock))}
	for segmentIndex, segment := range w.segments {
		w.accumulatePeerRatios(segment, state.ratioByBlock)
		w.storeSegmentRatios(segmentIndex, firstPeerTemplate, firstBurstTemplate)
	}
	return state
}

// computePeerWeights sets the weight of every operator in each slice, from the likelihood ratios of the previous iteration.
func (w *scoringWindow) computePeerWeights(previousState PeerState) {
	buffers := &w.peerBuffers
	buffers.weights = resizeAndClear(buffers.weights, len(w.stats))

	expiredBlockCount := min(w.firstBlockIndex-previousState.firstBlockIndex, len(previousState.ratioByBlock))
	previousRatios := previousState.ratioByBlock[expiredBlockCount:]
	sliceCount := (len(w.bins) + sliceBins - 1) / sliceBins
	sliceBlocks := sliceBins * w.blocksPerBin
	for sliceIndex := range sliceCount {
		end := min((sliceIndex+1)*sliceBlocks, len(previousRatios))
		for i := sliceIndex * sliceBlocks; i < end; i++ {
			w.stats[w.statsIndexByBlock[i]].runningProducts[firstPeerTemplate].multiplyBy(float64(previousRatios[i]))
		}
		for statsIndex := range w.stats {
			product := &w.stats[statsIndex].runningProducts[firstPeerTemplate]
			buffers.weights[statsIndex][sliceIndex] = product.computeClampedRatio()
			*product = emptyProduct
		}
	}

	for statsIndex := range buffers.weights {
		convertToLeaveOneOutWeights(buffers.weights[statsIndex][:sliceCount])
	}
}

// convertToLeaveOneOutWeights replaces each slice's likelihood ratio with the probability of an attack given the other slices.
// As in averageOverStartSegments, the attack may have started at any segment.
func convertToLeaveOneOutWeights(ratioBySlice []float64) {
	// termByStart is the prior probability that the attack started at a slice, times the product of the ratios from there on.
	var termByStart [maxSliceCount]float64
	suffixProduct, remainingPrior := 1.0, 1.0
	for sliceIndex, ratio := range slices.Backward(ratioBySlice) {
		suffixProduct *= ratio
		if sliceIndex > 0 && sliceIndex%slicesPerSegment == 0 {
			termByStart[sliceIndex] = lateStartPrior * suffixProduct
			remainingPrior -= lateStartPrior
		}
	}
	termByStart[0] = remainingPrior * suffixProduct

	var suffixSums [maxSliceCount + 1]float64
	for sliceIndex := range slices.Backward(ratioBySlice) {
		suffixSums[sliceIndex] = suffixSums[sliceIndex+1] + termByStart[sliceIndex]
	}

	// Only the terms that start at or before a slice contain its ratio, so only those are divided by it.
	prefixSum := 0.0
	for sliceIndex, ratio := range ratioBySlice {
		prefixSum += termByStart[sliceIndex]
		otherSlicesRatio := prefixSum/ratio + suffixSums[sliceIndex+1]
		ratioBySlice[sliceIndex] = convertOddsToProbability(float64(peerPriorOdds * otherSlicesRatio))
	}
}

func (w *scoringWindow) computeEmissionRatios() {
	w.peerBuffers.emissionRatios = resizeAndClear(w.peerBuffers.emissionRatios, len(w.bins))
	for _, segment := range w.segments {
		for startBin := segment.startBin; startBin < segment.endBin; startBin += sliceBins {
			w.computeSliceEmissionRatios(segment, startBin/sliceBins)
		}
	}
}

// computeSliceEmissionRatios sets emissionRatios for the bins of one slice of segment. The attackers' blocks are a Poisson process.
func (w *scoringWindow) computeSliceEmissionRatios(segment segment, sliceIndex int) {
	buffers := &w.peerBuffers

	// The attackers' mean rate is estimated from the whole segment, with the weights of this slice.
	totalWeight := 0.0
	var weightByFold foldValues
	for _, statsIndex := range w.statsIndexByBlock[segment.startBin*w.blocksPerBin : segment.endBin*w.blocksPerBin] {
		weight := buffers.weights[statsIndex][sliceIndex]
		totalWeight += weight
		weightByFold[w.stats[statsIndex].getFold()] += weight
	}

	endBin := min((sliceIndex+1)*sliceBins, segment.endBin)
	for binIndex := sliceIndex * sliceBins; binIndex < endBin; binIndex++ {
		totalProduct := 1.0
		productByFold := foldValues{1, 1, 1, 1, 1, 1, 1, 1}
		start, end := w.getBlockRange(binIndex)
		for _, statsIndex := range w.statsIndexByBlock[start:end] {
			weight := buffers.weights[statsIndex][sliceIndex]
			activeRate := 1 + float64(weight*(peerActiveRate-1))
			idleRate := 1 + float64(weight*(peerIdleRate-1))
			rateRatio := activeRate / idleRate
			totalProduct *= rateRatio
			productByFold[w.stats[statsIndex].getFold()] *= rateRatio
		}

		exponentPerWeight := (peerIdleRate - peerActiveRate) * w.exposureByBin[binIndex] / segment.exposure
		for fold := range foldCount {
			noBlockRatio := portable.Exp(exponentPerWeight * (totalWeight - weightByFold[fold]))
			buffers.emissionRatios[binIndex][fold] = clampRatio(totalProduct / productByFold[fold] * noBlockRatio)
		}
	}
}

// computeActiveProbabilities runs the forward-backward algorithm on emissionRatios, with odds in place of probabilities.
func (w *scoringWindow) computeActiveProbabilities() {
	buffers := &w.peerBuffers
	buffers.predictedOdds = resizeAndClear(buffers.predictedOdds, len(w.bins))
	buffers.activeProbabilities = resizeAndClear(buffers.activeProbabilities, len(w.bins))

	var forwardOdds, backwardRatios foldValues
	for fold := range foldCount {
		forwardOdds[fold] = idleToActive / activeToIdle // the stationary distribution
		backwardRatios[fold] = 1
	}

	for binIndex := range w.bins {
		buffers.predictedOdds[binIndex] = forwardOdds
		for fold := range foldCount {
			odds := forwardOdds[fold] * buffers.emissionRatios[binIndex][fold]
			nextActive := float64(odds*(1-activeToIdle)) + idleToActive
			nextIdle := float64(odds*activeToIdle) + (1 - idleToActive)
			forwardOdds[fold] = nextActive / nextIdle
		}
	}

	for binIndex := len(w.bins) - 1; binIndex >= 0; binIndex-- {
		for fold := range foldCount {
			ratio := backwardRatios[fold] * buffers.emissionRatios[binIndex][fold]
			givenActive := float64(ratio*(1-activeToIdle)) + activeToIdle
			givenIdle := float64(ratio*idleToActive) + (1 - idleToActive)
			backwardRatios[fold] = givenActive / givenIdle

			posteriorOdds := float64(ratio * buffers.predictedOdds[binIndex][fold])
			buffers.activeProbabilities[binIndex][fold] = convertOddsToProbability(posteriorOdds)
		}
	}
}

// accumulatePeerRatios multiplies the likelihood ratios of each block in segment into its operator's running products.
// It also stores the block's ratio for the first peer template in ratioByBlock.
func (w *scoringWindow) accumulatePeerRatios(segment segment, ratioByBlock []float32) {
	activeProbabilities := w.peerBuffers.activeProbabilities

	var activeExposure foldValues
	for binIndex := segment.startBin; binIndex < segment.endBin; binIndex++ {
		for fold := range foldCount {
			activeExposure[fold] += float64(activeProbabilities[binIndex][fold] * w.exposureByBin[binIndex])
		}
	}
	var inverseMeanRates [foldCount][idleRateCount]float64
	for fold := range foldCount {
		for idleIndex := range idleRateCount {
			inverseMeanRates[fold][idleIndex] = 1 / computeRelativeRate(idleIndex, activeExposure[fold]/segment.exposure)
		}
	}

	for binIndex := segment.startBin; binIndex < segment.endBin; binIndex++ {
		start, end := w.getBlockRange(binIndex)
		for i := start; i < end; i++ {
			stats := &w.stats[w.statsIndexByBlock[i]]
			fold := stats.getFold()
			activeProbability := activeProbabilities[binIndex][fold]
			lowIdleRatio := computeRelativeRate(0, activeProbability) * inverseMeanRates[fold][0]
			highIdleRatio := computeRelativeRate(1, activeProbability) * inverseMeanRates[fold][1]

			stats.runningProducts[firstPeerTemplate].multiplyBy(lowIdleRatio)
			stats.runningProducts[firstPeerTemplate+1].multiplyBy(highIdleRatio)
			ratioByBlock[i] = float32(lowIdleRatio)
		}
	}
}
