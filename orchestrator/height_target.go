package orchestrator

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// heightTarget decides when a run with mining has reached its duration in blocks. The final best chain includes a leading private
// branch and excludes future-dated blocks, so the height of the nodes' best chains is not enough. It reads no label.
type heightTarget struct {
	height      int64
	chainScorer *analysis.ChainScorer
	futureLimit units.Time
	// maxForwardSkew bounds how far any node's clock is ever ahead.
	maxForwardSkew units.Time

	// targetBlocks are the mined blocks at the target height.
	targetBlocks []*trace.Block
	// publicTip is the highest block that has been the tip of a node's best chain. Like the next two, it starts as the genesis block.
	publicTip, highestMinedBlock, highestCertifiedBlock *trace.Block
}

// newHeightTarget returns the target of a run of s, which must have mining and a duration in blocks.
func newHeightTarget(s *scenario.Scenario, chainScorer *analysis.ChainScorer) *heightTarget {
	target := &heightTarget{height: s.Duration.Blocks, chainScorer: chainScorer, futureLimit: s.Mining.ComputeFutureLimit()}
	target.publicTip, target.highestMinedBlock, target.highestCertifiedBlock = genesisRow, genesisRow, genesisRow
	for _, fault := range s.Faults {
		target.maxForwardSkew = min(target.maxForwardSkew+max(fault.Value.Effect().Skew, 0), units.MaxTime)
	}
	return target
}

// genesisRow represents the genesis block, which has no row in the trace.
var genesisRow = &trace.Block{}

func (h *heightTarget) lookupBlock(id string) *trace.Block {
	return cmp.Or(h.chainScorer.LookupBlock(id), genesisRow)
}

// observeRow records a mined block or a commit certificate.
func (h *heightTarget) observeRow(row trace.Row) {
	switch row := row.(type) {
	case *trace.Block:
		if row.Height == h.height {
			h.targetBlocks = append(h.targetBlocks, row)
		}
		if row.Height > h.highestMinedBlock.Height {
			h.highestMinedBlock = row
		}
	case *trace.Certificate:
		if block := h.lookupBlock(row.Block); block.Height > h.highestCertifiedBlock.Height {
			h.highestCertifiedBlock = block
		}
	}
}

func (h *heightTarget) recordArrival(arrival *trace.Arrival) {
	if arrival.TipHeight > h.publicTip.Height {
		h.publicTip = h.lookupBlock(arrival.Block)
	}
}

// computeFraction returns the completed part of the duration at now, which is 1 only if the target is reached.
func (h *heightTarget) computeFraction(now units.Time) float64 {
	if h.isReached(now) {
		return 1
	}
	return float64(min(h.highestMinedBlock.Height, h.height-1)) / float64(h.height)
}

// isReached reports whether a chain that could be the final best chain at now has the target height.
func (h *heightTarget) isReached(now units.Time) bool {
	if h.chainScorer.MaxHeight < h.height {
		return h.highestMinedBlock.Height >= h.height && h.isLeadingBranch(h.highestMinedBlock, now)
	}
	return slices.ContainsFunc(h.targetBlocks, func(tip *trace.Block) bool { return !h.hasFutureDatedBlock(tip, now+h.maxForwardSkew) })
}

// isLeadingBranch reports whether publishing the private branch that ends at tip would replace the public chain at now.
func (h *heightTarget) isLeadingBranch(tip *trace.Block, now units.Time) bool {
	var workLead float64
	privateBlock, publicBlock := tip, h.publicTip
	for privateBlock != publicBlock {
		if privateBlock.Height >= publicBlock.Height {
			workLead += privateBlock.Difficulty
			privateBlock = h.lookupBlock(privateBlock.Parent)
		} else {
			workLead -= publicBlock.Difficulty
			publicBlock = h.lookupBlock(publicBlock.Parent)
		}
	}
	return workLead > 0 && h.isDescendant(tip, h.highestCertifiedBlock) && !h.hasFutureDatedBlock(tip, now)
}

// isDescendant reports whether ancestor is on the chain that ends at block.
func (h *heightTarget) isDescendant(block, ancestor *trace.Block) bool {
	for block.Height > ancestor.Height {
		block = h.lookupBlock(block.Parent)
	}
	return block == ancestor
}

// hasFutureDatedBlock reports whether the chain that ends at tip has a block that its miner dated beyond the future limit of clock.
// A timestamp up to one second after the parent's is exempt, because the minimum valid timestamp can force it on any miner.
func (h *heightTarget) hasFutureDatedBlock(tip *trace.Block, clock units.Time) bool {
	maxTimestampSeconds := int64((clock + h.futureLimit) / units.Second)
	for block := tip; block != genesisRow; {
		parent := h.lookupBlock(block.Parent)
		if block.TimestampSeconds > max(maxTimestampSeconds, parent.TimestampSeconds+1) {
			return true
		}
		block = parent
	}
	return false
}
