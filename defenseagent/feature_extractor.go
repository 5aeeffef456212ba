package defenseagent

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/trace"
)

// Round is the input of a [PenaltyEngine] for one round. It is immutable and does not depend on the parameters,
// so the rounds of a run can be recorded once and evaluated under many controllers.
type Round struct {
	// Height is the height of the round's last block.
	Height int
	// Entries has one entry for each block since the previous round.
	Entries []LedgerEntry
	// Evidence contains the detector's scores after the round's last block.
	Evidence *detect.Evidence
	// MeanInterval and IntervalVariance describe the block intervals of the last window, in units of the target interval.
	MeanInterval, IntervalVariance float64
	// ScaledVariance is IntervalVariance minus the median of its recent values, divided by their median absolute deviation (MAD).
	ScaledVariance float64
}

const (
	// varianceHistoryRounds is the number of latest rounds from which Round.ScaledVariance is computed: five windows.
	varianceHistoryRounds = 5 * detect.BinsPerWindow
	// minVarianceMAD prevents a division by a MAD of 0. It is a tenth of the variance's own sampling error.
	minVarianceMAD = 0.02
)

// featureExtractor converts the blocks of a chain to rounds.
type featureExtractor struct {
	config              *Config
	detector            *detect.Detector
	isKnownHonestByName map[string]bool
	usesVarianceTest    bool

	// blocks is the chain, from height 1.
	blocks []*trace.Block
	// pendingEntries has one entry for each block since the last round.
	pendingEntries  []LedgerEntry
	varianceByRound []float64
	// medianBuffer is scratch space for scaleLatestVariance.
	medianBuffer []float64
}

func newFeatureExtractor(c *Config) *featureExtractor {
	isKnownHonestByName := map[string]bool{}
	for _, node := range c.KnownHonest.Nodes {
		isKnownHonestByName[node.String()] = true
	}
	return &featureExtractor{
		config:              c,
		detector:            detect.New(c.WindowBlocks),
		isKnownHonestByName: isKnownHonestByName,
		usesVarianceTest:    c.ControllerTraits().UsesVarianceTest,
	}
}

// addBlock appends block to the chain. It returns the round that block completes, or nil.
func (x *featureExtractor) addBlock(block *trace.Block) *Round {
	x.blocks = append(x.blocks, block)
	intervalSeconds := x.computeIntervalSeconds(len(x.blocks) - 1)
	operator := x.detector.AddBlock(detect.Block{Operator: block.Miner, IntervalSeconds: intervalSeconds, Difficulty: block.Difficulty})
	x.pendingEntries = append(x.pendingEntries, LedgerEntry{Operator: operator, IsKnownHonest: x.isKnownHonestByName[block.Miner]})

	if len(x.pendingEntries) < x.config.BlocksPerRound() {
		return nil
	}
	return x.completeRound()
}

// completeRound scores the chain, and returns the round of the pending entries.
func (x *featureExtractor) completeRound() *Round {
	round := &Round{Height: len(x.blocks), Entries: x.pendingEntries}
	x.pendingEntries = make([]LedgerEntry, 0, x.config.BlocksPerRound())

	if x.usesVarianceTest {
		round.Evidence = x.detector.ScoreByVariance()
	} else {
		round.Evidence = x.detector.ScoreOperators()
	}

	round.MeanInterval, round.IntervalVariance = x.computeIntervalMoments()
	x.varianceByRound = append(x.varianceByRound, round.IntervalVariance)
	round.ScaledVariance = x.scaleLatestVariance()
	return round
}

// computeIntervalSeconds returns the timestamp of x.blocks[blockIndex] minus that of its parent.
// No trace table contains the genesis block, so the first block is given the target interval.
func (x *featureExtractor) computeIntervalSeconds(blockIndex int) float64 {
	if blockIndex == 0 {
		return x.config.BlockTime.Seconds()
	}
	return float64(x.blocks[blockIndex].TimestampSeconds - x.blocks[blockIndex-1].TimestampSeconds)
}

// computeIntervalMoments returns the mean and the variance of the intervals in the last window, in units of the target interval.
func (x *featureExtractor) computeIntervalMoments() (mean, variance float64) {
	blockCount := min(x.config.WindowBlocks, len(x.blocks))
	var sum, sumOfSquares float64
	for i := len(x.blocks) - blockCount; i < len(x.blocks); i++ {
		interval := x.computeIntervalSeconds(i) / x.config.BlockTime.Seconds()
		sum += interval
		sumOfSquares += float64(interval * interval)
	}

	mean = sum / float64(blockCount)
	variance = max(sumOfSquares/float64(blockCount)-float64(mean*mean), 0)
	return mean, variance
}

// scaleLatestVariance returns Round.ScaledVariance for the last element of x.varianceByRound.
func (x *featureExtractor) scaleLatestVariance() float64 {
	roundCount := len(x.varianceByRound)
	recentVariances := x.varianceByRound[max(roundCount-varianceHistoryRounds, 0):]
	x.medianBuffer = append(x.medianBuffer[:0], recentVariances...)
	median := sortAndComputeMedian(x.medianBuffer)

	for i, variance := range x.medianBuffer {
		x.medianBuffer[i] = math.Abs(variance - median)
	}
	medianAbsoluteDeviation := sortAndComputeMedian(x.medianBuffer)
	return (x.varianceByRound[roundCount-1] - median) / max(medianAbsoluteDeviation, minVarianceMAD)
}

// sortAndComputeMedian sorts values, which must not be empty, and returns their median.
func sortAndComputeMedian(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// rewindToRound truncates the chain to height, which is 0 or the height of an earlier round.
// peerState is the detector's state at that height.
func (x *featureExtractor) rewindToRound(height int, peerState detect.PeerState) {
	x.detector.Rewind(height, peerState)
	x.blocks = x.blocks[:height]
	x.pendingEntries = nil
	x.varianceByRound = x.varianceByRound[:height/x.config.BlocksPerRound()]
}
