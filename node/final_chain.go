package node

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// recordFutureDating updates n.ownBlocksAcceptTime if the miner chose a timestamp for block that the node itself would defer.
// The minimum valid timestamp is not a choice, so this never applies to an honest miner.
func (n *Node) recordFutureDating(now units.Time, block *chain.Block) {
	rules := n.shared.MiningRules
	acceptTime := rules.ComputeEarliestAcceptTime(block)
	if acceptTime > now+n.faultEffects.ClockSkew && block.Time > rules.MinTimestamp(block.Prev) {
		n.ownBlocksAcceptTime = max(n.ownBlocksAcceptTime, acceptTime)
	}
}

// findAcceptableTip returns the last block of the node's best chain that precedes every block that is future-dated at now. A node
// accepts its own blocks whatever their timestamps, but a chain that its peers must defer cannot be the final best chain.
func (n *Node) findAcceptableTip(now units.Time) *chain.Block {
	tip := n.view.Tip()
	clock := now + n.faultEffects.ClockSkew
	if n.ownBlocksAcceptTime <= clock {
		return tip
	}

	for block := tip; block != n.view.Final(); block = block.Prev {
		if n.shared.MiningRules.ComputeEarliestAcceptTime(block) > clock {
			tip = block.Prev
		}
	}
	return tip
}

// findLeadingWithheldTip returns the last block that the miner withheld if publishing its branch at now would replace the best
// chain, and otherwise nil. The miner could claim that branch's rewards at any time, so the end of the run must not make it stale.
func (n *Node) findLeadingWithheldTip(now units.Time) *chain.Block {
	tip := n.lastWithheldBlock
	if tip == nil || n.faultEffects.IsDown || !tip.Total.Gt(&n.view.Tip().Total) || !tip.Extends(n.view.Final()) {
		return nil
	}

	rules := n.shared.MiningRules
	for block := tip; !n.view.Contains(block); block = block.Prev {
		if rules.ValidateBlock(block) != nil || rules.ComputeEarliestAcceptTime(block) > now {
			return nil
		}
	}
	return tip
}
