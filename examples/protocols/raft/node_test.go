package raft

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const threeNodeScenario = `
consensus: {kind: raft, heartbeat: 100ms}
nodes: 3
duration: 15s
network: {latency: {kind: lognormal, median: 20ms}}
`

// listLeaders returns the winner of each election, in order.
func listLeaders(result *runtest.Result) []units.Node {
	var leaders []units.Node
	for _, change := range runtest.FilterRows[*RoleChange](result) {
		if change.Role == "leader" {
			leaders = append(leaders, change.Node)
		}
	}
	return leaders
}

func TestLeaderIsReplacedOnlyWhenItLosesItsQuorum(t *testing.T) {
	leader := listLeaders(runtest.RunInMemory(t, threeNodeScenario))[0]
	follower := (leader + 1) % 3
	leaderCountByFault := map[string]int{
		fmt.Sprintf("crash, nodes: %s", leader):                           2,
		fmt.Sprintf("partition, nodes: %s, direction: inbound", leader):   2,
		fmt.Sprintf("partition, nodes: %s, direction: outbound", leader):  2,
		fmt.Sprintf("partition, nodes: %s, peers: %s", leader, follower):  1,
		fmt.Sprintf("partition, nodes: %s, direction: inbound", follower): 1,
		fmt.Sprintf("partition, nodes: %s, for: 5s", follower):            1,
	}
	for fault, expectedLeaderCount := range leaderCountByFault {
		result := runtest.RunInMemory(t, threeNodeScenario, "faults=[{at: 4s, kind: "+fault+"}]")
		commits := runtest.FilterRows[*trace.Commit](result)
		lastCommitTime := commits[len(commits)-1].At
		if leaders := listLeaders(result); len(leaders) != expectedLeaderCount || lastCommitTime < 14*units.Second {
			t.Errorf("%s: the leaders are %v and the last commit is at %s, expected %d leaders and commits until the end",
				fault, leaders, lastCommitTime, expectedLeaderCount)
		}
	}
}

func TestCommittedValuesSurviveCrashOnlyWithStorage(t *testing.T) {
	// After 5s the only node that ever had the committed values is n1, which restarts.
	const faults = `faults=[{kind: partition, nodes: n2, for: 5s},
		{kind: crash, nodes: n0, at: 5s}, {kind: crash, nodes: n1, at: 5s, for: 1s}]`
	if result := runtest.RunInMemory(t, threeNodeScenario, faults); result.Status != analysis.StatusPassed {
		t.Errorf("the run with storage has the reasons %q, expected it to pass", result.Reasons)
	}

	result := runtest.RunInMemory(t, threeNodeScenario, faults, "consensus.loses_storage=true")
	if !slices.ContainsFunc(result.Reasons, func(reason string) bool { return strings.Contains(reason, "agreement is violated") }) {
		t.Errorf("the run without storage has the reasons %q, expected a violation of agreement", result.Reasons)
	}
}
