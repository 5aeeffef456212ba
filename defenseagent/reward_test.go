package defenseagent_test

import (
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/controller"
	"github.com/wavetank/wavetank/defenseagent/internal/defensetest"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
)

func TestRewardDecreasesWhenThresholdsSuppressFlags(t *testing.T) {
	sumRewards := func(theta, alpha float64) (defaultReward, paperReward float64) {
		engine := defenseagent.NewPenaltyEngine(defensetest.ResolveConfig(t, func(c *defenseagent.Config) { c.Theta = theta }))
		engine.SetParams(defenseagent.Params{Theta: theta, Alpha: alpha, CooldownBlocks: 24})
		for range 100 {
			round := defensetest.NewNextRound(engine, 0.85, 0.005, 1)
			round.Evidence.Suspects[0].BlockCount = 20 // Its 36 blocks in each window then exceed its expected count.
			engine.EvaluateRound(round)

			costs := engine.BuildObservation().Costs
			defaultReward += costs.ComputeReward(defenseagent.DefaultWeights)
			paperReward += costs.WithPaperTerms().ComputeReward(defenseagent.PaperWeights)
		}
		return defaultReward, paperReward
	}

	baselineDefaultReward, baselinePaperReward := sumRewards(0.75, 0.05)
	for _, params := range []defenseagent.Params{{Theta: defenseagent.MaxTheta, Alpha: 0.05}, {Theta: 0.75, Alpha: defenseagent.MinAlpha}} {
		defaultReward, paperReward := sumRewards(params.Theta, params.Alpha)
		if defaultReward >= baselineDefaultReward {
			t.Errorf("%+v: default reward = %.1f, expected less than %.1f", params, defaultReward, baselineDefaultReward)
		}
		// This is the control: the rounds must be ones in which the paper's reward favors suppressing the flags.
		if paperReward <= baselinePaperReward {
			t.Errorf("%+v: the paper's reward = %.1f, expected more than %.1f", params, paperReward, baselinePaperReward)
		}
	}
}

func TestRewardOfRecordedRunDecreasesUnderLoosestThresholds(t *testing.T) {
	const splitAttacker = "adversaries.wave.nodes=8"
	result := runtest.RunInMemory(t, waveScenario, splitAttacker)
	sumRewards := func(overrides ...string) (rewardSum float64) {
		c := &runtest.Resolve(t, waveScenario, append(overrides, splitAttacker)...).Defense
		recording := defenseagent.NewRecording(c, recordConfirmations(result))
		err := recording.Replay(c, controller.New(c), func(row trace.Row) {
			if step, ok := row.(*trace.DefenseStep); ok {
				rewardSum += step.Reward
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		return rewardSum
	}

	defaultReward := sumRewards()
	loosestReward := sumRewards("defense.theta=0.9", "defense.alpha=1%")
	if loosestReward >= defaultReward {
		t.Errorf("reward under the loosest thresholds = %.1f, expected less than the default's %.1f", loosestReward, defaultReward)
	}
}

// buildRetrospectiveRounds returns 100 rounds. Operator 1 is an attacker, whose score is low at first and high in the end.
// Operator 2 is honest, and has a low score in ten of the rounds.
func buildRetrospectiveRounds(c *defenseagent.Config) (rounds []*defenseagent.Round) {
	const pValue = 0.005
	engine := defenseagent.NewPenaltyEngine(c)
	for i := range 100 {
		var round *defenseagent.Round
		switch {
		case i < 30:
			round = defensetest.NewNextRound(engine, 0.6, pValue, 1)
		case i < 40:
			round = defensetest.NewNextRound(engine, 0.4, pValue, 1, 2)
		default:
			round = defensetest.NewNextRound(engine, 0.85, pValue, 1)
		}
		engine.EvaluateRound(round)
		rounds = append(rounds, round)
	}
	return rounds
}

func TestRetrospectiveRewardIsRelativeToStaticDefense(t *testing.T) {
	c := defensetest.ResolveConfig(t, func(c *defenseagent.Config) { c.Vesting.Blocks = 48 })
	rounds := buildRetrospectiveRounds(c)
	reward := defenseagent.NewRetrospectiveReward(c, rounds)
	sumRewards := func(theta, alpha float64) (rewardSum float64) {
		engine := defenseagent.NewPenaltyEngine(c)
		engine.SetParams(defenseagent.Params{Theta: theta, Alpha: alpha, CooldownBlocks: 24})
		for _, round := range rounds {
			engine.EvaluateRound(round)
			rewardSum += reward.ComputeRoundReward(engine, defenseagent.DefaultWeights.FPR)
		}
		return rewardSum
	}

	if actual := sumRewards(0.75, 0.05); actual != 0 {
		t.Errorf("reward of the static defense = %g, expected 0", actual)
	}
	earlyFlagReward := sumRewards(0.5, 0.05)
	if earlyFlagReward <= 0 {
		t.Errorf("reward for flagging the attacker earlier = %g, expected more than 0", earlyFlagReward)
	}
	if actual := sumRewards(0.3, 0.05); actual >= earlyFlagReward {
		t.Errorf("reward for also flagging the honest operator = %g, expected less than %g", actual, earlyFlagReward)
	}
	if actual := sumRewards(defenseagent.MaxTheta, 0.05); actual >= 0 {
		t.Errorf("reward at MaxTheta = %g, expected less than 0", actual)
	}
	if actual := sumRewards(0.75, defenseagent.MinAlpha); actual >= 0 {
		t.Errorf("reward at MinAlpha = %g, expected less than 0", actual)
	}
}
