package detect

// A signal is a condition that every miner can observe before a block is found. Which steady miner finds the block
// is therefore independent of it.
const (
	signalLowDifficulty     = iota // the difficulty is below its mean over three windows
	signalVeryLowDifficulty        // the difficulty is below veryLowDifficultyFraction of that mean
	signalDifficultyDip            // the difficulty is below its mean over half a window
	signalHighHashrate             // the network's hashrate over a third of a window is above its hashrate over three windows
	signalCount
)

const veryLowDifficultyFraction = 0.93

// signalSet has one bit for each signal.
type signalSet uint8

// extractBit returns 1 if signal is in the set, and otherwise 0.
func (s signalSet) extractBit(signal int) signalSet { return s >> signal & 1 }

// movingAverages contains the exponential moving averages from which the signals are computed.
type movingAverages struct {
	longDifficulty, shortDifficulty float64
	// longExposure and shortExposure average the exposure per block, which is the inverse of the network's hashrate.
	longExposure, shortExposure float64
	blockCount                  float64
}

func newMovingAverages(initialDifficulty float64) movingAverages {
	return movingAverages{longDifficulty: initialDifficulty, shortDifficulty: initialDifficulty}
}

// computeActiveSignals returns the signals that are active while the next block is mined at difficulty.
func (a *movingAverages) computeActiveSignals(difficulty float64) signalSet {
	isActiveBySignal := [signalCount]bool{
		signalLowDifficulty:     difficulty < a.longDifficulty,
		signalVeryLowDifficulty: difficulty < veryLowDifficultyFraction*a.longDifficulty,
		signalDifficultyDip:     difficulty < a.shortDifficulty,
		signalHighHashrate:      a.shortExposure < a.longExposure,
	}

	var activeSignals signalSet
	for signal, isActive := range isActiveBySignal {
		if isActive {
			activeSignals |= 1 << signal
		}
	}
	return activeSignals
}

func (a *movingAverages) addBlock(block Block, windowBlocks float64) {
	a.blockCount++
	a.longDifficulty += (block.Difficulty - a.longDifficulty) / float64(3*windowBlocks)
	a.shortDifficulty += (block.Difficulty - a.shortDifficulty) / float64(windowBlocks/2)

	// The exposure averages have no initial value, so they are plain means until blockCount reaches their length.
	exposure := block.ComputeExposure()
	a.longExposure += (exposure - a.longExposure) / min(a.blockCount, 3*windowBlocks)
	a.shortExposure += (exposure - a.shortExposure) / min(a.blockCount, windowBlocks/3)
}

// signalBlockRatios contains the likelihood ratios of one block for the templates of one signal.
// It is indexed by the signal's bit for that block, and then by idle rate.
type signalBlockRatios [2][idleRateCount]float64

// computeSignalLikelihoods sets every operator's likelihood ratios for the signal templates in each segment.
// signalsByBlock starts at the first block of the horizon.
func (w *scoringWindow) computeSignalLikelihoods(signalsByBlock []signalSet) {
	for segmentIndex, segment := range w.segments {
		var ratiosBySignal [signalCount]signalBlockRatios
		for signal := range signalCount {
			ratiosBySignal[signal] = w.computeSignalBlockRatios(segment, signal)
		}

		for i := segment.startBin * w.blocksPerBin; i < segment.endBin*w.blocksPerBin; i++ {
			products := &w.stats[w.statsIndexByBlock[i]].runningProducts
			activeSignals := signalsByBlock[i]
			for signal := range signalCount {
				ratios := &ratiosBySignal[signal][activeSignals.extractBit(signal)]
				products[signal*idleRateCount].multiplyBy(ratios[0])
				products[signal*idleRateCount+1].multiplyBy(ratios[1])
			}
		}
		w.storeSegmentRatios(segmentIndex, 0, signalTemplateCount)
	}
}

// computeSignalBlockRatios returns the idle and active rates of signal's templates, divided by their mean rates in segment.
func (w *scoringWindow) computeSignalBlockRatios(segment segment, signal int) signalBlockRatios {
	activeExposure := 0.0
	for binIndex := segment.startBin; binIndex < segment.endBin; binIndex++ {
		if segment.hasUnreliableTimestamps {
			activeExposure += w.bins[binIndex].blockCountBySignal[signal]
		} else {
			activeExposure += w.bins[binIndex].exposureBySignal[signal]
		}
	}
	activeFraction := min(max(activeExposure/segment.exposure, 0), 1)

	var ratios signalBlockRatios
	for idleIndex, idleRate := range idleRates {
		activeRatio := 1 / computeRelativeRate(idleIndex, activeFraction)
		ratios[0][idleIndex] = idleRate * activeRatio
		ratios[1][idleIndex] = activeRatio
	}
	return ratios
}
