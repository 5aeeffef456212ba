package orchestrator_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// pbftScenario has 20 validators and a constant link delay of 100ms. A round therefore takes 300ms, and the timeout is 1.002s.
const pbftScenario = `
duration: 100 rounds
consensus: pbft
nodes: 20
network: {latency: {kind: constant, delay: 100ms}}
`

// hybridScenario has 16 miners of equal hashrate, 4 of which are validators.
const hybridScenario = `
duration: 1d
consensus: hybrid
nodes: 16
network: {topology: {kind: regular, degree: 4}}
mining: {hashrate: {kind: equal}}
pbft: {validators: n0-n3}
`

// maxStandardErrors is the tolerance of the statistical assertions.
const maxStandardErrors = 4

// requirePassingRun runs a scenario in memory, and ends the test unless its status is passed.
func requirePassingRun(t testing.TB, scenarioYAML string, overrides ...string) *runtest.Result {
	t.Helper()
	result := runtest.RunInMemory(t, scenarioYAML, overrides...)
	if result.Status != analysis.StatusPassed {
		t.Fatalf("overrides %q: status = %s, expected passed; reasons: %q", overrides, result.Status, result.Reasons)
	}
	return result
}

// filterVotes returns the vote of node in each round.
func filterVotes(result *runtest.Result, node units.Node) []*trace.Vote {
	return slices.DeleteFunc(runtest.FilterRows[*trace.Vote](result), func(vote *trace.Vote) bool { return vote.Node != node })
}

// hasNote reports whether one of the run's notes contains substring.
func hasNote(result *runtest.Result, substring string) bool {
	return slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, substring) })
}

// assertShareNear checks that count out of trialCount is within maxStandardErrors of the binomial probability expectedShare.
func assertShareNear(t *testing.T, description string, count, trialCount int64, expectedShare float64) {
	t.Helper()
	actualShare := float64(count) / float64(trialCount)
	tolerance := maxStandardErrors * math.Sqrt(expectedShare*(1-expectedShare)/float64(trialCount))
	if math.Abs(actualShare-expectedShare) > tolerance {
		t.Errorf("share of %s = %.4f (%d of %d), expected %.4f ± %.4f",
			description, actualShare, count, trialCount, expectedShare, tolerance)
	}
}
