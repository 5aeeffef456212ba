package node

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// buildMinerContext updates n.minerContext for the time now, and returns a pointer to it. Only handleChainChange updates
// its Tip.
func (n *Node) buildMinerContext(now units.Time) *miner.Situation {
	minerContext := &n.minerContext
	minerContext.Now = now
	minerContext.Clock = now + n.faultEffects.ClockSkew
	minerContext.Final = n.view.Final()
	if minerContext.Trace == nil {
		minerContext.Trace = n.env.Host()
	}
	return minerContext
}

// handleMinerDeadline publishes the block that the miner finds at now, if there is one and the strategy does not withhold
// it. In every case it then updates the mining job.
func (n *Node) handleMinerDeadline(now units.Time) {
	minerContext := n.buildMinerContext(now)
	block := n.miner.FindBlock(minerContext)
	if block == nil {
		n.updateMiningJob(now)
		return
	}

	isWithheld := n.miner.Withhold(minerContext, block)
	if isWithheld {
		n.lastWithheldBlock = block
		n.updateMiningJob(now)
		return
	}
	n.publishOwnBlock(now, block)
	n.handleChainChange(now)
}

// publishOwnBlock accepts and announces a block from the node's own miner. The caller must call handleChainChange afterward.
func (n *Node) publishOwnBlock(now units.Time, block *chain.Block) {
	n.recordFutureDating(now, block)
	n.acceptBlock(block)
	n.sendAnnouncement(now, block)
}

// sendAnnouncement gossips block or, if blocks are announced, its header. If the mining strategy hides the block from some
// peers, it instead sends that message directly to each neighbor that may receive it.
func (n *Node) sendAnnouncement(now units.Time, block *chain.Block) {
	var announcement protocol.Message
	if n.shared.isAnnounced {
		announcement = n.shared.getRelayMessage(stepHeader, block, 0)
	} else {
		announcement = n.shared.getBlockAnnouncement(block)
	}

	minerContext := n.buildMinerContext(now)
	if n.miner.Shows(minerContext, block, units.NoNode) {
		n.env.Publish(announcement)
		return
	}

	n.sync.hiddenBlock = block
	for _, neighbor := range n.shared.Layout.Neighbors(n.id) {
		if n.miner.Shows(minerContext, block, neighbor) {
			n.env.Send(neighbor, announcement)
		}
	}
}

// updateMiningJob publishes the withheld blocks that the strategy releases, and then updates the miner's parent and hashrate.
func (n *Node) updateMiningJob(now units.Time) {
	minerContext := n.buildMinerContext(now)
	if !n.faultEffects.IsDown {
		n.exchangeTipsIfUnhidden(now)
		releasedBlocks := n.miner.Release(minerContext)
		if len(releasedBlocks) > 0 {
			for _, block := range releasedBlocks {
				n.publishOwnBlock(now, block)
			}
			n.handleChainChange(now) // calls updateMiningJob again, with the new tip
			return
		}
	}
	n.miner.UpdateMiningJob(minerContext, n.faultEffects.HashrateScale)
}

// acceptBlock adds a valid block to the view and records its arrival. The caller must call handleChainChange afterward.
func (n *Node) acceptBlock(block *chain.Block) {
	n.view.Add(block)
	n.env.Host().RecordArrival(block, n.view.Tip().Height)
}

// handleChainChange updates the trace, the miner and the voter after the view has gained blocks or a new final block.
func (n *Node) handleChainChange(now units.Time) {
	if oldTip, newTip := n.minerContext.Tip, n.view.Tip(); newTip != oldTip {
		n.traceTipChange(now, oldTip, newTip)
		n.minerContext.Tip = newTip
	}
	n.updateMiningJob(now)
	if n.voter != nil {
		n.voter.handleChainChange(now)
	}
}

// traceTipChange emits a reorg event if newTip does not extend oldTip, and a tip change row if the node is the observer.
func (n *Node) traceTipChange(now units.Time, oldTip, newTip *chain.Block) {
	var removedCount int64
	if newTip.Prev != oldTip {
		removedCount = oldTip.Height - chain.FindCommonAncestor(oldTip, newTip).Height
	}
	if removedCount > 0 {
		n.env.Host().Emit(&trace.Event{
			At: now, Kind: trace.EventReorg, Node: n.id, Block: newTip.Name, Height: newTip.Height, Count: removedCount,
		})
	}
	if n.id == n.shared.Observer {
		n.env.Host().Emit(&trace.TipChange{At: now, Node: n.id, ID: newTip.Name, Height: newTip.Height, RemovedCount: removedCount})
	}
}
