package detect

// The detector's lengths. The package comment defines the terms.
const (
	// BinsPerWindow is the number of bins, and therefore of score updates, in a window.
	BinsPerWindow = 12
	// MinWindowBlocks is the shortest supported window.
	MinWindowBlocks = 2 * BinsPerWindow
	// MaxWindowBlocks is the longest supported window. With a longer one, the product of one bin's likelihood ratios could overflow.
	MaxWindowBlocks = 3024
	// segmentBins is the length of a segment. Evidence is stored, discarded and expired in whole segments.
	segmentBins = 4 * BinsPerWindow
	// horizonSegments is the number of segments that are scored together.
	horizonSegments = 7
	// HorizonBins is the length of the horizon.
	HorizonBins = horizonSegments * segmentBins
	// WarmupBins is the number of complete bins that the detector needs before it scores any operator.
	WarmupBins = 3 * BinsPerWindow
)

// Block is the detector's input for one block.
type Block struct {
	// Operator is the name of the block's miner.
	Operator string
	// IntervalSeconds is the block's timestamp minus its parent's. It may be negative.
	IntervalSeconds float64
	Difficulty      float64
}

// ComputeExposure returns the block's interval divided by its difficulty.
// A steady miner's expected block count is proportional to the sum of the exposures.
func (b Block) ComputeExposure() float64 { return b.IntervalSeconds / b.Difficulty }

// OperatorID identifies an operator name. IDs count from 0 in order of first appearance.
type OperatorID int32

// operatorRecord is what the detector stores about an operator for the whole chain.
type operatorRecord struct {
	name            string
	firstBlockIndex int
	// establishedIndex is the index of its earliest block that is more than half a window after firstBlockIndex.
	// It is 0 while there is no such block, and the operator belongs to the cohort.
	establishedIndex int
}

// binTotals contains the sums over the blocks of one bin.
type binTotals struct {
	intervalSeconds, exposure, difficulty float64
	// backwardSeconds is the sum of the magnitudes of the negative intervals.
	backwardSeconds float64
	// exposureBySignal and blockCountBySignal include only the blocks for which the signal was active.
	exposureBySignal, blockCountBySignal [signalCount]float64
	// averages are the moving averages after the bin's last block.
	averages movingAverages
}

// addBlock adds block, which was mined under activeSignals, to the sums.
func (t *binTotals) addBlock(block Block, activeSignals signalSet) {
	exposure := block.ComputeExposure()
	t.intervalSeconds += block.IntervalSeconds
	t.exposure += exposure
	t.difficulty += block.Difficulty
	t.backwardSeconds -= min(block.IntervalSeconds, 0)
	for signal := range signalCount {
		if activeSignals.extractBit(signal) == 1 {
			t.exposureBySignal[signal] += exposure
			t.blockCountBySignal[signal]++
		}
	}
}

// Detector stores a chain and scores its operators. It is not safe for concurrent use.
type Detector struct {
	windowBlocks int
	blocksPerBin int
	// reportsAll makes every tested operator a suspect, however weak the evidence on it.
	reportsAll bool

	operatorByBlock   []OperatorID
	difficultyByBlock []float64
	signalsByBlock    []signalSet
	// bins are the complete bins, and partialBin contains the blocks after them.
	bins       []binTotals
	partialBin binTotals

	// operators is indexed by OperatorID.
	operators        []operatorRecord
	operatorIDByName map[string]OperatorID

	peerState PeerState
	// scoring is rebuilt by each call of ScoreOperators, which reuses its memory.
	scoring scoringWindow
}

// New returns a detector with no blocks. windowBlocks is the period of switching to which it is most sensitive.
func New(windowBlocks int) *Detector {
	return &Detector{windowBlocks: windowBlocks, blocksPerBin: ComputeBinSize(windowBlocks), operatorIDByName: map[string]OperatorID{}}
}

// ComputeBinSize returns the number of blocks in a bin, which is the number of blocks between score updates.
func ComputeBinSize(windowBlocks int) int { return max(windowBlocks/BinsPerWindow, 1) }

// OperatorName returns the name of the operator with the given ID.
func (d *Detector) OperatorName(id OperatorID) string { return d.operators[id].name }

// AddBlock appends block to the chain, and returns the ID of its operator.
func (d *Detector) AddBlock(block Block) OperatorID {
	blockIndex := len(d.operatorByBlock)
	id := d.recordOperator(block.Operator, blockIndex)

	averages := &d.partialBin.averages
	if blockIndex == 0 {
		*averages = newMovingAverages(block.Difficulty)
	}
	activeSignals := averages.computeActiveSignals(block.Difficulty)
	averages.addBlock(block, float64(d.windowBlocks))

	d.operatorByBlock = append(d.operatorByBlock, id)
	d.difficultyByBlock = append(d.difficultyByBlock, block.Difficulty)
	d.signalsByBlock = append(d.signalsByBlock, activeSignals)

	d.partialBin.addBlock(block, activeSignals)
	if len(d.operatorByBlock)%d.blocksPerBin == 0 {
		d.bins = append(d.bins, d.partialBin)
		d.startNextBin()
	}
	return id
}

// recordOperator records that the operator called name mined the block at blockIndex, and returns its ID.
func (d *Detector) recordOperator(name string, blockIndex int) OperatorID {
	id, isKnown := d.operatorIDByName[name]
	if !isKnown {
		id = OperatorID(len(d.operators))
		d.operatorIDByName[name] = id
		d.operators = append(d.operators, operatorRecord{name: name, firstBlockIndex: blockIndex})
	}

	operator := &d.operators[id]
	if operator.establishedIndex == 0 && blockIndex-operator.firstBlockIndex > d.windowBlocks/2 {
		operator.establishedIndex = blockIndex
	}
	return id
}

// startNextBin empties partialBin, and continues its moving averages from the last complete bin.
func (d *Detector) startNextBin() {
	d.partialBin = binTotals{}
	if len(d.bins) > 0 {
		d.partialBin.averages = d.bins[len(d.bins)-1].averages
	}
}

// ScoreOperators returns the evidence in the complete bins of the horizon. It is empty before there are WarmupBins bins.
//
// Each call performs one iteration of the peer pattern's estimation, so it must be called after each bin.
// A caller that skips bins must call it several times instead.
func (d *Detector) ScoreOperators() *Evidence {
	if len(d.bins) < WarmupBins {
		return &Evidence{}
	}

	w := &d.scoring
	w.loadHorizon(d)

	w.computeSignalLikelihoods(d.signalsByBlock[w.firstBlockIndex:])
	d.peerState = w.computePeerLikelihoods(d.peerState)
	w.computeBurstLikelihoods()

	w.discardJoinAndOutageEvidence()
	w.computeTotalRatios()
	w.removeCommonModeEvidence()
	return w.buildEvidence(d.reportsAll)
}

// PeerState returns the state after the latest call of ScoreOperators, for use with Rewind.
func (d *Detector) PeerState() PeerState { return d.peerState }

// Rewind truncates the chain to blockCount blocks, which must be a multiple of the bin size.
// peerState is the value that [Detector.PeerState] returned when the chain had that length.
func (d *Detector) Rewind(blockCount int, peerState PeerState) {
	for _, id := range d.operatorByBlock[blockCount:] {
		operator := &d.operators[id]
		if operator.establishedIndex >= blockCount {
			operator.establishedIndex = 0
		}
	}
	for last := len(d.operators) - 1; last >= 0 && d.operators[last].firstBlockIndex >= blockCount; last-- {
		delete(d.operatorIDByName, d.operators[last].name)
		d.operators = d.operators[:last]
	}

	d.operatorByBlock = d.operatorByBlock[:blockCount]
	d.difficultyByBlock = d.difficultyByBlock[:blockCount]
	d.signalsByBlock = d.signalsByBlock[:blockCount]
	d.bins = d.bins[:blockCount/d.blocksPerBin]
	d.startNextBin()
	d.peerState = peerState
}
