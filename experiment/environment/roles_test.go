package environment_test

import (
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/experiment/environment"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
)

// requireSavedDigest stores the ended episode of env, and fails the test unless its digest is that of expected.
func requireSavedDigest(t *testing.T, env *environment.Environment, expected *runtest.Result) {
	t.Helper()
	summary, err := env.SaveRun(t.Context(), t.TempDir())
	testenv.RequireNoError(t, err)
	if summary.Digest != expected.Digest {
		t.Errorf("the episode's digest is %s, expected the built-in agent's %s", summary.Digest, expected.Digest)
	}
}

// copySquareWave is the policy of the adversary in miningScenario.
func copySquareWave(timestep environment.Timestep) int {
	if timestep.Position%48 < 24 {
		return slices.Index(adversary.WaveActionNames, "100%")
	}
	return slices.Index(adversary.WaveActionNames, "10%")
}

func TestDefenseThatCopiesControllerReproducesRun(t *testing.T) {
	// Under the partition, a reorg makes the defense evaluate rounds again.
	reorgOverrides := []string{"defense.controller=thompson", "defense.confirmations=1", "trace.observer=n0", "adversaries.wave.nodes=n6-n7",
		"faults=[{kind: partition, nodes: n0-n1, at: 1d, for: 12h}]"}
	for _, overrides := range [][]string{{"defense.controller=dqn"}, reorgOverrides} {
		builtin := runtest.RunInMemory(t, miningScenario, overrides...)
		rows := runtest.FilterRows[*trace.DefenseStep](builtin)
		if !slices.ContainsFunc(rows, func(row *trace.DefenseStep) bool { return row.Action != "keep" }) {
			t.Fatalf("%v: the built-in controller never changes the parameters", overrides)
		}
		hasReorg := !slices.IsSortedFunc(rows, func(a, b *trace.DefenseStep) int { return int(a.Height - b.Height) })
		if hasReorg != slices.Equal(overrides, reorgOverrides) {
			t.Fatalf("%v: hasReorg is %t", overrides, hasReorg)
		}

		env := newEnvironment(t, environment.Defense{}, miningScenario, overrides...)
		stepCount := 0
		timesteps := playEpisode(t, env, 1, func(environment.Timestep) int {
			stepCount++
			return slices.Index(env.Task().Actions, rows[stepCount-1].Action)
		})
		requireSavedDigest(t, env, builtin)
		for i := 1; i < len(rows); i++ {
			testenv.AssertNear(t, "the reward", timesteps[i].Reward, rows[i].Reward, 0)
		}
	}
}

func TestTrustAgentThatCopiesPolicyReproducesRun(t *testing.T) {
	learner, err := rl.NewLearner(trustagent.Task, trustagent.DefaultConfig().Learning.BuildSettings(3))
	testenv.RequireNoError(t, err)
	policyPath := t.TempDir() + "/policy.json"
	testenv.RequireNoError(t, learner.SnapshotPolicy().Save(policyPath))
	overrides := []string{"trust={model: ddqn, govern: true, grace: 10, learning: {frozen: true}, policy: " + policyPath + "}"}

	builtin := runtest.RunInMemory(t, committeeScenario, overrides...)
	if !slices.ContainsFunc(runtest.FilterRows[*trace.TrustScore](builtin), func(row *trace.TrustScore) bool { return row.Penalty > 0 }) {
		t.Fatal("the policy predicts no dissent")
	}

	env := newEnvironment(t, environment.Trust{}, committeeScenario, overrides...)
	actor := learner.SnapshotPolicy().NewActor()
	playEpisode(t, env, 1, func(timestep environment.Timestep) int {
		return actor.SelectAction(timestep.Observation, timestep.Mask)
	})
	requireSavedDigest(t, env, builtin)
}

func TestTrustRewardIsPositiveForCorrectPrediction(t *testing.T) {
	env := newEnvironment(t, environment.Trust{}, committeeScenario, "adversaries=null", "pbft.error_rate=0%")
	for action, expectedReward := range []float64{1, -1} {
		for _, timestep := range playEpisode(t, env, 1, func(environment.Timestep) int { return action })[1:] {
			testenv.AssertNear(t, "the reward without any dissent", timestep.Reward, expectedReward, 0)
		}
	}
}

func TestWaveThatCopiesScheduleReproducesRun(t *testing.T) {
	variants := [][]string{
		nil,
		{"adversaries.wave.identities=fresh", "adversaries.wave.from=10h", "adversaries.wave.until=3d"},
	}
	for _, overrides := range variants {
		env := newEnvironment(t, environment.DefaultWave(), miningScenario, overrides...)
		timesteps := playEpisode(t, env, 1, copySquareWave)
		requireSavedDigest(t, env, runtest.RunInMemory(t, miningScenario, overrides...))

		hasAttackEnded := overrides != nil
		if last := timesteps[len(timesteps)-1]; last.IsTerminated != hasAttackEnded || last.IsTruncated == hasAttackEnded {
			t.Errorf("%v: the last timestep is %+v, expected termination only if the attack ends", overrides, last)
		}
	}
}

func TestWaveRewardsAddUpToProfitInSummary(t *testing.T) {
	role := environment.Wave{StepBlocks: 1, HashCost: 0.5}
	overrides := []string{"warmup=100 blocks", "adversaries.wave.identities=fresh", "adversaries.wave.intervals=[{until: 6d}, {from: 7d}]"}
	for _, override := range overrides {
		env := newEnvironment(t, role, miningScenario, "nodes=32", "duration=1500 blocks", "adversaries.wave.nodes=1", override)
		timesteps := playEpisode(t, env, 1, copySquareWave)
		summary, err := env.Summary()
		testenv.RequireNoError(t, err)
		totals := summary.Adversaries["wave"].TotalsInAttack
		if *totals.NetReward > *totals.Reward-20 {
			t.Fatalf("%s: the defense withholds only %g rewards", override, *totals.Reward-*totals.NetReward)
		}

		var totalReward float64
		for _, timestep := range timesteps {
			totalReward += timestep.Reward
		}
		testenv.AssertNear(t, override+": the return", totalReward, *totals.NetReward-0.5**totals.Hashes/600, 1e-6)
		// The last reward makes the sum exact, so it shows how well the earlier ones tracked the ledger.
		if lastReward := timesteps[len(timesteps)-1].Reward; math.Abs(lastReward) > 6 {
			t.Errorf("%s: the last reward is %g, expected at most the rewards of the unconfirmed blocks", override, lastReward)
		}
	}
}

func TestWaveObservationDescribesChain(t *testing.T) {
	env := newEnvironment(t, environment.DefaultWave(), miningScenario)
	difficultyByHeight := map[int64]float64{}
	for _, block := range runtest.FilterRows[*trace.Block](runtest.RunInMemory(t, miningScenario)) {
		difficultyByHeight[block.Height] = block.Difficulty
	}

	timesteps := playEpisode(t, env, 1, copySquareWave)
	for i, timestep := range timesteps[1 : len(timesteps)-2] {
		expectedByFeature := map[string]float64{
			"difficulty":  difficultyByHeight[timestep.Position+1],
			"epoch_phase": float64(timestep.Position%24) / 24,
			"fraction":    float64(copySquareWave(timesteps[i])) / 10,
		}
		for feature, expected := range expectedByFeature {
			testenv.AssertNear(t, feature, float64(timestep.Observation[slices.Index(env.Task().Features, feature)]), expected, 1e-6)
		}
	}
}
