package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/cli"
	"github.com/wavetank/wavetank/miner"
)

// TestMain lets the test binary act as a worker, because run --workers starts the current executable with the argument "worker".
func TestMain(m *testing.M) {
	adversary.Register("panicking", "Panics when it mines a block. For tests.", func() adversary.Config {
		return &panickingAdversary{Mining: adversary.DefaultMining()}
	})

	if len(os.Args) > 1 && os.Args[1] == "worker" {
		os.Exit(cli.Main())
	}
	m.Run()
}

// panickingAdversary simulates a bug in a third-party adversary.
type panickingAdversary struct {
	adversary.Mining `yaml:",inline"`
}

func (*panickingAdversary) Mine(adversary.Seat, miner.Strategy) miner.Strategy {
	return panickingStrategy{}
}

// panickingStrategy panics when its node mines a block.
type panickingStrategy struct{ miner.Honest }

func (panickingStrategy) Withhold(*miner.Situation, *chain.Block) bool { panic("bug in the adversary") }

func TestRunReportsWorkerPanicAsFailureReason(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{"s.yaml": "{duration: 1d, nodes: 4, adversaries: {a: {kind: panicking, nodes: n3}}}"})
	requireCommand(t, exitInvalid, "worker-1 failed: the protocol pow failed in n3 .*bug in the adversary", "run", "s.yaml", "--workers", "2")
}

func TestRunForkFailsWithSameSafetyReportAsCheck(t *testing.T) {
	runDirectory := createRun(t, exitFailed, "fork")

	var summary struct{ Safety any }
	if err := json.Unmarshal(readFile(t, filepath.Join(runDirectory, "summary.json")), &summary); err != nil {
		t.Fatal(err)
	}

	checkOutput := requireCommand(t, exitFailed, `"height": 5`, "check", runDirectory, "--json")
	var checkReport any
	if err := json.Unmarshal([]byte(checkOutput), &checkReport); err != nil {
		t.Fatal(err)
	}

	if checkReport == nil || !reflect.DeepEqual(checkReport, summary.Safety) {
		t.Errorf("check printed %v, expected the safety report of the run, %v", checkReport, summary.Safety)
	}
}

func TestRunExitsAsInvalidWithLocationAfterPanic(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{"s.yaml": "{duration: 1d, nodes: 4, adversaries: {a: {kind: panicking}}}"})
	const locationPattern = `panic at run_test\.go:\d+: bug in the adversary`
	for _, engineName := range []string{"memory", "tcp"} {
		requireCommand(t, exitInvalid, locationPattern, "run", "s.yaml", "--engine", engineName)
	}
}

func TestRunPrintsAttackIntervalFirst(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"s.yaml": `{duration: 8d, nodes: 3, mining: {difficulty: {kind: fixed}},
adversaries: {a: {kind: selfish, hashrate: 45%, from: 5d}}}`,
	})
	const expectedPattern = `during the attack, .* profit \+\d.*, revenue rate -\d.*\n +a +with its honest time, `
	requireCommand(t, 0, expectedPattern, "run", "s.yaml", "--engine", "memory")
}

func TestRunLabelsDescribeMeasuredInterval(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"pow.yaml":  "{duration: 1d, nodes: 3, adversaries: {a: {kind: double_spend, hashrate: 30%}}}",
		"pbft.yaml": "{duration: 20s, consensus: pbft, nodes: 4, adversaries: {a: {kind: silent, until: 5s}}}",
	})
	for _, tc := range []struct{ scenarioPath, warmup, expectedPattern string }{
		{scenarioPath: "pow.yaml", warmup: "900 blocks", expectedPattern: `a +not measured: .*\n +network`},
		{scenarioPath: "pbft.yaml", warmup: "2s", expectedPattern: `between heights: .*, under the silent attack`},
		{scenarioPath: "pbft.yaml", warmup: "10s", expectedPattern: `between heights: .* longest [\d.]+s\n`},
	} {
		requireCommand(t, 0, tc.expectedPattern, "run", tc.scenarioPath, "--engine", "memory", "--set", "warmup="+tc.warmup)
	}
}
