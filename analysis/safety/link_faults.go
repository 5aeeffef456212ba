package safety

// This file extends the quorum analysis to faults that are restricted to a direction, to peers or to message kinds. Under them,
// reachability is not transitive, so the nodes do not divide into groups. PBFT guarantees progress if a quorum of honest
// validators is fully connected, which means that each pair of them has an intact link. It may progress with less.

import (
	"slices"

	"github.com/wavetank/wavetank/units"
)

// recoveryKinds are the kinds of message that a link must deliver to be intact. A resend repeats every other PBFT message of the
// current height, and a decision replaces those of earlier heights. Under hybrid, the validators also need the mined blocks.
var recoveryKinds = []string{
	"resend", "decision", "block", "fetch", "blocks",
	"header", "get_header", "get_block", "compact_block", "get_transactions", "transactions",
}

// sparesRecovery reports whether fault affects only messages that a retransmission is known to replace.
func (c *CheckerConfig) sparesRecovery(fault *Fault) bool {
	return c.Protocol == nil && !slices.ContainsFunc(recoveryKinds, fault.MatchesKind)
}

// isBreakingLinks reports whether fault is restricted, and makes the links that it matches unusable for one of recoveryKinds.
func (c *CheckerConfig) isBreakingLinks(fault *Fault) bool {
	return fault.IsRestricted() && !c.sparesRecovery(fault) && (fault.Cut || c.makesLinksUnusable(fault))
}

// isLinkBroken reports whether one of q.linkFaults breaks the link between a and b, in either direction.
func (q *quorumState) isLinkBroken(a, b units.Node) bool {
	for _, fault := range q.linkFaults {
		isSameSide := fault.Cut && fault.Nodes.Contains(a) == fault.Nodes.Contains(b)
		if a != b && !isSameSide && (fault.MatchesLink(a, b) || fault.MatchesLink(b, a)) {
			return true
		}
	}
	return false
}

// applyLinkFaults sets q.linkFaults and q.partlyConnectedNodes, and removes the latter from q.honestCount.
func (q *quorumState) applyLinkFaults(config *CheckerConfig) {
	for i := range q.faults {
		if fault := &q.faults[i]; config.isBreakingLinks(fault) {
			q.linkFaults = append(q.linkFaults, fault)
		}
	}
	if len(q.linkFaults) == 0 {
		return
	}

	members := slices.DeleteFunc(slices.Clone(q.committee.members), func(member units.Node) bool { return !q.isAvailable(member) })
	brokenLinks := make([][]int, len(members))
	for i, a := range members {
		for j, b := range members[:i] {
			if q.isLinkBroken(a, b) {
				brokenLinks[i] = append(brokenLinks[i], j)
				brokenLinks[j] = append(brokenLinks[j], i)
			}
		}
	}

	var excludedMembers []units.Node
	for _, index := range findVertexCover(brokenLinks) {
		excludedMembers = append(excludedMembers, members[index])
	}
	q.partlyConnectedNodes = units.SelectNodes(excludedMembers...)
	q.honestCount -= len(excludedMembers)
}

// findVertexCover returns a small set of vertices that contains an end of each edge of an undirected graph. A minimum cover is
// NP-hard, so it is greedy: it takes the neighbor of a leaf if there is one, and otherwise a vertex of maximum degree. That is
// optimal for forests, complete graphs and complete bipartite graphs, the last two of which are what one fault breaks.
func findVertexCover(adjacencyLists [][]int) (cover []int) {
	degrees := make([]int, len(adjacencyLists))
	for vertex, neighbors := range adjacencyLists {
		degrees[vertex] = len(neighbors)
	}
	hasUncoveredEdge := func(vertex int) bool { return degrees[vertex] > 0 }

	for len(degrees) > 0 && slices.Max(degrees) > 0 {
		vertex := slices.Index(degrees, slices.Max(degrees))
		if leaf := slices.Index(degrees, 1); leaf >= 0 {
			vertex = adjacencyLists[leaf][slices.IndexFunc(adjacencyLists[leaf], hasUncoveredEdge)]
		}

		cover = append(cover, vertex)
		degrees[vertex] = 0
		for _, neighbor := range adjacencyLists[vertex] {
			degrees[neighbor] = max(degrees[neighbor]-1, 0)
		}
	}
	return cover
}

// canFollowCommittee reports whether a connected validator is certain to learn what the committee commits. It needs an intact
// link to one member of a fully connected honest quorum, or else to all connected members.
func (q *quorumState) canFollowCommittee(validator units.Node) bool {
	hasBrokenLink, hasLinkToQuorum := false, false
	for _, member := range q.committee.members {
		if q.isConnected(member) && q.isLinkBroken(validator, member) {
			hasBrokenLink = true
		} else if q.isAvailable(member) {
			hasLinkToQuorum = true
		}
	}
	return !hasBrokenLink || (hasLinkToQuorum && q.hasHonestQuorum())
}
