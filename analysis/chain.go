package analysis

import (
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// ChainMetrics describes the final best chain and the propagation of blocks.
type ChainMetrics struct {
	Height int64 `json:"height"`
	// MinedCount counts all mined blocks.
	MinedCount int64 `json:"mined"`
	// MeasuredMinedCount counts those mined after the warmup, and StaleRate is the share of these that are not on the final best chain.
	MeasuredMinedCount *int64   `json:"measured_mined"`
	StaleRate          *float64 `json:"stale_rate"`
	// MeanIntervalSeconds is the measured time divided by the number of blocks in it. Like the next two metrics, it uses the times at
	// which blocks were mined or committed, not the timestamps in their headers, and includes the time after the last block.
	MeanIntervalSeconds *float64 `json:"mean_interval_s"`
	// MeanWaitSeconds is the mean time from a uniformly random instant to the next block: Σt² / (2 Σt) over the intervals t.
	// Mining at a constant rate makes it equal to the mean interval, and mining in bursts makes it longer.
	MeanWaitSeconds    *float64 `json:"mean_wait_s"`
	MaxIntervalSeconds *float64 `json:"max_interval_s"`
	// Dispersion is the variance divided by the mean of the number of best-chain blocks per six block times (one hour in Bitcoin).
	// Mining at a constant rate gives 1.
	Dispersion *float64 `json:"dispersion"`
	// PropagationP50Seconds and PropagationP90Seconds are percentiles of the propagation delay,
	// over all pairs of an honest miner's block and another node that received it.
	PropagationP50Seconds *float64 `json:"propagation_p50_s"`
	PropagationP90Seconds *float64 `json:"propagation_p90_s"`
	// MaxReorgDepth is the maximum number of blocks that an honest node removed from its best chain in one reorg.
	MaxReorgDepth int64 `json:"max_reorg"`
	// Converged reports whether every live honest node ends on the final best chain, within ConvergenceDepth blocks.
	// It is nil if no honest node is live at the end.
	Converged *bool `json:"converged"`
}

// ChainScorer tracks the blocks of a run and the hashes spent on them, and computes [ChainMetrics] and the adversaries' revenue.
type ChainScorer struct {
	GroundTruth *GroundTruth
	// BestChain is the final best chain from height 1, as given by the observed [trace.BestChainBlock] rows.
	BestChain []*trace.Block
	// MaxHeight is the maximum height that any node's best chain has reached so far.
	MaxHeight int64

	blocksByID        map[string]*trace.Block
	isCertified       map[*trace.Block]bool
	hashrateHistory   hashrateHistory
	propagationDelays delayHistogram
	maxReorgDepth     int64
	finalStates       []*trace.NodeFinalState

	// cachedBlock is the block of the latest arrival. The arrivals of a block are mostly consecutive, so this saves lookups.
	cachedBlock *trace.Block
	// cachedHonestMiner is the result of GroundTruth.ResolveHonestMiner for cachedBlock.
	cachedHonestMiner units.Node
}

// NewChainScorer returns a scorer that has observed no row.
func NewChainScorer() *ChainScorer {
	return &ChainScorer{
		GroundTruth:     NewGroundTruth(),
		blocksByID:      map[string]*trace.Block{},
		isCertified:     map[*trace.Block]bool{},
		hashrateHistory: newHashrateHistory(),
		cachedBlock:     &trace.Block{},
	}
}

// MinedCount returns the number of blocks mined so far, including stale ones.
func (c *ChainScorer) MinedCount() int64 { return int64(len(c.blocksByID)) }

// countBlocksMinedSince returns the number of blocks mined at or after startTime, including stale ones.
func (c *ChainScorer) countBlocksMinedSince(startTime units.Time) int64 {
	var blockCount int64
	for _, block := range c.blocksByID {
		if block.At >= startTime {
			blockCount++
		}
	}
	return blockCount
}

// LookupBlock returns the mined block with the given ID, or nil if there is none.
func (c *ChainScorer) LookupBlock(id string) *trace.Block { return c.blocksByID[id] }

// Observe records a row or a label. A [trace.Block] must be observed before its arrivals and its [trace.BestChainBlock] row.
func (c *ChainScorer) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Block:
		c.blocksByID[row.ID] = row
	case *trace.BestChainBlock:
		if block := c.blocksByID[row.ID]; block != nil {
			c.BestChain = append(c.BestChain, block)
		}
	case *trace.Certificate:
		if block := c.blocksByID[row.Block]; block != nil {
			c.isCertified[block] = true
		}
	case *trace.Event:
		if row.Kind == trace.EventReorg && c.GroundTruth.IsHonestUntil(row.Node, row.At+1) {
			c.maxReorgDepth = max(c.maxReorgDepth, row.Count)
		}
	case *trace.Label:
		c.GroundTruth.Observe(row)
		if row.Kind == trace.LabelHashrate {
			c.hashrateHistory.recordChange(c.GroundTruth.MinerGroup(row.Node), row)
		}
	case *trace.NodeFinalState:
		c.finalStates = append(c.finalStates, row)
	}
}

// RecordArrival updates MaxHeight and records the block's propagation delay. Blocks of a mining attack are left out
// of the delays, because they may have been withheld.
func (c *ChainScorer) RecordArrival(arrival *trace.Arrival) {
	c.MaxHeight = max(c.MaxHeight, arrival.TipHeight)

	if c.cachedBlock.ID != arrival.Block {
		block := c.blocksByID[arrival.Block]
		if block == nil {
			return
		}
		c.cachedBlock = block
		c.cachedHonestMiner = c.GroundTruth.ResolveHonestMiner(block)
	}
	if c.cachedHonestMiner != units.NoNode && arrival.Node != c.cachedHonestMiner {
		c.propagationDelays.addDelay(arrival.At - c.cachedBlock.At)
	}
}

// Score sets summary.Chain and the revenue metrics of each mining adversary, for a run that stopped at endTime.
func (c *ChainScorer) Score(summary *Summary, endTime units.Time) {
	// No node has had the time to receive a branch that was published as the run stopped. So convergence refers to the chain that
	// this branch replaces, and the replacement counts as a reorg.
	publicTip, maxReorgDepth := c.BestTip(), c.maxReorgDepth
	if c.IsBestTipWithheld() {
		publicTip = c.selectBestTip(c.finalStates)
		maxReorgDepth = max(maxReorgDepth, getHeight(publicTip)-c.findCommonHeight(publicTip, c.BestTip()))
	}

	height := int64(len(c.BestChain))
	measuredMinedCount := c.countBlocksMinedSince(summary.MeasurementStart())
	measuredBestCount := height - c.countBestBlocksBefore(summary.MeasurementStart())
	summary.Chain = ChainMetrics{
		Height:                height,
		MinedCount:            c.MinedCount(),
		MeasuredMinedCount:    &measuredMinedCount,
		StaleRate:             ComputeRatio(measuredMinedCount-measuredBestCount, measuredMinedCount),
		PropagationP50Seconds: c.propagationDelays.computeQuantileSeconds(0.5),
		PropagationP90Seconds: c.propagationDelays.computeQuantileSeconds(0.9),
		MaxReorgDepth:         maxReorgDepth,
		Converged:             c.checkConvergence(publicTip, endTime),
	}

	blockTimes := make([]units.Time, height)
	for i, block := range c.BestChain {
		blockTimes[i] = block.At
	}
	summary.Chain.SetBlockIntervals(blockTimes, summary.MeasurementStart(), endTime)
	c.scoreAdversaries(summary, endTime)
}
