package adversary

import (
	"slices"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/units"
)

// partitionSide identifies a half of a validatorPartition.
type partitionSide int

const (
	firstSide  partitionSide = 0
	secondSide partitionSide = 1
	// bothSides is the side of the adversary's own nodes, and of nodes that are not in the committee.
	bothSides partitionSide = -1
)

// validatorPartition splits the validators that are not in an adversary, called outsiders, into two halves
// at random. All nodes of the adversary compute the same partition.
type validatorPartition struct {
	self    units.Node
	members []units.Node
	// rankByMemberIndex is each member's position in a random permutation of the outsiders, or -1 for the adversary's own nodes.
	rankByMemberIndex []int
	outsiderCount     int
}

func newValidatorPartition(nodeContext Seat, adversary *Base, members []units.Node) *validatorPartition {
	outsiders := adversary.listOutsiders(members)
	keyed.Shuffle(nodeContext.Key.For("halves").Stream(), outsiders)

	ranks := make([]int, len(members))
	for i, member := range members {
		ranks[i] = slices.Index(outsiders, member)
	}
	return &validatorPartition{self: nodeContext.Node, members: members, rankByMemberIndex: ranks, outsiderCount: len(outsiders)}
}

// computeSide returns the side of the member at memberIndex, which is negative for a node that is not a member.
// Each increment of rotation moves one outsider from each side to the other.
func (p *validatorPartition) computeSide(memberIndex int, rotation int64) partitionSide {
	if memberIndex < 0 || p.rankByMemberIndex[memberIndex] < 0 {
		return bothSides
	}

	shift := int(rotation % int64(p.outsiderCount))
	rotatedRank := (p.rankByMemberIndex[memberIndex] + shift) % p.outsiderCount
	if 2*rotatedRank < p.outsiderCount {
		return firstSide
	}
	return secondSide
}

// forEachRecipient calls visit with recipient and its side, or with each other member if recipient is allValidators.
func (p *validatorPartition) forEachRecipient(recipient units.Node, rotation int64, visit func(peer units.Node, side partitionSide)) {
	for memberIndex, peer := range p.members {
		if peer != p.self && (recipient == allValidators || recipient == peer) {
			visit(peer, p.computeSide(memberIndex, rotation))
		}
	}
}
