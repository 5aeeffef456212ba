//go:build slow

// The tests in this file train classifiers on hundreds of runs, so only `go test -tags slow` compiles them.

package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestClassifierGuideComparesWithBuiltInModels(t *testing.T) {
	t.Parallel()
	prelude := "python3() { OMP_NUM_THREADS=1 command " + requirePythonModule(t, "sklearn, pandas") + ` "$@"; }`
	script := buildPageScript(t, "docs/guides/classifier.md", prelude)
	clitest.NewShell(t).RequireSuccess(script, "runs in data: 120", "predictions", "ddqn")
}

// measuredAUC is the result of scripts/measure_leaks.py for one role.
type measuredAUC struct {
	AUC           float64 `json:"auc"`
	StandardError float64 `json:"standard_error"`
}

// Every miner has a tenth of the hashrate.
const leakScenario = `
consensus: hybrid
nodes: 10
duration: 24 blocks
mining: {hashrate: {kind: equal}}
pbft: {error_rate: 5%}
adversaries:
  miner: {kind: timestamp, nodes: 3, hashrate: 30%}
  voter: {kind: flip, nodes: 3, rate: 50%}
`

func TestClassifierFindsAdversariesOnlyIfTheyAttack(t *testing.T) {
	testCases := []struct {
		attackStart            string
		seedCount              int
		expectedAUC, tolerance float64
	}{
		{attackStart: "1000d", seedCount: 400, expectedAUC: 0.5, tolerance: 0.05},
		{attackStart: "0s", seedCount: 40, expectedAUC: 1, tolerance: 0.15},
	}
	for _, testCase := range testCases {
		t.Run("from "+testCase.attackStart, func(t *testing.T) {
			t.Parallel()
			python := requirePythonModule(t, "sklearn, pandas")
			shell := clitest.NewShell(t)
			shell.WriteFile("leak.yaml", leakScenario)
			shell.RequireSuccess(fmt.Sprintf("wavetank sweep leak.yaml --seeds %d --keep all --out sweep "+
				"--set adversaries.miner.from=%s --set adversaries.voter.from=%[2]s", testCase.seedCount, testCase.attackStart))
			shell.RequireSuccess("wavetank export sweep --out data --split 40%,0%,60%")

			script := filepath.Join(testenv.FindRepositoryRoot(t), "scripts/measure_leaks.py")
			output := shell.RequireSuccess("OMP_NUM_THREADS=1 " + python + " " + script + " data")
			resultByRole := shell.DecodeJSON[map[string]measuredAUC](output)
			for _, role := range []string{"validator", "miner"} {
				result := resultByRole[role]
				description := fmt.Sprintf("the AUC for the role %s, with a standard error of %g", role, result.StandardError)
				testenv.AssertNear(t, description, result.AUC, testCase.expectedAUC, testCase.tolerance)
			}
		})
	}
}
