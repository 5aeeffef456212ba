package orchestrator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestCommitteeLagsTipByConfirmations(t *testing.T) {
	result := requirePassingRun(t, hybridScenario, "pbft.confirmations=4")

	firstMinedTimeByHeight := map[int64]units.Time{}
	for _, block := range slices.Backward(runtest.FilterRows[*trace.Block](result)) {
		firstMinedTimeByHeight[block.Height] = block.At
	}
	for _, proposal := range runtest.FilterRows[*trace.Proposal](result) {
		// A block is its own first confirmation.
		confirmingHeight := proposal.Height + 3
		if confirmedAt, ok := firstMinedTimeByHeight[confirmingHeight]; !ok || proposal.At < confirmedAt {
			t.Fatalf("proposal %+v precedes the first block at height %d, expected 4 confirmations", proposal, confirmingHeight)
		}
	}

	if lag := result.Chain.Height - *result.PBFT.CommittedHeight; lag < 3 || lag > 4 {
		t.Errorf("finality lag = %d blocks, expected 3 or 4", lag)
	}
	if actual := *result.PBFT.TimedOutCount; actual > 0 {
		t.Errorf("timed-out rounds = %d, expected 0", actual)
	}
}

// The committee is partitioned off with a quarter of the hashrate, and continues to finalize its own, shorter chain.
func TestMajorityReorganizesToShorterFinalChain(t *testing.T) {
	result := requirePassingRun(t, hybridScenario,
		"network.topology={kind: full}", "faults=[{kind: partition, nodes: n0-n3, at: 2h, for: 10h}]", "trace.observer=n15")

	tips := runtest.FilterRows[*trace.TipChange](result)
	var maxHeightDecrease int64
	for i := 1; i < len(tips); i++ {
		maxHeightDecrease = max(maxHeightDecrease, tips[i-1].Height-tips[i].Height)
	}

	if maxHeightDecrease <= 10 {
		t.Errorf("largest decrease of the observer's height = %d, expected more than 10", maxHeightDecrease)
	}
	if !*result.Chain.Converged {
		t.Error("converged = false, expected true")
	}
}

func TestMiningContinuesWhileCommitteeIsStalled(t *testing.T) {
	result := requirePassingRun(t, hybridScenario, "faults=[{kind: crash, nodes: n0-n1, at: 2h, for: 10h}]")
	isDuringCrash := func(at units.Time) bool { return at > 2*units.Hour+units.Minute && at < 12*units.Hour }

	blocks := runtest.FilterRows[*trace.Block](result)
	if !slices.ContainsFunc(blocks, func(block *trace.Block) bool { return isDuringCrash(block.At) }) {
		t.Error("no block was mined during the crash, expected at least one")
	}
	for _, commit := range runtest.FilterRows[*trace.Commit](result) {
		if isDuringCrash(commit.At) {
			t.Fatalf("commit %+v is during the crash, expected none", commit)
		}
	}
	if actual := *result.PBFT.CommittedHeight; actual < result.Chain.Height-1 {
		t.Errorf("committed height = %d, expected at most 1 below the chain's height %d", actual, result.Chain.Height)
	}
}

func TestEverySixthCertificateReachesEveryNodeDespiteForgeries(t *testing.T) {
	const gossipInterval = 6
	for _, override := range []string{"adversaries=null", "adversaries={bad: {kind: forge, nodes: n1}}"} {
		t.Run(override, func(t *testing.T) {
			result := requirePassingRun(t, hybridScenario, "trace.messages=true", override)
			committedHeight := *result.PBFT.CommittedHeight

			minFinalHeight := (committedHeight - 1) / gossipInterval * gossipInterval
			for _, state := range runtest.FilterRows[*trace.NodeFinalState](result) {
				if state.Final < minFinalHeight {
					t.Errorf("final height of %s = %d, expected at least %d", state.Node, state.Final, minFinalHeight)
				}
			}

			gossipedBlocks := map[string]bool{}
			for _, message := range runtest.FilterRows[*trace.Message](result) {
				if message.Kind == "finality" && message.Lane == "gossip" {
					gossipedBlocks[message.Block] = true
				}
			}
			minCount := committedHeight / gossipInterval
			maxCount := committedHeight / (gossipInterval - 1)
			if actual := int64(len(gossipedBlocks)); actual < minCount || actual > maxCount {
				t.Errorf("gossiped certificates = %d of %d, expected %d to %d", actual, committedHeight, minCount, maxCount)
			}
		})
	}
}

func TestTiedBranchesFailAtMostOneRoundPerStaleBlock(t *testing.T) {
	result := requirePassingRun(t, hybridScenario, "mining.block_time=1m", "pbft.validators=n0-n6", "duration=12h")

	staleCount := result.Chain.MinedCount - result.Chain.Height
	if staleCount < 20 {
		t.Errorf("stale blocks = %d, expected at least 20", staleCount)
	}
	if failedCount := *result.PBFT.RoundCount - *result.PBFT.CommittedHeight; failedCount == 0 || failedCount > staleCount {
		t.Errorf("failed rounds = %d, expected 1 to %d, the number of stale blocks", failedCount, staleCount)
	}
}

func TestUnminedBlockIsNeverCommitted(t *testing.T) {
	result := requirePassingRun(t, hybridScenario, "pbft.error_rate=30%", "adversaries={bad: {kind: invalid_proposer, nodes: n1}}")

	if actual := *result.PBFT.InvalidCommitCount; actual > 0 {
		t.Errorf("invalid commits = %d, expected 0", actual)
	}
	if minCount := *result.PBFT.CommittedHeight / 4; *result.PBFT.RejectedCount < minCount {
		t.Errorf("rejected rounds = %d, expected at least %d", *result.PBFT.RejectedCount, minCount)
	}
}

func TestEquivocatorsForkMinedChainOnlyAboveFaultBound(t *testing.T) {
	for _, test := range []struct {
		nodes       string
		expectsFork bool
	}{
		{nodes: "n0", expectsFork: false},
		{nodes: "n0-n1", expectsFork: true},
	} {
		result := runtest.RunInMemory(t, hybridScenario,
			"mining.block_time=20s", "adversaries={bad: {kind: equivocate, nodes: "+test.nodes+"}}")

		if actual := result.Safety.HasViolation(safety.PropertyAgreement); actual != test.expectsFork {
			t.Errorf("%s: agreement violated = %v, expected %v; report: %+v", test.nodes, actual, test.expectsFork, result.Safety)
		}
		if result.Safety.HasViolation(safety.PropertyValidity) {
			t.Errorf("%s: report = %+v, expected no validity violation", test.nodes, result.Safety)
		}
	}
}

// Mining stops when the partition ends, so no gossiped block informs either half of the other's branch.
func TestPartitionedCommitteeAgreesWithoutNewBlock(t *testing.T) {
	for seed := range 8 {
		result := requirePassingRun(t, hybridScenario, fmt.Sprint("seed=", seed),
			"nodes=4", "network.topology={kind: full}", "duration=12h",
			"faults=[{kind: partition, nodes: n0-n1, at: 1h, for: 5h}, {kind: hashrate, factor: 0, at: 6h}]")

		var firstHalfHeight, secondHalfHeight int64
		for _, block := range runtest.FilterRows[*trace.Block](result) {
			if block.Miner < "n2" {
				firstHalfHeight = block.Height
			} else {
				secondHalfHeight = block.Height
			}
		}

		// Only a new block can resolve a tie.
		isTie := firstHalfHeight == secondHalfHeight
		if actual := *result.PBFT.CommittedHeight; !isTie && actual != result.Chain.Height {
			t.Errorf("seed %d: committed height = %d, expected the chain's height %d", seed, actual, result.Chain.Height)
		}
	}
}

func TestHybridCommitteeWithoutQuorumSendsFewFramesAndRecovers(t *testing.T) {
	const scenarioYAML = "{duration: 1d, consensus: hybrid, nodes: 10, network: {latency: {kind: constant, delay: 20ms}}}"
	const restartTime = 20 * units.Hour
	healthy := runtest.RunInMemory(t, scenarioYAML)
	stalled := runtest.RunInMemory(t, scenarioYAML, "faults=[{kind: crash, at: 1h, for: 19h, nodes: n0-n3}]")

	if stalled.Network.Sent > 10*healthy.Network.Sent {
		t.Errorf("sent frames = %d, expected at most 10 times the %d of the healthy run", stalled.Network.Sent, healthy.Network.Sent)
	}
	hasRecovered := slices.ContainsFunc(runtest.FilterRows[*trace.Commit](stalled), func(commit *trace.Commit) bool {
		return commit.At >= restartTime && commit.At < restartTime+units.Second
	})
	if !hasRecovered {
		t.Errorf("no validator committed within 1s of the restart at %s, expected one to", restartTime)
	}
}

func TestNodesWithSkewedClocksFinalizeCertifiedBlocks(t *testing.T) {
	const skewedValidator, maxLag = units.Node(2), 2
	for _, trustOverride := range []string{"trust=null", "trust={model: formula, govern: true}"} {
		s := runtest.Resolve(t, hybridScenario, "faults=[{kind: clock_skew, nodes: [n2, n9], offset: -5h, at: 2h}]", trustOverride)
		result := runtest.Same(t, runtest.Cluster(t, 2), s)

		var actual int64
		for _, commit := range runtest.FilterRows[*trace.Commit](result) {
			if commit.Node == skewedValidator {
				actual = commit.Height
			}
		}
		if expected := *result.PBFT.CommittedHeight; actual < expected-maxLag {
			t.Errorf("%s: %s committed height %d, expected about %d", trustOverride, skewedValidator, actual, expected)
		}
		if !*result.Chain.Converged {
			t.Errorf("%s: chain.converged = false, expected true", trustOverride)
		}
		assertProgress(t, &result.Safety, safety.ProgressHeld)
	}
}
