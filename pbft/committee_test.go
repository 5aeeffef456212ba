package pbft

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// invariant is a named condition that must hold for a committee.
type invariant struct {
	description string
	isSatisfied bool
}

func TestCommitteeQuorumsIntersectInHonestMember(t *testing.T) {
	for n := 4; n <= 256; n++ {
		committee := NewCommittee(units.ListFirstNodes(n))
		f, quorum, rejectThreshold := committee.MaxFaulty, committee.Quorum, committee.RejectThreshold()

		invariants := []invariant{
			{description: "f is the largest integer below n/3", isSatisfied: 3*f < n && 3*(f+1) >= n},
			{description: "two quorums have f+1 members in common", isSatisfied: 2*quorum-n >= f+1},
			{description: "two smaller sets need not have f+1 members in common", isSatisfied: 2*(quorum-1)-n < f+1},
			{description: "the honest members form a quorum", isSatisfied: quorum <= n-f},
			{description: "f rejects do not end a round", isSatisfied: rejectThreshold > f},
		}
		for _, invariant := range invariants {
			if !invariant.isSatisfied {
				t.Errorf("n = %d, f = %d, quorum = %d, reject threshold = %d: expected that %s",
					n, f, quorum, rejectThreshold, invariant.description)
			}
		}
	}
}

// requireReconfigurationInvariants checks a committee that descends from an initial committee of n members, with f = (n-1)/3.
func requireReconfigurationInvariants(t *testing.T, committee *Committee, n, f int) {
	t.Helper()
	memberCount := len(committee.Members)
	hasNonMemberProposer := slices.ContainsFunc(committee.Proposers, func(node units.Node) bool { return !committee.hasMember(node) })

	invariants := []invariant{
		{description: "two quorums have f+1 members in common", isSatisfied: 2*committee.Quorum-memberCount > f},
		{description: "the honest initial members form a quorum", isSatisfied: committee.Quorum <= n-f},
		{description: "at most f members are removed", isSatisfied: memberCount >= n-f},
		{description: "f+1 proposers remain", isSatisfied: len(committee.Proposers) > f},
		{description: "every proposer is a member", isSatisfied: !hasNonMemberProposer},
	}
	for _, invariant := range invariants {
		if !invariant.isSatisfied {
			t.Fatalf("%d initial members became %+v: expected that %s", n, committee, invariant.description)
		}
	}
}

func TestReconfigurePreservesInvariants(t *testing.T) {
	random := keyed.New(1, "changes").Stream()
	changes := []string{trace.ChangeBarProposer, trace.ChangeRestoreProposer, trace.ChangeRemoveMember}

	for n := MinValidators; n <= 64; n++ {
		f := (n - 1) / 3
		committee := NewCommittee(units.ListFirstNodes(n))
		for range 40 * n {
			change := changes[random.IntN(len(changes))]
			subject := units.Node(random.IntN(n))
			committee, _ = committee.Reconfigure(change, subject)
			requireReconfigurationInvariants(t, committee, n, f)
		}

		// This many random changes remove as many members as is allowed.
		expectedCount := max(n-f, min(n, minMembersAfterRemoval))
		if actualCount := len(committee.Members); actualCount != expectedCount {
			t.Errorf("%d initial members became %d, expected %d", n, actualCount, expectedCount)
		}
	}
}
