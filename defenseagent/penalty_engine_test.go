package defenseagent_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/defenseagent/internal/defensetest"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func TestFlagFreezesRewardsUntilConfirmedOrReleased(t *testing.T) {
	// The cooldown is two rounds, the vesting period is four, and the suspect has 3 blocks in each round.
	engine := defenseagent.NewPenaltyEngine(defensetest.ResolveConfig(t, func(c *defenseagent.Config) { c.Vesting.Blocks = 48 }))
	rounds := []struct {
		score, pValue float64
		// expectedChange is the kind and the block count of the flag change, if there is one.
		expectedChange  string
		expectedBalance trace.Balance
	}{
		// The score is below theta.
		{score: 0.7, pValue: 1e-6, expectedBalance: trace.Balance{Mined: 12, Held: 12}},
		// The p-value is above alpha divided by the 4 hypotheses.
		{score: 0.9, pValue: 0.02, expectedBalance: trace.Balance{Mined: 24, Held: 24}},
		{score: 0.9, pValue: 0.01, expectedChange: "flagged 9", expectedBalance: trace.Balance{Mined: 36, Held: 36, Frozen: 4.5}},
		// The evidence has no effect before the end of the cooldown.
		{score: 0, pValue: 1, expectedBalance: trace.Balance{Mined: 48, Held: 48, Frozen: 6}},
		{score: 0, pValue: 1, expectedChange: "released 15", expectedBalance: trace.Balance{Mined: 60, Paid: 12, Held: 48}},
		// A new flag does not freeze vested rewards.
		{score: 0.9, pValue: 0.01, expectedChange: "flagged 12", expectedBalance: trace.Balance{Mined: 72, Paid: 24, Held: 48, Frozen: 6}},
		// A frozen share does not vest.
		{score: 0.9, pValue: 0.01, expectedBalance: trace.Balance{Mined: 84, Paid: 34.5, Held: 49.5, Frozen: 7.5}},
		{
			score: 0.9, pValue: 0.01, expectedChange: "confirmed 18",
			expectedBalance: trace.Balance{Mined: 96, Paid: 45, Held: 42, Forfeited: 9},
		},
		{score: 0.9, pValue: 0.01, expectedBalance: trace.Balance{Mined: 108, Paid: 55.5, Held: 42, Forfeited: 10.5}},
		{
			score: 0, pValue: 1, expectedChange: "cleared 3",
			expectedBalance: trace.Balance{Mined: 120, Paid: 66, Held: 43.5, Forfeited: 10.5},
		},
	}
	for i, round := range rounds {
		actualChange := ""
		for _, change := range engine.EvaluateRound(defensetest.NewNextRound(engine, round.score, round.pValue, 1)) {
			actualChange += fmt.Sprint(change.Kind, " ", change.BlockCount)
		}
		if actualChange != round.expectedChange {
			t.Errorf("round %d: flag change = %q, expected %q", i, actualChange, round.expectedChange)
		}
		if actual := engine.Balance(); actual != round.expectedBalance {
			t.Errorf("round %d: balance = %+v, expected %+v", i, actual, round.expectedBalance)
		}
	}
}

// sumBalanceByBlock is a reference implementation of the Paid, Held and Forfeited totals that visits every block.
func sumBalanceByBlock(engine *defenseagent.PenaltyEngine, c *defenseagent.Config) trace.Balance {
	var balance trace.Balance
	penaltyShare := float64(c.Penalty)
	blockCount := int(engine.Balance().Mined)
	for height := 1; height <= blockCount; height++ {
		remainingShare := 1.0
		switch {
		case engine.IsForfeited(height):
			balance.Forfeited += penaltyShare
			remainingShare -= penaltyShare
		case engine.IsPenalized(height):
			balance.Held += penaltyShare
			remainingShare -= penaltyShare
		}

		if height+int(c.Vesting.Blocks) <= blockCount {
			balance.Paid += remainingShare
		} else {
			balance.Held += remainingShare
		}
	}
	return balance
}

func TestBalanceEqualsSumOverBlocks(t *testing.T) {
	for seed := range int64(20) {
		random := keyed.New(seed, "ledger").Stream()
		c := defensetest.ResolveConfig(t, func(c *defenseagent.Config) {
			c.Vesting.Blocks = int64(12 + random.IntN(100))
			c.Cooldown.Blocks = int64(12 + random.IntN(25))
			c.Penalty = units.Share(random.Float())
		})
		engine := defenseagent.NewPenaltyEngine(c)

		for range 100 {
			var suspects []detect.OperatorID
			for operator := range detect.OperatorID(3) {
				if random.Float() >= 0.4 {
					suspects = append(suspects, operator)
				}
			}
			engine.EvaluateRound(defensetest.NewNextRound(engine, 0.9, 1e-6, suspects...))

			actual := engine.Balance()
			expected := sumBalanceByBlock(engine, c)
			totalError := math.Abs(actual.Paid-expected.Paid) +
				math.Abs(actual.Held-expected.Held) +
				math.Abs(actual.Forfeited-expected.Forfeited) +
				math.Abs(actual.Paid+actual.Held+actual.Forfeited-actual.Mined)
			if totalError > 1e-6 {
				t.Fatalf("seed %d: balance = %+v, expected %g paid, %g held and %g forfeited, which sum to Mined",
					seed, actual, expected.Paid, expected.Held, expected.Forfeited)
			}
		}
		if engine.Balance().Forfeited == 0 {
			t.Fatalf("seed %d: Forfeited = 0, expected more", seed)
		}
	}
}

func TestRestoreSnapshotRevertsLaterRounds(t *testing.T) {
	engine := defenseagent.NewPenaltyEngine(defensetest.ResolveConfig(t, nil))
	engine.EvaluateRound(defensetest.NewNextRound(engine, 0.9, 1e-6, 2))
	snapshot := *engine
	expected := engine.Balance()
	if expected.Frozen == 0 {
		t.Fatalf("balance = %+v, expected a frozen share", expected)
	}

	// The flag on operator 0 changes the index of the flag on operator 2, which is then confirmed.
	for range 3 {
		engine.EvaluateRound(defensetest.NewNextRound(engine, 0.9, 1e-6, 0, 2))
	}

	snapshot.RestoreSnapshot()
	if actual := snapshot.Balance(); actual != expected {
		t.Errorf("restored balance = %+v, expected %+v", actual, expected)
	}
}

func TestActionMaskKeepsParamsWithinBounds(t *testing.T) {
	// Each phase draws from one group of actions for long enough to reach the limits in that direction.
	const roundsPerPhase = 100
	actionsByPhase := [][]defenseagent.Action{
		{defenseagent.ActionTighten, defenseagent.ActionLowerTheta, defenseagent.ActionShortenCooldown},
		{defenseagent.ActionLoosen, defenseagent.ActionRaiseTheta, defenseagent.ActionLengthenCooldown},
		{defenseagent.ActionRaiseAlpha, defenseagent.ActionLowerAlpha, defenseagent.ActionKeep},
	}
	const roundsPerDay = 12

	engine := defenseagent.NewPenaltyEngine(defensetest.ResolveConfig(t, nil))
	random := keyed.New(1, "actions").Stream()
	var paramsHistory []defenseagent.Params
	lowestTheta, highestTheta := 1.0, 0.0
	for i := range 4000 {
		engine.EvaluateRound(defensetest.NewNextRound(engine, 0, 1))
		observation := engine.BuildObservation()
		phaseActions := actionsByPhase[i/roundsPerPhase%len(actionsByPhase)]
		action := phaseActions[random.IntN(len(phaseActions))]
		if !observation.Mask.Allows(int(action)) {
			action = defenseagent.ActionKeep
		}

		params := observation.ApplyAction(action).Params
		isWithinBounds := engine.SetParams(params)
		if !isWithinBounds {
			t.Fatalf("round %d: SetParams(%+v) = false, expected true after an allowed action", i, params)
		}
		if params.Theta < 0.3 || params.Theta > 0.9 || params.Alpha < 0.01 || params.Alpha > 0.1 ||
			params.CooldownBlocks < 12 || params.CooldownBlocks > 36 {
			t.Fatalf("round %d: params = %+v, expected theta from 0.3 to 0.9, alpha from 0.01 to 0.1 and 12 to 36 blocks", i, params)
		}
		for _, earlier := range paramsHistory[max(len(paramsHistory)-roundsPerDay, 0):] {
			if math.Abs(params.Theta-earlier.Theta) > 0.2+1e-9 || math.Abs(params.Alpha-earlier.Alpha) > 0.03+1e-9 {
				t.Fatalf("round %d: params = %+v within a day of %+v, expected a drift of at most 0.2 and 0.03", i, params, earlier)
			}
		}

		paramsHistory = append(paramsHistory, params)
		lowestTheta = min(lowestTheta, params.Theta)
		highestTheta = max(highestTheta, params.Theta)
	}
	if lowestTheta > 0.32 || highestTheta < 0.86 {
		t.Errorf("theta ranged from %g to %g, expected it to cover 0.32 to 0.86", lowestTheta, highestTheta)
	}

	excessiveParams := engine.Params()
	excessiveParams.Alpha += 0.04
	isWithinBounds := engine.SetParams(excessiveParams)
	if isWithinBounds {
		t.Errorf("SetParams(%+v) = true, expected false after an increase of 0.04 in alpha", excessiveParams)
	}
}

func TestObservationFeaturesMatchKnownState(t *testing.T) {
	engine := defenseagent.NewPenaltyEngine(defensetest.ResolveConfig(t, nil))
	for range 12 {
		engine.EvaluateRound(defensetest.NewNextRound(engine, 0, 1))
	}
	engine.SetParams(engine.Params().ApplyAction(defenseagent.ActionTighten, defensetest.BlocksPerRound))
	for range 2 {
		engine.EvaluateRound(defensetest.NewNextRound(engine, 0.9, 1e-6, 1))
	}

	round := defensetest.NewNextRound(engine, 0.9, 1e-6, 1, defensetest.KnownHonestOperator)
	round.MeanInterval = 1.5
	round.IntervalVariance = 4
	round.ScaledVariance = -2
	round.Evidence.Suspects[0].BlockCount = 12
	engine.EvaluateRound(round)

	// The last round confirms the flag on operator 1, which forfeits its 45 blocks, and flags the known-honest operator.
	// Operator 1 mined 36 of the last 144 blocks. Its expected count is 12, and the mean expected count of the two is 24.
	expected := [defenseagent.FeatureCount]float32{
		defenseagent.FeatureMeanInterval:   1.5,
		defenseagent.FeatureIntervalSD:     2,
		defenseagent.FeatureSuspects:       math.Sqrt2,
		defenseagent.FeatureProfitProxy:    1,
		defenseagent.FeatureTheta:          0.7125,
		defenseagent.FeatureAlpha:          0.06,
		defenseagent.FeatureCooldown:       1.0 / 6,
		defenseagent.FeatureVarianceScaled: -2,
		defenseagent.FeatureFPREstimate:    1,
		defenseagent.FeaturePenalties:      45.0 / 144,
		defenseagent.FeatureThrash:         1.0 / 12,
		defenseagent.FeatureInCooldown:     0.25,
	}
	if actual := engine.BuildObservation().Features; actual != expected {
		t.Errorf("features:\n%v\nexpected:\n%v", actual, expected)
	}
}
