package pbft

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
)

// voteTally counts either the verdicts or the commits of one height. It keeps only each member's vote of the highest view,
// so a Byzantine peer cannot occupy more than one entry.
type voteTally struct {
	// voteByMember is indexed by member index. An entry is nil until that member votes.
	voteByMember []*Vote
	// groups rarely has more than two entries, so it is searched linearly.
	groups []voteGroup
}

// voteGroup counts matching votes: those with the same view, step and block. All rejects of a view match, whatever their blocks.
type voteGroup struct {
	view      int64
	step      Step
	block     chain.ID
	voteCount int
}

// resetVotes empties the tally and sizes it for memberCount members. It reuses the allocated memory.
func (t *voteTally) resetVotes(memberCount int) {
	clear(t.voteByMember)
	t.voteByMember = slices.Grow(t.voteByMember[:0], memberCount)[:memberCount]
	t.groups = t.groups[:0]
}

// addVote stores vote as the vote of the member at memberIndex, in place of any vote of an earlier view.
// It returns the number of matching votes, including this one.
func (t *voteTally) addVote(memberIndex int, vote *Vote) (matchingCount int) {
	if previousVote := t.voteByMember[memberIndex]; previousVote != nil && previousVote.View < vote.View {
		groupIndex := t.findOrAddGroup(previousVote)
		t.groups[groupIndex].voteCount--
		if t.groups[groupIndex].voteCount == 0 {
			t.groups = slices.Delete(t.groups, groupIndex, groupIndex+1)
		}
	}

	t.voteByMember[memberIndex] = vote
	groupIndex := t.findOrAddGroup(vote)
	t.groups[groupIndex].voteCount++
	return t.groups[groupIndex].voteCount
}

// findOrAddGroup returns the index in t.groups of the group that vote matches.
func (t *voteTally) findOrAddGroup(vote *Vote) int {
	for i := range t.groups {
		group := &t.groups[i]
		if group.view == vote.View && group.step == vote.Step && (vote.Step == Reject || group.block == vote.Block) {
			return i
		}
	}
	t.groups = append(t.groups, voteGroup{view: vote.View, step: vote.Step, block: vote.Block})
	return len(t.groups) - 1
}

// buildCertificate returns the certificate of the quorum of votes that match vote, and the other votes of the same view.
func (t *voteTally) buildCertificate(vote *Vote, quorum int) (certificate Certificate, dissent []Ballot) {
	certificate = Certificate{Round: vote.Round, Block: vote.Block, Content: vote.Content, Signers: make([]Endorsement, 0, quorum)}
	for _, memberVote := range t.voteByMember {
		if memberVote == nil || memberVote.View != vote.View {
			continue
		}

		if memberVote.Step == vote.Step && memberVote.Block == vote.Block {
			certificate.Signers = append(certificate.Signers, Endorsement{Node: memberVote.Node, Signature: memberVote.Signature})
		} else {
			dissent = append(dissent, memberVote.Ballot)
		}
	}
	return certificate, dissent
}
