package main

import (
	"testing"

	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

// runOnEveryEngine requires one trace from memory, TCP and two workers, and passes the results of the latter two to checkResult.
func runOnEveryEngine(t *testing.T, scenarioYAML string, checkResult func(*runtest.Result)) {
	t.Helper()
	for _, launcher := range []orchestrator.Launcher{tcp.NewLauncher(), runtest.Cluster(t, 2)} {
		checkResult(runtest.Same(t, launcher, runtest.Resolve(t, scenarioYAML)))
	}
}

func TestRecentModelGetsLiarRemovedOnEveryEngine(t *testing.T) {
	const scenarioYAML = `
consensus: pbft
nodes: 7
duration: 120 rounds
trust: {model: {kind: recent, window: 20}, govern: true, grace: 20}
adversaries:
  liar: {kind: flip, nodes: n3, rate: 100%}
`
	runOnEveryEngine(t, scenarioYAML, func(result *runtest.Result) {
		for _, score := range runtest.FilterRows[*trace.TrustScore](result) {
			if score.Round == 40 && score.Node == 3 && score.Score != 0 {
				t.Errorf("the liar's score in round 40 is %g, expected 0 under a window of 20", score.Score)
			}
		}
		if auc := result.Trust.AUC; auc == nil || *auc != 1 {
			t.Errorf("trust metrics = %+v, expected an AUC of 1", result.Trust)
		}

		changes := runtest.FilterRows[*trace.CommitteeChange](result)
		if len(changes) == 0 || changes[len(changes)-1].Change != trace.ChangeRemoveMember {
			t.Errorf("the run has %d committee changes, expected the last to remove the liar", len(changes))
		}
	})
}

func TestProbeControllerAgreesOnEveryNodeAndEngine(t *testing.T) {
	// The latency causes reorgs, after which each node's controller resumes from a clone.
	const scenarioYAML = `
nodes: 6
duration: 300 blocks
network: {latency: {kind: constant, delay: 2s}}
mining: {block_time: 10s}
defense: {controller: {kind: probe, rate: 50%}, window: 24, confirmations: 1, every_node: true}
`
	runOnEveryEngine(t, scenarioYAML, func(result *runtest.Result) {
		countByAction := map[string]int{}
		for _, step := range runtest.FilterRows[*trace.DefenseStep](result) {
			countByAction[step.Action]++
		}
		if countByAction["lower_theta"] == 0 {
			t.Errorf("action counts = %v, expected lower_theta", countByAction)
		}
		if agreed := result.Defense.Deployment.Agreed; agreed == nil || !*agreed {
			t.Errorf("reasons = %q, expected all nodes to agree", result.Reasons)
		}
		if actual := *result.Defense.Controller; actual != "probe" {
			t.Errorf("the summary names the controller %q, expected probe", actual)
		}
	})
}
