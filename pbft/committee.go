package pbft

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// notMember is the member index of a node that is not in the committee.
const notMember = -1

// minMembersAfterRemoval is the smallest committee that the removal of a member may leave.
const minMembersAfterRemoval = 4

// Committee is the set of validators of a height. It is immutable.
type Committee struct {
	// Members are the validators, in ascending order. A validator's position here is its member index.
	Members []units.Node
	// Proposers are the members that take turns to propose, in ascending order.
	Proposers []units.Node
	// MaxFaulty is f, the maximum number of Byzantine members that the protocol tolerates.
	MaxFaulty int
	// Quorum is ceil((n+f+1)/2) for n members: the smallest size at which any two sets of members have f+1 in common.
	Quorum int
	// ChangeCount is the number of reconfigurations that lead from the initial committee to this one.
	ChangeCount int

	memberIndexByNode []int16
	// lastChange and lastChangeSubject are the arguments of the Reconfigure call that produced this committee.
	lastChange        string
	lastChangeSubject units.Node
	// removedCount is the number of members of the initial committee that are not in this one.
	removedCount int
}

// NewCommittee returns an initial committee. members must be non-empty and in ascending order.
func NewCommittee(members []units.Node) *Committee {
	return newCommitteeWithMaxFaulty(members, (len(members)-1)/3)
}

func newCommitteeWithMaxFaulty(members []units.Node, maxFaulty int) *Committee {
	highestNode := members[len(members)-1]
	memberIndexByNode := slices.Repeat([]int16{notMember}, int(highestNode)+1)
	for memberIndex, member := range members {
		memberIndexByNode[member] = int16(memberIndex)
	}

	return &Committee{
		Members:           members,
		Proposers:         members,
		MaxFaulty:         maxFaulty,
		Quorum:            (len(members) + maxFaulty + 2) / 2,
		memberIndexByNode: memberIndexByNode,
	}
}

// FindMemberIndex returns the index of node in c.Members, or -1 if it is not a member. node may be any value.
func (c *Committee) FindMemberIndex(node units.Node) int {
	if uint(node) >= uint(len(c.memberIndexByNode)) {
		return notMember
	}
	return int(c.memberIndexByNode[node])
}

func (c *Committee) hasMember(node units.Node) bool { return c.FindMemberIndex(node) != notMember }

// Proposer returns the proposer of round. The role moves to the next of c.Proposers with each height and each view.
func (c *Committee) Proposer(round Round) units.Node {
	rotation := uint64(round.Height-1) + uint64(round.View)
	return c.Proposers[rotation%uint64(len(c.Proposers))]
}

// RejectThreshold returns the minimum number of rejects that makes a quorum of accepts impossible.
func (c *Committee) RejectThreshold() int { return len(c.Members) - c.Quorum + 1 }

// Reconfigure returns the committee that results from applying change to the member subject. change is trace.ChangeBarProposer,
// trace.ChangeRestoreProposer or trace.ChangeRemoveMember, and only a member that is barred from proposing can be removed.
// If the change is not allowed or would have no effect, Reconfigure returns c and false.
//
// Three invariants hold after any sequence of changes:
//
//   - f keeps its initial value, because a removed validator may have been honest. Any two quorums still have f+1 members
//     in common, so no change can violate safety.
//   - At most f members are removed. If all of those were faulty, the honest members still form a quorum.
//   - At least f+1 proposers remain, so at least one of them is honest.
func (c *Committee) Reconfigure(change string, subject units.Node) (next *Committee, isAllowed bool) {
	if !c.hasMember(subject) || c.ChangeCount == MaxCommitteeChanges {
		return c, false
	}

	isProposer := slices.Contains(c.Proposers, subject)
	canBarProposer := len(c.Proposers) > c.MaxFaulty+1
	canRemoveMember := c.removedCount < c.MaxFaulty && len(c.Members) > minMembersAfterRemoval

	members, proposers := c.Members, c.Proposers
	switch {
	case change == trace.ChangeBarProposer && isProposer && canBarProposer:
		proposers = cloneWithoutNode(proposers, subject)
	case change == trace.ChangeRestoreProposer && !isProposer:
		proposers = append(slices.Clone(proposers), subject)
		slices.Sort(proposers)
	case change == trace.ChangeRemoveMember && !isProposer && canRemoveMember:
		members = cloneWithoutNode(members, subject)
	default:
		return c, false
	}

	next = newCommitteeWithMaxFaulty(members, c.MaxFaulty)
	next.Proposers = proposers
	next.ChangeCount = c.ChangeCount + 1
	next.removedCount = c.removedCount + len(c.Members) - len(members)
	next.lastChange = change
	next.lastChangeSubject = subject
	return next, true
}

func cloneWithoutNode(nodes []units.Node, excluded units.Node) []units.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node units.Node) bool { return node == excluded })
}
