package deployment_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/deployment"
	"github.com/wavetank/wavetank/defenseagent/internal/defensetest"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// governedScenario has rounds of 4 blocks, and a controller that changes its parameters before the first proposal is due.
const governedScenario = `
duration: 1000 blocks
nodes: 10
network: {topology: {kind: regular, degree: 4}}
mining: {hashrate: {kind: equal}}
adversaries:
  wave: {kind: wave, nodes: n9, hashrate: 25%, active: 48 blocks, idle: 48 blocks}
defense:
  controller: pid
  gain: 3
  target_fpr: 5%
  window: 48
  known_honest: 3
  govern: true
  governance: {shadow: 100 blocks, cadence: 300 blocks}
`

// shortPeriodsOverride makes a run contain many proposals.
const shortPeriodsOverride = "defense.governance={shadow: 40 blocks, vote: 20 blocks, grace: 10 blocks, cadence: 40 blocks}"

// initialTheta is the default of defense.theta.
const initialTheta = 0.75

// extractEvents returns the governance events that no reorg reverted, without their times and without the advised events.
func extractEvents(rows []trace.Row) (events []trace.GovernanceEvent) {
	var scorer analysis.GovernanceScorer
	for _, row := range rows {
		scorer.Observe(row)
	}
	for _, row := range scorer.Events {
		if row.Kind != trace.GovernanceAdvised {
			event := *row
			event.At = 0
			events = append(events, event)
		}
	}
	return events
}

func listEventKinds(events []trace.GovernanceEvent) (kinds []string) {
	for _, event := range events {
		kinds = append(kinds, event.Kind)
	}
	return kinds
}

// requireEventPrefix fails the test unless the kinds of events begin with expectedKinds.
func requireEventPrefix(t *testing.T, events []trace.GovernanceEvent, expectedKinds ...string) {
	t.Helper()
	actualKinds := listEventKinds(events)
	if len(actualKinds) < len(expectedKinds) || !slices.Equal(actualKinds[:len(expectedKinds)], expectedKinds) {
		t.Fatalf("events = %v, expected them to begin with %v", actualKinds, expectedKinds)
	}
}

// replayChain returns the rows of a new agent that receives blocks with no reorg.
func replayChain(c *defenseagent.Config, blocks []*trace.Block) []trace.Row {
	return defensetest.ReplayChain(c, deployment.NewController(c, nil), blocks)
}

func TestProposalPassesEachStageAtScheduledHeight(t *testing.T) {
	const (
		proposalHeight   = 100
		shadowEndHeight  = proposalHeight + 100
		voteStartHeight  = shadowEndHeight + 12 // 6 confirmations and 6 blocks of notice
		voteEndHeight    = voteStartHeight + 48
		activationHeight = voteEndHeight + 48
		// nextProposalHeight is the earliest height that the cadence allows.
		nextProposalHeight = proposalHeight + 300
	)
	result := runtest.Same(t, runtest.Cluster(t, 2), runtest.Resolve(t, governedScenario, "duration=600 blocks"))
	events := extractEvents(result.Rows)
	requireEventPrefix(t, events, "proposed", "shadowed", "passed", "activated", "proposed")
	proposedEvent, passedEvent, nextProposedEvent := events[0], events[2], events[4]

	for i, expectedHeight := range []int64{proposalHeight, shadowEndHeight, voteEndHeight, activationHeight} {
		if events[i].DecidedHeight != expectedHeight {
			t.Errorf("%s at height %d, expected %d", events[i].Kind, events[i].DecidedHeight, expectedHeight)
		}
	}
	if nextProposedEvent.Height < nextProposalHeight {
		t.Errorf("second proposal at height %d, expected at least %d", nextProposedEvent.Height, nextProposalHeight)
	}

	var expectedVoteCount int64
	for _, block := range defensetest.ExtractObserverChain(result.Rows)[:nextProposalHeight] {
		if block.Height <= shadowEndHeight && block.Vote != 0 {
			t.Errorf("%s voted %d at height %d, expected 0 before the vote opens", block.Miner, block.Vote, block.Height)
		}
		if block.Height > voteStartHeight && block.Height <= voteEndHeight {
			isHonest := block.Miner != "n9"
			if isApproval := chain.Vote(block.Vote) == chain.Approve; isApproval != isHonest {
				t.Errorf("%s voted %d at height %d, expected approval = %t", block.Miner, block.Vote, block.Height, isHonest)
			}
			expectedVoteCount += int64(block.Vote)
		}
	}
	if passedEvent.VoteCount != expectedVoteCount {
		t.Errorf("vote count = %d, expected the %d in the blocks", passedEvent.VoteCount, expectedVoteCount)
	}

	if proposedEvent.Theta == initialTheta {
		t.Fatalf("proposed theta = %g, expected a change", proposedEvent.Theta)
	}
	for _, step := range runtest.FilterRows[*trace.DefenseStep](result) {
		expectedTheta := initialTheta
		if step.Height >= activationHeight {
			expectedTheta = proposedEvent.Theta
		}
		// The second proposal cannot be activated below height 600.
		if step.Height < 600 && step.Theta != expectedTheta {
			t.Fatalf("theta = %g at height %d, expected %g", step.Theta, step.Height, expectedTheta)
		}
		if step.Violation {
			t.Fatalf("step %+v violates a bound, expected no violation", step)
		}
	}
}

func TestRejectedProposalsLeaveParamsUnchanged(t *testing.T) {
	const majorityAttacker = "adversaries.wave={kind: wave, nodes: n9, hashrate: 75%, amplitude: 50%}"
	result := runtest.RunInMemory(t, governedScenario, majorityAttacker)
	requireEventPrefix(t, extractEvents(result.Rows), "proposed", "shadowed", "rejected", "proposed", "shadowed", "rejected")
	if *result.Defense.ThrashPerDay != 0 {
		t.Errorf("thrash per day = %g, expected 0", *result.Defense.ThrashPerDay)
	}

	staticResult := runtest.RunInMemory(t, governedScenario, majorityAttacker, "defense={controller: static, window: 48, known_honest: 3}")
	if actual, expected := result.Defense.Ledger, staticResult.Defense.Ledger; !reflect.DeepEqual(actual, expected) {
		t.Errorf("ledger = %+v, expected the static defense's %+v", convertToBalance(actual), convertToBalance(expected))
	}
}

// convertToBalance dereferences the fields of ledger, so that they can be printed.
func convertToBalance(ledger analysis.LedgerMetrics) trace.Balance {
	return trace.Balance{Mined: *ledger.Mined, Paid: *ledger.Paid, Held: *ledger.Held, Frozen: *ledger.Frozen, Forfeited: *ledger.Forfeited}
}

func TestHonestMinerVotesAccordingToBallot(t *testing.T) {
	peers := deployment.NewPeers(&runtest.Resolve(t, governedScenario).Defense)
	tests := []struct {
		ballot       trace.Ballot
		expectedVote chain.Vote
	}{
		{ballot: trace.Ballot{}, expectedVote: 0},
		// The default of approve_fpr is 5%.
		{ballot: trace.Ballot{Open: true, ShadowFPR: 0.05}, expectedVote: chain.Approve},
		{ballot: trace.Ballot{Open: true, ShadowFPR: 0.0501}, expectedVote: 0},
		{ballot: trace.Ballot{Alarm: true}, expectedVote: chain.RollBack},
	}
	for _, test := range tests {
		strategy := peers.WrapStrategy(0, miner.Honest{}, func(units.Time) bool { return false })
		strategy.Hear(&miner.Situation{}, &test.ballot)
		if actual := strategy.Vote(&miner.Situation{}); actual != test.expectedVote {
			t.Errorf("ballot %+v: vote = %d, expected %d", test.ballot, actual, test.expectedVote)
		}
	}
}

func TestFalsePositivesRaiseAlarmAndSupermajorityRollsBack(t *testing.T) {
	result := runtest.RunInMemory(t, governedScenario,
		"defense.governance={shadow: 300 blocks, cadence: 2000 blocks}", "adversaries.wave.hashrate=40%")
	blocks := defensetest.ExtractObserverChain(result.Rows)
	// The replay treats the attacker as known-honest, so each of its penalized blocks is a false positive.
	c := result.Scenario.Defense
	c.KnownHonest = units.SelectNodes(9)

	tests := []struct {
		name string
		// rollbackVoteCount is the number of votes for a rollback in every 12 blocks.
		rollbackVoteCount int64
		// expectedKinds are those of the events that follow the activation.
		expectedKinds []string
	}{
		{name: "8 of 12 votes", rollbackVoteCount: 8, expectedKinds: []string{"alarm"}},
		{name: "9 of 12 votes", rollbackVoteCount: 9, expectedKinds: []string{"alarm", "rolled_back"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			for _, block := range blocks {
				block.Vote = uint8(chain.Approve)
				if block.Height%12 < test.rollbackVoteCount {
					block.Vote |= uint8(chain.RollBack)
				}
			}

			events := extractEvents(replayChain(&c, blocks))
			expectedKinds := append([]string{"proposed", "shadowed", "passed", "activated"}, test.expectedKinds...)
			requireEventPrefix(t, events, expectedKinds...)
			shadowedEvent, alarmEvent := events[1], events[4]
			if *shadowedEvent.FPR < 0.5 {
				t.Errorf("FPR in the shadow period = %g, expected at least 0.5", *shadowedEvent.FPR)
			}
			if *alarmEvent.FPR <= 0.15 {
				t.Errorf("FPR at the alarm = %g, expected more than 0.15", *alarmEvent.FPR)
			}
			if actual, expected := events[len(events)-1].Kind, expectedKinds[len(expectedKinds)-1]; actual != expected {
				t.Errorf("last event = %s, expected %s", actual, expected)
			}
		})
	}
}

func TestRollbackTakesEffectAtDecidingBlock(t *testing.T) {
	// The network permanently loses 60% of its hashrate at about the time of the first activation.
	result := runtest.RunInMemory(t, governedScenario,
		"mining.difficulty.kind=fixed", "adversaries=null", "faults=[{kind: hashrate, at: 53h, factor: 40%}]", "duration=600 blocks")
	events := slices.DeleteFunc(extractEvents(result.Rows), func(event trace.GovernanceEvent) bool { return event.ProposalNumber != 1 })
	expectedKinds := []string{"proposed", "shadowed", "passed", "activated", "alarm", "rolled_back"}
	if actualKinds := listEventKinds(events); !slices.Equal(actualKinds, expectedKinds) {
		t.Fatalf("events of the first proposal = %v, expected %v", actualKinds, expectedKinds)
	}
	activatedEvent, alarmEvent, rollbackEvent := events[3], events[4], events[5]
	if *alarmEvent.IntervalGrowth <= 0.1 {
		t.Fatalf("interval growth at the alarm = %g, expected more than 0.1", *alarmEvent.IntervalGrowth)
	}

	var rollbackVoteHeights []int64
	for _, block := range defensetest.ExtractObserverChain(result.Rows) {
		if chain.Vote(block.Vote)&chain.RollBack != 0 {
			rollbackVoteHeights = append(rollbackVoteHeights, block.Height)
		}
	}
	// The ninth vote is the first that reaches 67% of 12 blocks.
	decidingHeight := rollbackVoteHeights[8]
	if rollbackEvent.DecidedHeight != decidingHeight {
		t.Errorf("rollback at height %d, expected %d; vote heights: %v", rollbackEvent.DecidedHeight, decidingHeight, rollbackVoteHeights)
	}

	for _, step := range runtest.FilterRows[*trace.DefenseStep](result) {
		isProposalActive := step.Height >= activatedEvent.DecidedHeight && step.Height < decidingHeight
		if isThetaChanged := step.Theta != initialTheta; isThetaChanged != isProposalActive {
			t.Fatalf("theta = %g at height %d, expected it to differ from %g exactly in the heights [%d, %d)",
				step.Theta, step.Height, initialTheta, activatedEvent.DecidedHeight, decidingHeight)
		}
	}
}

// simulateReorgs switches defense from finalChain to a random part of competingChain, and then back to its initial height.
func simulateReorgs(t *testing.T, defense *defenseagent.Defense, finalChain, competingChain []*trace.Block, random *keyed.Stream) {
	height := len(defense.Blocks())
	// The largest limit exceeds the 192 blocks that the defense's snapshots cover.
	depthLimits := []int{1, 1, 40, 250}
	depthLimit := depthLimits[random.IntN(len(depthLimits))]
	forkHeight := max(height-random.IntN(depthLimit), 0)
	competingHeight := min(height+random.IntN(100), len(competingChain))

	for _, branch := range [][]*trace.Block{
		competingChain[min(forkHeight, len(competingChain)):competingHeight],
		finalChain[forkHeight:height],
	} {
		_, err := defense.Rewind(forkHeight)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range branch {
			addBlock(t, defense, block)
		}
	}
}

func addBlock(t *testing.T, defense *defenseagent.Defense, block *trace.Block) *defenseagent.RoundResult {
	t.Helper()
	result, err := defense.AddBlock(block)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestGovernedDefenseIsUnaffectedByRandomReorgs(t *testing.T) {
	overrides := []string{"duration=700 blocks", shortPeriodsOverride, "defense.vesting=60 blocks"}
	result := runtest.RunInMemory(t, governedScenario,
		append(overrides, "adversaries.wave.nodes=n7-n9", "adversaries.wave.hashrate=40%")...)
	finalChain := defensetest.ExtractObserverChain(result.Rows)
	competingResult := runtest.RunInMemory(t, governedScenario, append(overrides, "seed=2", "adversaries.wave.identities=fresh")...)
	competingChain := defensetest.ExtractObserverChain(competingResult.Rows)

	c := &result.Scenario.Defense
	reference := defenseagent.NewDefense(c, deployment.NewController(c, nil))
	rewound := defenseagent.NewDefense(c, deployment.NewController(c, nil))
	random := keyed.New(1, "reorgs").Stream()
	for _, block := range finalChain {
		if random.IntN(8) == 0 {
			simulateReorgs(t, rewound, finalChain, competingChain, random)
		}

		expected := addBlock(t, reference, block)
		actual := addBlock(t, rewound, block)
		if expected != nil {
			defensetest.RequireEqualRows(t, rewound.BuildTraceRows(actual, 0), reference.BuildTraceRows(expected, 0))
		}
		defensetest.RequireEqualRows(t, rewound.BuildPenaltyRows(finalChain), reference.BuildPenaltyRows(finalChain))
	}
	if reference.Balance().Forfeited == 0 {
		t.Error("Forfeited = 0, expected more")
	}
}
