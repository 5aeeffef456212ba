package safety

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/units"
)

// unreachableGroup is the group of a node that can exchange messages with no other.
const unreachableGroup = -1

// maxDescribedLinkFaults limits the faults that the description of a quorum lists.
const maxDescribedLinkFaults = 3

// quorumState describes which validators can vote together on one height, under the faults and attacks of one instant.
type quorumState struct {
	faults []Fault
	// groupByNode has equal values for the nodes that can exchange messages.
	groupByNode []int
	// mainGroup is the group with the most committee members. No other can contain a quorum.
	mainGroup int
	// attackingNodes contains the faulty validators whose attack is active.
	attackingNodes units.Selection
	// backwardNodes and forwardNodes are those whose clocks are behind and ahead by a blocking skew.
	backwardNodes, forwardNodes []units.Node
	// linkFaults are those of faults that break some links within a group. partlyConnectedNodes are the connected honest members
	// without which the others are fully connected. Only applyLinkFaults sets them.
	linkFaults           []*Fault
	partlyConnectedNodes units.Selection

	committee  *committee
	quorumSize int
	// connectedCount counts the members in mainGroup, and honestCount those of them that are available.
	connectedCount, honestCount int
}

// computeQuorumState returns the state of the committee of height in the last instant before now.
func (c *Checker) computeQuorumState(height int64, now units.Time) *quorumState {
	state := &quorumState{
		faults:         c.config.listActiveFaults(now),
		attackingNodes: c.config.listAttackingValidators(now),
		committee:      c.committees.findCommittee(height),
		quorumSize:     c.committees.computeQuorumSize(height),
	}
	state.groupByNode = c.config.assignGroups(state.faults)
	state.backwardNodes, state.forwardNodes = c.config.listSkewedNodes(state.faults, now)
	state.selectMainGroup()
	if len(state.backwardNodes) > 0 {
		state.disconnectBackwardNodes()
	}
	state.honestCount = state.countAvailable(state.committee.members)
	return state
}

// selectMainGroup sets q.mainGroup and q.connectedCount from q.groupByNode.
func (q *quorumState) selectMainGroup() {
	q.mainGroup, q.connectedCount = 0, 0
	memberCountByGroup := map[int]int{}
	for _, member := range q.committee.members {
		group := q.findGroup(member)
		if group == unreachableGroup {
			continue
		}
		memberCountByGroup[group]++
		if memberCountByGroup[group] > q.connectedCount {
			q.mainGroup, q.connectedCount = group, memberCountByGroup[group]
		}
	}
}

// listAttackingValidators returns the faulty validators, except those whose attack is not active in the last instant before now.
func (c *CheckerConfig) listAttackingValidators(now units.Time) units.Selection {
	nodes := slices.Clone(c.Faulty.Nodes)
	for _, attack := range c.Attacks {
		if !attack.IsMining && !attack.Intervals.Contains(now-units.Microsecond) {
			nodes = slices.DeleteFunc(nodes, attack.Nodes.Contains)
		}
	}
	return units.Selection{Nodes: nodes}
}

// assignGroups returns a group for each node, such that two nodes can exchange messages under faults if their groups are equal.
func (c *CheckerConfig) assignGroups(faults []Fault) []int {
	nodeCount := max(len(c.Network.Neighbors), int(slices.Max(c.Validators))+1)
	if c.isLinkUnusable(0, c.Network.LossRate) {
		return slices.Repeat([]int{unreachableGroup}, nodeCount)
	}

	groupByNode := make([]int, nodeCount)
	maxGroup := 0
	for _, fault := range faults {
		isIsolating := c.isIsolating(&fault)
		if !isIsolating && (!fault.Cut || fault.IsRestricted()) {
			continue
		}

		// A partition moves its nodes from each group into a new one.
		newGroupByGroup := map[int]int{}
		for _, node := range fault.Nodes.Nodes {
			if int(node) >= nodeCount {
				break
			}
			group := groupByNode[node]
			if isIsolating || group == unreachableGroup {
				groupByNode[node] = unreachableGroup
				continue
			}
			if newGroupByGroup[group] == 0 {
				maxGroup++
				newGroupByGroup[group] = maxGroup
			}
			groupByNode[node] = newGroupByGroup[group]
		}
	}
	return groupByNode
}

// isIsolating reports whether the nodes of fault can take part in no round, because they are down or have no usable link.
func (c *CheckerConfig) isIsolating(fault *Fault) bool {
	return fault.Down || (!fault.IsRestricted() && c.makesLinksUnusable(fault))
}

// makesLinksUnusable reports whether the delay or the loss of fault would make even the fastest link unusable.
func (c *CheckerConfig) makesLinksUnusable(fault *Fault) bool {
	fastDelay := float64(float64(c.Network.FastDelay)*(1+fault.Stretch)) + float64(fault.Delay)
	return c.isLinkUnusable(convertToTime(fastDelay), fault.Loss)
}

// isLinkUnusable reports whether the median round trip of a link, with its retransmissions, exceeds the longest view timeout.
// A proposal and the verdict on it must both arrive within one view.
func (c *CheckerConfig) isLinkUnusable(delay units.Time, lossRate float64) bool {
	if lossRate >= 1 {
		return true
	}
	medianLossCount := max(computeFailureCount(1-lossRate, 0.5)-1, 0)
	return 2*(delay+c.computeResendDuration(medianLossCount)) > c.computeMaxViewTimeout()
}

// findGroup returns the group of node, which may be any value in an edited trace.
func (q *quorumState) findGroup(node units.Node) int {
	if node < 0 || int(node) >= len(q.groupByNode) {
		return unreachableGroup
	}
	return q.groupByNode[node]
}

func (q *quorumState) isConnected(node units.Node) bool { return q.findGroup(node) == q.mainGroup }

// isAvailable reports whether node is connected, and neither attacking nor partly connected.
func (q *quorumState) isAvailable(node units.Node) bool {
	return q.isConnected(node) && !q.attackingNodes.Contains(node) && !q.partlyConnectedNodes.Contains(node)
}

// countAvailable returns how many of nodes are available.
func (q *quorumState) countAvailable(nodes []units.Node) int {
	count := 0
	for _, node := range nodes {
		if q.isAvailable(node) {
			count++
		}
	}
	return count
}

// hasQuorum reports whether a commit may be possible, if necessary with the votes of attacking or partly connected validators.
func (q *quorumState) hasQuorum() bool { return q.connectedCount >= q.quorumSize }

func (q *quorumState) hasHonestQuorum() bool { return q.honestCount >= q.quorumSize }

// isAffectedByFault reports whether an active fault names node among its nodes or its peers.
func (q *quorumState) isAffectedByFault(node units.Node) bool {
	return slices.ContainsFunc(q.faults, func(fault Fault) bool { return fault.Nodes.Contains(node) || fault.Peers.Contains(node) })
}

// describeQuorum returns a clause that states whether the committee had a quorum, and which members were missing from it.
func (q *quorumState) describeQuorum() string {
	var crashedNodes, skewedNodes, unreachableNodes, attackingNodes []units.Node
	for _, member := range q.committee.members {
		isCrashed := slices.ContainsFunc(q.faults, func(fault Fault) bool { return fault.Down && fault.Nodes.Contains(member) })
		switch {
		case isCrashed:
			crashedNodes = append(crashedNodes, member)
		case slices.Contains(q.backwardNodes, member) || slices.Contains(q.forwardNodes, member):
			skewedNodes = append(skewedNodes, member)
		case !q.isConnected(member):
			unreachableNodes = append(unreachableNodes, member)
		case q.attackingNodes.Contains(member):
			attackingNodes = append(attackingNodes, member)
		}
	}

	outcome := "no quorum"
	switch {
	case q.hasHonestQuorum():
		outcome = "a quorum"
	case q.honestCount+len(q.partlyConnectedNodes.Nodes) >= q.quorumSize:
		outcome = "no fully connected quorum"
	case q.hasQuorum():
		outcome = "no quorum of honest validators"
	}
	details := []string{fmt.Sprintf("%d of %d available, %d needed", q.honestCount, len(q.committee.members), q.quorumSize)}
	addDetail := func(label string, nodes []units.Node) {
		if len(nodes) > 0 {
			details = append(details, fmt.Sprintf("%s: %s", label, units.Selection{Nodes: nodes}))
		}
	}
	addDetail("crashed", crashedNodes)
	addDetail("skewed clock", skewedNodes)
	addDetail("unreachable", unreachableNodes)
	addDetail("faulty", attackingNodes)
	addDetail("partly connected", q.partlyConnectedNodes.Nodes)
	for _, fault := range q.linkFaults[:min(len(q.linkFaults), maxDescribedLinkFaults)] {
		details = append(details, fmt.Sprintf("%s of %s", fault.Kind, fault.DescribeTarget()))
	}
	if omittedCount := len(q.linkFaults) - maxDescribedLinkFaults; omittedCount > 0 {
		details = append(details, fmt.Sprintf("and %d more", omittedCount))
	}
	return fmt.Sprintf("it had %s (%s)", outcome, strings.Join(details, "; "))
}

// hasQuorumDuring reports whether the committee of height has a quorum at any time after startTime and before endTime.
func (c *Checker) hasQuorumDuring(height int64, startTime, endTime units.Time) bool {
	// Only the end of a fault can restore a quorum.
	instants := []units.Time{startTime}
	for _, fault := range c.config.Faults {
		if startTime < fault.Until && fault.Until < endTime {
			instants = append(instants, fault.Until)
		}
	}
	slices.Sort(instants)
	return slices.ContainsFunc(slices.Compact(instants), func(instant units.Time) bool {
		return c.computeQuorumState(height, instant+units.Microsecond).hasQuorum()
	})
}
