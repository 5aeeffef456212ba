package environment_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/experiment/environment"
	"github.com/wavetank/wavetank/experiment/trust"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// saveRandomEpisode plays one episode with random actions, and returns the path of its stored scenario and its digest.
func saveRandomEpisode(t *testing.T, env *environment.Environment) (scenarioPath, digest string) {
	t.Helper()
	playEpisode(t, env, 4, newRandomPolicy(env))
	runDirectory := t.TempDir()
	summary, err := env.SaveRun(t.Context(), runDirectory)
	testenv.RequireNoError(t, err)
	return filepath.Join(runDirectory, trace.ScenarioFile), summary.Digest
}

func TestSavedRunReplaysOnTCPAndWorkers(t *testing.T) {
	overrideByScenario := map[string]string{miningScenario: "duration=150 blocks", committeeScenario: "duration=30 rounds"}
	for _, c := range roleCases {
		t.Run(c.role.Task().Name, func(t *testing.T) {
			scenarioPath, digest := saveRandomEpisode(t, newEnvironment(t, c.role, c.scenarioYAML, overrideByScenario[c.scenarioYAML]))
			stored, err := scenario.Load(scenarioPath)
			testenv.RequireNoError(t, err)

			for _, launcher := range []orchestrator.Launcher{tcp.NewLauncher(), runtest.Cluster(t, 2)} {
				if replay := runtest.RunOnEngine(t, launcher, stored); replay.Digest != digest {
					t.Errorf("the digest on %d workers is %s, expected %s", launcher.WorkerCount, replay.Digest, digest)
				}
			}
		})
	}
}

func TestGovernedDefenseCanBeSaved(t *testing.T) {
	for _, override := range []string{
		"defense={window: 24, controller: dqn, inference: fixed, govern: true}",
		"defense={window: 24, govern: true}",
	} {
		saveRandomEpisode(t, newEnvironment(t, environment.Defense{}, miningScenario, override))
	}
}

func TestScoresOfSavedTrustEpisodeShowPenalty(t *testing.T) {
	scenarioPath, _ := saveRandomEpisode(t, newEnvironment(t, environment.Trust{}, committeeScenario))
	result, err := trust.Scoring{}.ScoreRun(t.Context(), filepath.Dir(scenarioPath))
	testenv.RequireNoError(t, err)
	if mostSuspect := result.Validators[0]; mostSuspect.Penalty == nil || *mostSuspect.Penalty == 0 {
		t.Errorf("the most suspect validator is %+v, expected a penalty", mostSuspect)
	}
}

func TestReplayRejectsUnusableActions(t *testing.T) {
	defensePath, _ := saveRandomEpisode(t, newEnvironment(t, environment.Defense{}, miningScenario))
	_, err := scenario.Load(defensePath, "defense.every_node=true")
	requireErrorContaining(t, err, "has the decisions for one chain only")

	wavePath, _ := saveRandomEpisode(t, newEnvironment(t, environment.DefaultWave(), miningScenario))
	const unorderedActions = `{"position":5,"action":"0%"}` + "\n" + `{"position":5,"action":"10%"}`
	testenv.RequireNoError(t, os.WriteFile(filepath.Join(filepath.Dir(wavePath), "inputs/actions.jsonl"), []byte(unorderedActions), 0o666))
	_, err = scenario.Load(wavePath)
	requireErrorContaining(t, err, "actions.jsonl:2: position is 5, expected more than 5")
}
