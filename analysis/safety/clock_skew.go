package safety

import (
	"slices"

	"github.com/wavetank/wavetank/units"
)

const (
	// maxDeferralBlockTimes is the longest deferral of a block, in block times, that the progress timeout always allows for.
	maxDeferralBlockTimes = 100
	// forwardBranchLeadBlocks is the additional lead from which a future-dated branch that splits the committee counts as permanent.
	// The validators agree again if a branch that all of them accept overtakes it.
	forwardBranchLeadBlocks = 20
)

// isBlockingSkew reports whether fault offsets clocks so far that the blocks that it makes future-dated count as never accepted:
// they are deferred beyond now, and for more than maxDeferralBlockTimes. A single validator needs no other node's blocks.
func (c *CheckerConfig) isBlockingSkew(fault *Fault, now units.Time) bool {
	deferral := max(fault.Skew, -fault.Skew) - c.FutureLimit
	return len(c.Validators) > 1 && deferral > max(now-fault.From, multiplyTime(maxDeferralBlockTimes, c.BlockTime))
}

// listSkewedNodes returns the nodes whose clocks are behind and ahead at now, by a blocking skew that is the sum of faults.
func (c *CheckerConfig) listSkewedNodes(faults []Fault, now units.Time) (backwardNodes, forwardNodes []units.Node) {
	totalByNode := make([]Fault, len(c.Network.Neighbors))
	for _, fault := range faults {
		if fault.Skew == 0 {
			continue
		}
		for _, node := range fault.Nodes.Nodes {
			totalByNode[node].Skew += fault.Skew
			totalByNode[node].From = max(totalByNode[node].From, fault.From)
		}
	}

	for node, total := range totalByNode {
		switch {
		case !c.isBlockingSkew(&total, now):
		case total.Skew < 0:
			backwardNodes = append(backwardNodes, units.Node(node))
		default:
			forwardNodes = append(forwardNodes, units.Node(node))
		}
	}
	return backwardNodes, forwardNodes
}

// needsForwardNodes reports whether the members that are connected form a quorum only with some of q.forwardNodes.
func (q *quorumState) needsForwardNodes() bool {
	otherCount := q.connectedCount
	for _, node := range q.forwardNodes {
		if q.isConnected(node) && slices.Contains(q.committee.members, node) {
			otherCount--
		}
	}
	return q.hasQuorum() && otherCount < q.quorumSize
}

// disconnectBackwardNodes makes q.backwardNodes unreachable, because they neither vote for another node's block nor relay it.
// Each of them does vote for its own blocks, so the members stay connected if one vote would complete the quorum.
func (q *quorumState) disconnectBackwardNodes() {
	originalGroups := slices.Clone(q.groupByNode)
	for _, node := range q.backwardNodes {
		q.groupByNode[node] = unreachableGroup
	}
	q.selectMainGroup()

	if q.connectedCount == q.quorumSize-1 {
		for _, node := range q.backwardNodes {
			if slices.Contains(q.committee.members, node) {
				q.groupByNode[node] = originalGroups[node]
			}
		}
		q.selectMainGroup()
	}
}
