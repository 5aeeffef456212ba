package pbft

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// newClusterWithRemovals returns seven validators that have received the four commands that remove n5 and n6.
// Each height applies one command, so n5 is a member up to height 2, and n6 up to height 4.
func newClusterWithRemovals(maxHeight int64) *testCluster {
	commands := []*trace.ReconfigurationCommand{
		{Number: 1, Change: trace.ChangeBarProposer, Subject: 5},
		{Number: 2, Change: trace.ChangeRemoveMember, Subject: 5},
		{Number: 3, Change: trace.ChangeBarProposer, Subject: 6},
		{Number: 4, Change: trace.ChangeRemoveMember, Subject: 6},
	}

	cluster := newTestCluster(7, maxHeight, Config{})
	for _, replica := range cluster.replicas {
		for _, command := range commands {
			replica.AppendReconfiguration(command)
		}
	}
	return cluster
}

func TestRemovedValidatorFollowsChainWithoutVoting(t *testing.T) {
	cluster := newClusterWithRemovals(10)
	cluster.startReplicas()
	cluster.runUntilTime(units.Minute)

	lastHeightByRemovedNode := map[units.Node]int64{5: 2, 6: 4}
	for _, entry := range cluster.entries {
		verdict, isVerdict := entry.Row.(*trace.VerdictReport)
		lastHeight, isRemoved := lastHeightByRemovedNode[entry.Node]
		if isVerdict && isRemoved && verdict.Height > lastHeight {
			t.Errorf("%s voted at height %d, expected no vote above height %d", entry.Node, verdict.Height, lastHeight)
		}
	}

	for _, replica := range cluster.replicas {
		committee := replica.committee
		if replica.round.Height != 11 || !slices.Equal(committee.Members, units.ListFirstNodes(5)) || committee.Quorum != 4 {
			t.Fatalf("%s is at %+v with %+v, expected height 11 with members n0-n4 and quorum 4", replica.Self, replica.round, committee)
		}
		if actual := replica.Counters.InvalidMessageCount; actual != 0 {
			t.Fatalf("%s counted %d invalid messages, expected 0", replica.Self, actual)
		}
	}
}

func TestReplicaRejectsSignaturesOfRemovedValidators(t *testing.T) {
	cluster := newClusterWithRemovals(10)
	cluster.startReplicas()
	cluster.runUntilTime(units.Minute)

	// Neither the certificate nor the commits reach the quorum of 4 without n5 or n6.
	replica := cluster.replicas[0]
	round := Round{Height: 11}
	block := cluster.createCandidate(0, round)
	cluster.deliverMessage(5, 0, &Decision{Certificate: cluster.signCertificate(Commit, round, block, 1, 2, 3, 5)})
	for _, sender := range []units.Node{1, 2, 3, 5, 6} {
		cluster.deliverMessage(sender, 0, cluster.signVote(sender, Commit, round, block))
	}

	if actual := replica.round.Height; actual != 11 {
		t.Errorf("n0 is at height %d, expected 11", actual)
	}
	if actual := replica.Counters.InvalidMessageCount; actual != 3 {
		t.Errorf("n0 counted %d invalid messages, expected 3", actual)
	}
}

func TestReplicaCatchesUpAcrossReconfigurations(t *testing.T) {
	const laggingNode = 4
	cluster := newClusterWithRemovals(10)
	cluster.isCrashed[laggingNode] = true
	cluster.startReplicas()
	cluster.runUntilTime(units.Minute)
	cluster.restartReplica(laggingNode, units.Second)
	cluster.runUntilTime(2 * units.Minute)

	replica := cluster.replicas[laggingNode]
	if replica.round.Height != 11 || len(replica.committee.Members) != 5 {
		t.Errorf("n4 is at %+v with %+v, expected height 11 with 5 members", replica.round, replica.committee)
	}
	if replica.canVoteAt(3) || !replica.canVoteAt(11) {
		t.Errorf("canVoteAt = %t at height 3 and %t at height 11, expected false and true", replica.canVoteAt(3), replica.canVoteAt(11))
	}

	// n0 is the proposer of height 6. In the initial committee it would have been n5, and n4 skipped the heights in between.
	round := Round{Height: 6}
	block := cluster.createCandidate(0, round)
	cluster.deliverMessage(0, laggingNode, cluster.signProposal(0, round, block))
	if actual := cluster.hosts[laggingNode].InvalidMessageCount(); actual != 0 {
		t.Errorf("n4 counted %d honest messages as invalid, expected 0", actual)
	}
}

func TestReplicaAcceptsOnlyCorrectCommitteeChanges(t *testing.T) {
	testCases := []struct {
		name            string
		cluster         *testCluster
		header          Header
		expectedVerdict Step
	}{
		{
			name:    "postpones the next reconfiguration",
			cluster: newClusterWithRemovals(1), header: Header{Height: 1}, expectedVerdict: Accept,
		},
		{
			name:    "applies the next reconfiguration",
			cluster: newClusterWithRemovals(1), header: Header{Height: 1, AppliesNextChange: true}, expectedVerdict: Accept,
		},
		{
			name:    "specifies a committee that is not yet in effect",
			cluster: newClusterWithRemovals(1), header: Header{Height: 1, ChangeCount: 4}, expectedVerdict: Reject,
		},
		{
			name:    "applies a reconfiguration that was never issued",
			cluster: newTestCluster(7, 1, Config{}), header: Header{Height: 1, AppliesNextChange: true}, expectedVerdict: Reject,
		},
	}
	for _, testCase := range testCases {
		cluster := testCase.cluster
		block := NewBlock(testCase.header, "")
		cluster.deliverMessage(0, 2, cluster.signProposal(0, Round{Height: 1}, block))

		if actual := cluster.replicas[2].lastSent.Verdict; actual == nil || actual.Step != testCase.expectedVerdict {
			t.Errorf("verdict on a block that %s = %+v, expected %s", testCase.name, actual, testCase.expectedVerdict)
		}
	}
}
