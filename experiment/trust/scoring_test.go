package trust

import (
	"os"
	"reflect"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
)

// requirePassingRun runs the base scenario with overrides. If outputDirectory is "", the run is not stored.
func requirePassingRun(t *testing.T, outputDirectory string, overrides ...string) (*scenario.Scenario, *analysis.Summary) {
	t.Helper()
	runScenario := runtest.Resolve(t, baseScenarioYAML, overrides...)
	runOptions := orchestrator.Options{Engine: memory.NewLauncher(), OutputDirectory: outputDirectory}

	summary, err := orchestrator.Run(t.Context(), runScenario, runOptions)
	if err != nil {
		t.Fatal(err)
	}
	if summary.Status != analysis.StatusPassed {
		t.Fatalf("status = %s, expected %s; reasons: %q", summary.Status, analysis.StatusPassed, summary.Reasons)
	}
	return runScenario, summary
}

func TestPaperScenarioPutsOnlyByzantineValidatorsInLowTier(t *testing.T) {
	paperScenario, err := scenario.Load(testenv.RequireSharedFile(t, "scenarios/trust-20.yaml"))
	if err != nil {
		t.Fatal(err)
	}

	result := runtest.RunOnEngine(t, memory.NewLauncher(), paperScenario)
	if result.Status != analysis.StatusPassed {
		t.Fatalf("status = %s, expected %s; reasons: %q", result.Status, analysis.StatusPassed, result.Reasons)
	}
	if actual := *result.Trust.ByzantineLowTierRate; actual != 1 {
		t.Errorf("share of Byzantine validators in the lowest tier = %v, expected 1", actual)
	}
	if actual := *result.Trust.HonestLowTierCount; actual != 0 {
		t.Errorf("honest validators in the lowest tier = %d, expected 0", actual)
	}
}

func TestReplayWithoutLabelsReproducesLiveScores(t *testing.T) {
	const minScoreCount = 1200 // 10 validators in each of 120 rounds

	for _, model := range trustagent.ScoringModels {
		t.Run(model, func(t *testing.T) {
			runDirectory := t.TempDir()
			runScenario, _ := requirePassingRun(t, runDirectory,
				"nodes=10", "duration=120 rounds", "network.loss=3%", "trust={every: 1, model: "+model+"}",
				"adversaries={liar: {kind: flip, nodes: 1}, two-faced: {kind: equivocate, nodes: 1}}")

			liveScores, err := trace.ReadTable[trace.TrustScore](runDirectory)
			if err != nil {
				t.Fatal(err)
			}
			if len(liveScores) < minScoreCount {
				t.Fatalf("the run has %d scores, expected at least %d", len(liveScores), minScoreCount)
			}

			if err := os.Remove(trace.TablePath(runDirectory, trace.TableLabels)); err != nil {
				t.Fatal(err)
			}
			replayedScores := replayScores(t, runDirectory, runScenario)
			if !reflect.DeepEqual(replayedScores, liveScores) {
				t.Errorf("the %d replayed scores differ from the %d live scores, expected equal rows", len(replayedScores), len(liveScores))
			}
		})
	}
}

// replayScores returns all scores that the trust model of runScenario computes from the trace in runDirectory.
func replayScores(t *testing.T, runDirectory string, runScenario *scenario.Scenario) []*trace.TrustScore {
	t.Helper()
	history, err := trustagent.ReadHistory(runDirectory, runScenario.Validators())
	if err != nil {
		t.Fatal(err)
	}
	agent, err := trustagent.New(runScenario.Trust, runScenario.Validators(), runScenario.Seed)
	if err != nil {
		t.Fatal(err)
	}

	var scores []*trace.TrustScore
	collectScore := func(row trace.Row) { scores = append(scores, row.(*trace.TrustScore)) }
	if err := history.Replay(agent, collectScore); err != nil {
		t.Fatal(err)
	}
	return scores
}

func TestEveryTrustKeyChangesTraceDigest(t *testing.T) {
	trustOverrides := []string{
		"model=ddqn", "model=formula",
		"weights.alpha=2", "weights.beta=2", "weights.delta=2", "weights.gamma=2",
		"reference=decision", "half_life=20", "every=7",
		"learning.learning_rate=0.1", "learning.discount=0", "learning.batch=4", "learning.replay=8",
		"learning.update_every=3", "learning.target_every=1",
	}

	overrideByDigest := map[string]string{}
	for _, override := range trustOverrides {
		_, summary := requirePassingRun(t, "",
			"nodes=10", "duration=100 rounds", "pbft.error_rate=15%", "adversaries.liars={kind: flip, nodes: 2, rate: 30%, collude: true}",
			"trust={model: ddqn, learning: {batch: 8, learning_rate: 0.01}}", "trust."+override)

		if otherOverride, ok := overrideByDigest[summary.Digest]; ok {
			t.Errorf("%s and %s both have the digest %s, expected different digests", override, otherOverride, summary.Digest)
		}
		overrideByDigest[summary.Digest] = override
	}
}
