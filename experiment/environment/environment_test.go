package environment_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/experiment/environment"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/scenario"
)

const miningScenario = `
nodes: 8
duration: 600 blocks
mining: {difficulty: {kind: epoch, window: 24}}
adversaries:
  wave: {kind: wave, nodes: 2, active: 24 blocks, idle: 24 blocks, amplitude: 90%}
defense: {window: 48}
`

const committeeScenario = `
consensus: pbft
nodes: 7
duration: 80 rounds
pbft: {invalid_proposals: 10%, error_rate: 5%}
adversaries:
  colluders: {kind: flip, nodes: 2, rate: 60%, collude: true}
trust: {model: formula}
`

// roleCases has each role with a scenario for it.
var roleCases = []struct {
	role         environment.Role
	scenarioYAML string
}{
	{environment.Defense{}, miningScenario},
	{environment.Trust{}, committeeScenario},
	{environment.DefaultWave(), miningScenario},
}

// policy returns the action for a timestep.
type policy func(timestep environment.Timestep) int

func buildConfig(t testing.TB, role environment.Role, scenarioYAML string, overrides ...string) environment.Config {
	t.Helper()
	source, err := scenario.Parse("test.yaml", []byte(scenarioYAML))
	testenv.RequireNoError(t, err)
	return environment.Config{Source: source, Overrides: overrides, Role: role}
}

func newEnvironment(t testing.TB, role environment.Role, scenarioYAML string, overrides ...string) *environment.Environment {
	t.Helper()
	env, err := environment.New(buildConfig(t, role, scenarioYAML, overrides...))
	testenv.RequireNoError(t, err)
	t.Cleanup(env.Close)
	return env
}

// newRandomPolicy returns a policy that selects among the allowed actions of env, always with the same draws.
func newRandomPolicy(env *environment.Environment) policy {
	random := keyed.New(1, "test policy").Stream()
	return func(timestep environment.Timestep) int {
		for {
			if action := random.IntN(len(env.Task().Actions)); timestep.Mask.Allows(action) {
				return action
			}
		}
	}
}

// playEpisode returns every timestep of the episode of seed, starting with that of the reset.
func playEpisode(t testing.TB, env *environment.Environment, seed int64, selectAction policy) []environment.Timestep {
	t.Helper()
	var timesteps []environment.Timestep
	timestep, err := env.Reset(t.Context(), seed)
	for {
		testenv.RequireNoError(t, err)
		timestep.Observation = slices.Clone(timestep.Observation)
		timesteps = append(timesteps, timestep)
		if timestep.IsLast() {
			return timesteps
		}
		timestep, err = env.Step(selectAction(timestep))
	}
}

func requireErrorContaining(t *testing.T, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		t.Fatalf("the error is %v, expected %q", err, expectedText)
	}
}

func TestOneSeedGivesOneEpisode(t *testing.T) {
	for _, c := range roleCases {
		t.Run(c.role.Task().Name, func(t *testing.T) {
			env := newEnvironment(t, c.role, c.scenarioYAML)
			first := playEpisode(t, env, 5, newRandomPolicy(env))
			other := playEpisode(t, env, 6, newRandomPolicy(env))
			repeated := playEpisode(t, env, 5, newRandomPolicy(env))

			if !reflect.DeepEqual(first, repeated) {
				t.Error("two episodes of seed 5 differ")
			}
			if slices.Equal(first[len(first)-1].Observation, other[len(other)-1].Observation) {
				t.Error("seeds 5 and 6 end with the same observation")
			}
			if last := first[len(first)-1]; !last.IsTruncated || last.IsTerminated {
				t.Errorf("the last timestep is %+v, expected truncation at the scenario's duration", last)
			}
		})
	}
}

func TestUnseededEpisodesFollowFromLastSeed(t *testing.T) {
	env := newEnvironment(t, environment.Trust{}, committeeScenario, "seed=9")
	collectSeeds := func() (seeds []int64) {
		for range 3 {
			timestep, err := env.ResetNext(t.Context())
			testenv.RequireNoError(t, err)
			seeds = append(seeds, timestep.Seed)
		}
		return seeds
	}

	initialSeeds := collectSeeds()
	_, err := env.Reset(t.Context(), 9)
	testenv.RequireNoError(t, err)
	laterSeeds := collectSeeds()
	if initialSeeds[0] != 9 || initialSeeds[1] == initialSeeds[2] || !slices.Equal(initialSeeds[1:], laterSeeds[:2]) {
		t.Errorf("the seeds are %v at first, and %v after a reset with the scenario's seed 9", initialSeeds, laterSeeds)
	}
}

func TestStalledCommitteeTerminatesEpisode(t *testing.T) {
	env := newEnvironment(t, environment.Trust{}, committeeScenario, "duration=30 rounds", "adversaries=null",
		"faults=[{kind: crash, nodes: n0-n3, at: 2s}]", "network.latency={kind: lognormal, median: 50ms}")
	timesteps := playEpisode(t, env, 1, newRandomPolicy(env))
	if last := timesteps[len(timesteps)-1]; !last.IsTerminated || last.IsTruncated {
		t.Errorf("the last timestep is %+v, expected termination", last)
	}
}

func TestInvalidActionLeavesEpisodeUnchanged(t *testing.T) {
	env := newEnvironment(t, environment.Defense{}, miningScenario, "defense.theta=0.9")
	_, err := env.Step(0)
	requireErrorContaining(t, err, "reset first")

	first, err := env.Reset(t.Context(), 1)
	testenv.RequireNoError(t, err)
	for _, action := range []defenseagent.Action{-1, defenseagent.ActionCount, defenseagent.ActionRaiseTheta} {
		_, err = env.Step(int(action))
		if !errors.Is(err, environment.ErrInvalidAction) {
			t.Errorf("action %d gives the error %v, expected ErrInvalidAction", action, err)
		}
	}

	second, err := env.Step(int(defenseagent.ActionKeep))
	testenv.RequireNoError(t, err)
	if second.Position != 2*first.Position {
		t.Errorf("the positions are %d and %d, expected the first two rounds", first.Position, second.Position)
	}
}

func TestCanceledEpisodeIsInvalid(t *testing.T) {
	for _, c := range roleCases {
		env := newEnvironment(t, c.role, c.scenarioYAML)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := env.Reset(ctx, 1)
		cancel()
		for err == nil {
			_, err = env.Step(0)
		}
		if !errors.Is(err, environment.ErrInvalidRun) {
			t.Errorf("%s: the error is %v, expected ErrInvalidRun", c.role.Task().Name, err)
		}
	}
}

func TestNewRejectsScenarioWithoutRole(t *testing.T) {
	wave := environment.DefaultWave()
	configByExpectedError := map[string]environment.Config{
		"needs the consensus pow or hybrid":  buildConfig(t, environment.Defense{}, committeeScenario),
		"every_node must be false":           buildConfig(t, environment.Defense{}, miningScenario, "defense.every_node=true"),
		"needs the consensus pbft or hybrid": buildConfig(t, environment.Trust{}, miningScenario),
		"needs a mining adversary":           buildConfig(t, wave, miningScenario, "adversaries=null"),
		`from ["other" "wave"]`:              buildConfig(t, wave, miningScenario, "adversaries.other={kind: hopper}"),
		`an adversary "typo"`:                buildConfig(t, environment.Wave{AdversaryName: "typo", StepBlocks: 1}, miningScenario),
		"is 0 blocks":                        buildConfig(t, environment.Wave{}, miningScenario),
		"the hash cost":                      buildConfig(t, environment.Wave{StepBlocks: 1, HashCost: -1}, miningScenario),
	}
	for expectedError, config := range configByExpectedError {
		_, err := environment.New(config)
		requireErrorContaining(t, err, expectedError)
	}
}

func TestResetRejectsRunWithoutDecision(t *testing.T) {
	env := newEnvironment(t, environment.DefaultWave(), miningScenario, "duration=5 blocks", "adversaries.wave.from=20d")
	_, err := env.Reset(t.Context(), 1)
	requireErrorContaining(t, err, "ends before the first decision of the role wave; the attack of wave never began")
}

func BenchmarkTrustEpisode(b *testing.B) {
	env := newEnvironment(b, environment.Trust{}, committeeScenario, "nodes=20", "duration=600 rounds")
	for b.Loop() {
		playEpisode(b, env, 1, func(environment.Timestep) int { return 0 })
	}
}
