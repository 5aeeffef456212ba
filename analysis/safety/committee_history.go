package safety

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// committee is the configuration that applies from one height until the next committee change.
type committee struct {
	// change is the first report of the change that created this committee. It is nil for the initial committee.
	change             *trace.CommitteeChange
	members, proposers []units.Node // ascending
	// adopters contains the validators that reported the change.
	adopters []units.Node
}

// startsAt reports whether a change created the committee and height is its first height.
func (c *committee) startsAt(height int64) bool { return c.change != nil && c.change.Height == height }

// isValidSuccessorOf reports whether one change can turn previous into c: it adds no member, removes at most one,
// and leaves at least one proposer and no proposer that is not a member.
func (c *committee) isValidSuccessorOf(previous *committee) bool {
	addedCount := countNodesNotIn(c.members, previous.members)
	removedCount := countNodesNotIn(previous.members, c.members)
	hasValidProposers := len(c.proposers) > 0 && countNodesNotIn(c.proposers, c.members) == 0
	return addedCount == 0 && removedCount <= 1 && hasValidProposers
}

// committeeHistory contains the committees of a run. The first change that is reported for a height defines its committee.
type committeeHistory struct {
	committees []*committee // in order of first height
	// faultBound is f of the initial committee. It never decreases, because a removed validator may have been honest.
	faultBound int
	// isRegistered is true for a registered protocol, whose quorum is taken to be all members but f.
	isRegistered bool
}

func newCommitteeHistory(config *CheckerConfig) *committeeHistory {
	initial := &committee{members: config.Validators, proposers: config.Validators}
	return &committeeHistory{committees: []*committee{initial}, faultBound: config.computeFaultBound(), isRegistered: config.Protocol != nil}
}

// findCommittee returns the committee that decides height.
func (h *committeeHistory) findCommittee(height int64) *committee {
	i := len(h.committees) - 1
	for i > 0 && h.committees[i].change.Height > height {
		i--
	}
	return h.committees[i]
}

// getOrAddCommittee returns the committee that starts at change.Height. It creates one from change if there is none yet.
func (h *committeeHistory) getOrAddCommittee(change *trace.CommitteeChange) *committee {
	existing := h.findCommittee(change.Height)
	if existing.startsAt(change.Height) {
		return existing
	}
	added := &committee{change: change, members: parseNodes(change.Members), proposers: parseNodes(change.Proposers)}
	h.committees = slices.Insert(h.committees, slices.Index(h.committees, existing)+1, added)
	return added
}

// isQuorum reports whether any two sets of size members at height share more than f members, and therefore an honest one.
func (h *committeeHistory) isQuorum(height int64, size int) bool {
	minOverlap := 2*size - len(h.findCommittee(height).members)
	return minOverlap > h.faultBound
}

// computeQuorumSize returns the minimum size of a quorum at height.
func (h *committeeHistory) computeQuorumSize(height int64) int {
	if h.isRegistered {
		return len(h.findCommittee(height).members) - h.faultBound
	}

	size := 1
	for !h.isQuorum(height, size) {
		size++
	}
	return size
}

// findProposer returns the proposer of a round under round-robin rotation, or units.NoNode if its committee has no proposers.
func (h *committeeHistory) findProposer(height, view int64) units.Node {
	proposers := h.findCommittee(height).proposers
	if len(proposers) == 0 {
		return units.NoNode
	}
	// Unsigned arithmetic keeps the index in range for the negative values that an edited trace may contain.
	return proposers[uint64(height-1+view)%uint64(len(proposers))]
}

// observeCommitteeChange records a validator's report of a committee change. The first report for a height must be a valid
// successor of the previous committee, and each later report by an honest validator must agree with the first.
func (c *Checker) observeCommitteeChange(change *trace.CommitteeChange) {
	previous := c.committees.findCommittee(change.Height - 1)
	current := c.committees.getOrAddCommittee(change)
	current.adopters = append(current.adopters, change.Node)

	first := current.change
	if first == change {
		if !current.isValidSuccessorOf(previous) {
			c.addViolation(PropertyValidity, change.Height,
				"%s adopted the committee %s with the proposers %s, which no single change of the previous committee produces",
				change.Node, change.Members, change.Proposers)
		}
		return
	}
	if c.isHonestAt(change.Node, change.At) && (change.Members != first.Members || change.Proposers != first.Proposers) {
		c.addViolation(PropertyAgreement, change.Height, "%s adopted the committee %s with the proposers %s, and %s adopted %s with %s",
			first.Node, first.Members, first.Proposers, change.Node, change.Members, change.Proposers)
	}
}

// checkCommitteeAdopted checks that an honest validator that commits the first height of a new committee has reported the change.
// A validator that committed the previous height on a descendant's certificate reports no change, and is exempt.
func (c *Checker) checkCommitteeAdopted(commit *trace.Commit) {
	current := c.committees.findCommittee(commit.Height)
	if !current.startsAt(commit.Height) || !c.isHonestAt(commit.Node, commit.At) {
		return
	}

	isExempt := c.validators[commit.Node].lastCommit.View == trace.NoView
	if !isExempt && !slices.Contains(current.adopters, commit.Node) {
		c.addViolation(PropertyAgreement, commit.Height, "%s committed %s without adopting the change that %s adopted: %s %s",
			commit.Node, commit.Block, current.change.Node, current.change.Change, current.change.Subject)
	}
}

// parseNodes returns the nodes of a selection such as "n0-n5, n7", in ascending order.
// It returns no nodes if text is malformed or names a node twice, so that such a list fails the checks that use it.
func parseNodes(text string) []units.Node {
	var selection units.Selection
	_ = selection.Set(text)
	return selection.Nodes
}

// countNodesNotIn returns the number of elements of nodes that are not in sortedNodes.
func countNodesNotIn(nodes, sortedNodes []units.Node) int {
	count := 0
	for _, node := range nodes {
		if _, found := slices.BinarySearch(sortedNodes, node); !found {
			count++
		}
	}
	return count
}
