package orchestrator_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestFaultFreeRoundTakesThreeLinkDelaysAndNoExtraFrames(t *testing.T) {
	const (
		validatorCount = 20
		linkDelay      = 100 * units.Millisecond
	)
	result := requirePassingRun(t, pbftScenario, "duration=30s", "trace.messages=true", "cpu=none")

	rounds := runtest.FilterRows[*trace.Round](result)
	votes := runtest.FilterRows[*trace.Vote](result)
	if len(rounds) != 99 || len(votes) != validatorCount*99 {
		t.Fatalf("%d rounds and %d votes, expected 99 and %d", len(rounds), len(votes), validatorCount*99)
	}

	for i, actual := range rounds {
		height := int64(i + 1)
		expected := trace.Round{
			At:          units.Time(height) * 3 * linkDelay,
			Round:       height,
			Height:      height,
			Proposer:    units.Node(i % validatorCount),
			Block:       actual.Block,
			Decision:    trace.Accept,
			AcceptCount: validatorCount,
		}
		if *actual != expected {
			t.Fatalf("round = %+v, expected %+v", *actual, expected)
		}
	}

	for _, vote := range votes {
		expectedLatency := linkDelay
		if vote.Node == rounds[vote.Round-1].Proposer {
			expectedLatency = 0
		}
		if vote.Latency != expectedLatency {
			t.Fatalf("vote = %+v, expected a latency of %s", vote, expectedLatency)
		}
		if vote.Round > 1 && (vote.CPUTime == 0 || vote.MemoryBytes == 0) {
			t.Fatalf("vote = %+v, expected nonzero CPU time and memory", vote)
		}
	}

	// Each of 100 heights has one proposal, and a verdict and a commit from each validator. Each is sent to all other validators.
	const expectedFrameCount = 100 * (1 + 2*validatorCount) * (validatorCount - 1)
	if result.Network.Sent != expectedFrameCount {
		t.Errorf("sent frames = %d, expected %d", result.Network.Sent, expectedFrameCount)
	}
}

func TestRoundOutcomesWithHonestErrorsFollowBinomialDistribution(t *testing.T) {
	result := requirePassingRun(t, pbftScenario, "nodes=7", "duration=3000 rounds", "pbft={error_rate: 35%, invalid_proposals: 40%}")

	isInvalidByBlock := map[string]bool{}
	for _, label := range runtest.FilterRows[*trace.Label](result) {
		isInvalidByBlock[label.Block] = true
	}
	var valid, invalid struct{ proposedCount, acceptedCount int64 }
	for _, round := range runtest.FilterRows[*trace.Round](result) {
		counts := &valid
		if isInvalidByBlock[round.Block] {
			counts = &invalid
		}
		counts.proposedCount++
		if round.Decision == trace.Accept {
			counts.acceptedCount++
		}
	}

	// The quorum is 5 of 7. So a valid block is accepted with at most 2 errors, and an invalid block with at least 5.
	errorCount := distuv.Binomial{N: 7, P: 0.35}
	metrics := result.PBFT
	assertShareNear(t, "invalid proposals", invalid.proposedCount, *metrics.RoundCount, 0.4)
	assertShareNear(t, "valid blocks accepted", valid.acceptedCount, valid.proposedCount, errorCount.CDF(2))
	assertShareNear(t, "invalid blocks accepted", invalid.acceptedCount, invalid.proposedCount, 1-errorCount.CDF(4))

	if actual := *metrics.InvalidCommitCount; actual != invalid.acceptedCount {
		t.Errorf("invalid commits = %d, expected %d", actual, invalid.acceptedCount)
	}
	if actual := *metrics.TimedOutCount; actual != 0 {
		t.Errorf("timed-out rounds = %d, expected 0", actual)
	}
	if expected := *metrics.RoundCount - valid.acceptedCount - invalid.acceptedCount; *metrics.RejectedCount != expected {
		t.Errorf("rejected rounds = %d, expected %d", *metrics.RejectedCount, expected)
	}
}

func TestConsecutiveRejectedRoundsAreCountedUntilEndOfRun(t *testing.T) {
	// A rejected round takes two link delays, or 200ms.
	const scenarioYAML = "{consensus: pbft, nodes: 4, network: {latency: {kind: constant, delay: 100ms}}, pbft: {invalid_proposals: 100%}}"

	result := runtest.RunInMemory(t, scenarioYAML, "duration=20s")
	if actual := *result.PBFT.RejectedCount; actual < 99 {
		t.Errorf("rejected rounds in 20 s = %d, expected at least 99", actual)
	}

	result = runtest.RunInMemory(t, scenarioYAML, "duration=50 rounds")
	if result.DurationSeconds > 11 {
		t.Errorf("duration of 50 rounds = %.1f s, expected at most 11 s", result.DurationSeconds)
	}
}

func TestDelayedVerdictIsRecordedOnlyBeforeTimeout(t *testing.T) {
	for _, test := range []struct{ delay, expectedVerdict string }{
		{delay: "800ms", expectedVerdict: trace.Accept},
		{delay: "1s", expectedVerdict: trace.Absent},
	} {
		result := requirePassingRun(t, pbftScenario,
			"duration=3s", "faults=[{kind: latency, nodes: n19, factor: 1, delay: "+test.delay+"}]")
		if actual := filterVotes(result, 19)[0]; actual.Verdict != test.expectedVerdict {
			t.Errorf("delay %s: vote = %+v, expected the verdict %s", test.delay, actual, test.expectedVerdict)
		}
	}
}

func TestCommitteeRecoversFromFaultLongerThanEveryTimeout(t *testing.T) {
	faults := []string{"partition, nodes: n0-n1", "partition, nodes: n3", "crash", "crash, nodes: n3", "loss, rate: 95%"}
	for _, kindAndKeys := range faults {
		t.Run(kindAndKeys, func(t *testing.T) {
			result := requirePassingRun(t, pbftScenario, "nodes=4", "duration=11m", "faults=[{at: 1s, for: 10m, kind: "+kindAndKeys+"}]")

			assertProgress(t, &result.Safety, safety.ProgressHeld)
			if !*result.Chain.Converged {
				t.Error("converged = false, expected true")
			}
			if actual := *result.PBFT.EquivocationCount; actual > 0 {
				t.Errorf("equivocations = %d, expected 0", actual)
			}
		})
	}
}

func TestMeanCommitTimeMatchesRoundAndProposalRows(t *testing.T) {
	result := requirePassingRun(t, hybridScenario, "duration=3h")

	proposals := runtest.FilterRows[*trace.Proposal](result)
	var totalCommitTime units.Time
	commitCount := 0
	for _, round := range runtest.FilterRows[*trace.Round](result) {
		if round.Decision != trace.Accept {
			continue
		}
		index := slices.IndexFunc(proposals, func(proposal *trace.Proposal) bool {
			return proposal.Height == round.Height && proposal.View == round.View
		})
		totalCommitTime += round.At - proposals[index].At
		commitCount++
	}

	expected := totalCommitTime / units.Time(commitCount)
	testenv.AssertNear(t, "mean commit time in seconds", *result.PBFT.MeanCommitSeconds, expected.Seconds(), 1e-6)
}

// The silent validator counts its own unsent votes, so it is usually the first to have a certificate.
func TestMeanCommitTimeEndsAtFirstHonestCommit(t *testing.T) {
	const silentNode units.Node = 3
	result := requirePassingRun(t, pbftScenario, "nodes=4", "network.latency={kind: lognormal, median: 50ms}",
		"adversaries.a={kind: silent, as: voter, nodes: n3}")

	proposalTimeByHeight := map[int64]units.Time{}
	for _, proposal := range runtest.FilterRows[*trace.Proposal](result) {
		proposalTimeByHeight[proposal.Height] = proposal.At
	}
	var totalCommitTime units.Time
	var committedHeight int64
	for _, commit := range runtest.FilterRows[*trace.Commit](result) {
		if commit.Node != silentNode && commit.Height > committedHeight {
			committedHeight = commit.Height
			totalCommitTime += commit.At - proposalTimeByHeight[commit.Height]
		}
	}

	expected := totalCommitTime.Seconds() / float64(committedHeight)
	testenv.AssertNear(t, "mean commit time in seconds", *result.PBFT.MeanCommitSeconds, expected, 1e-6)
}

func TestInvalidCommitteeConfigIsRejected(t *testing.T) {
	source, err := scenario.Parse("test", []byte(pbftScenario))
	if err != nil {
		t.Fatal(err)
	}

	for _, test := range []struct{ override, expectedError string }{
		{override: "nodes=1", expectedError: "a committee has 2 to 1024 validators"},
		{override: "nodes=2000", expectedError: "a committee has 2 to 1024 validators"},
		{override: "adversaries={a: {kind: delay, margin: 2s}}", expectedError: "below the timeout of 1.014s"},
		{override: "adversaries={a: {kind: flip, idle: 5s}}", expectedError: "needs both idle"},
	} {
		if _, err := source.Resolve(test.override); err == nil || !strings.Contains(err.Error(), test.expectedError) {
			t.Errorf("%s: error = %v, expected one that contains %q", test.override, err, test.expectedError)
		}
	}
}

func BenchmarkPBFT(b *testing.B) {
	for _, size := range []struct{ nodesOverride, durationOverride string }{
		{nodesOverride: "nodes=20", durationOverride: "duration=600 rounds"},
		{nodesOverride: "nodes=128", durationOverride: "duration=100 rounds"},
	} {
		b.Run(size.nodesOverride, func(b *testing.B) {
			s := runtest.Resolve(b, pbftScenario,
				size.nodesOverride, size.durationOverride, "network.latency={kind: lognormal, median: 50ms, sigma: 0.5}")
			for b.Loop() {
				options := orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: b.TempDir()}
				if _, err := orchestrator.Run(b.Context(), s, options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// A height takes three link delays of 100ms. A silent proposer adds the timeout of 2s, and one link delay for the view change.
func TestCommitIntervalsIncludeFailedRoundsAndOpenInterval(t *testing.T) {
	const silentProposer = "adversaries={a: {kind: silent, nodes: n1, until: 30s}}"
	for _, test := range []struct {
		overrides                             []string
		expectedP50, expectedP99, expectedMax float64
	}{
		{overrides: []string{silentProposer}, expectedP50: 0.3, expectedP99: 2.4, expectedMax: 2.4},
		{overrides: []string{silentProposer, "warmup=40s"}, expectedP50: 0.3, expectedP99: 0.3, expectedMax: 0.3},
		{overrides: []string{"faults=[{kind: crash, at: 45050ms}]"}, expectedP50: 0.3, expectedP99: 0.3, expectedMax: 15},
		{overrides: []string{"faults=[{kind: crash}]"}, expectedP50: 60, expectedP99: 60, expectedMax: 60},
	} {
		result := runtest.RunInMemory(t, pbftScenario, append(test.overrides, "nodes=4", "duration=1m", "pbft.timeout=2s", "cpu=none")...)

		metrics := result.Commits
		actual := [...]float64{*metrics.IntervalP50Seconds, *metrics.IntervalP99Seconds, *metrics.MaxIntervalSeconds}
		if expected := [...]float64{test.expectedP50, test.expectedP99, test.expectedMax}; actual != expected {
			t.Errorf("%q: median, 99th percentile and maximum = %v, expected %v", test.overrides, actual, expected)
		}
		if actual, expected := *metrics.Height, *result.PBFT.CommittedHeight; actual != expected {
			t.Errorf("%q: height = %d, expected %d", test.overrides, actual, expected)
		}
	}
}
