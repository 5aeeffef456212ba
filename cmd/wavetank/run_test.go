package main

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/examples"
	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/trace"
)

func TestDigestDependsOnlyOnScenarioAndSeed(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", smallHybridScenario)
	expectedDigest := shell.RequireSummary("wavetank run s.yaml --engine memory --json --out first").Digest

	for _, environment := range []string{"GOMAXPROCS=1", "GOMAXPROCS=2", "GOMAXPROCS=8", "GODEBUG=cpu.fma=off"} {
		summary := shell.RequireSummary(environment + " wavetank run s.yaml --json")
		if summary.Digest != expectedDigest {
			t.Errorf("with %s the digest on TCP is %s, expected %s", environment, summary.Digest, expectedDigest)
		}
		if summary.Network.TCPBytes == 0 {
			t.Errorf("with %s network.tcp_bytes is 0, expected traffic on TCP", environment)
		}
	}

	resolvedDigest := shell.RequireSummary("wavetank run first/scenario.yaml --engine memory --json").Digest
	if resolvedDigest != expectedDigest {
		t.Errorf("the digest of the resolved scenario is %s, expected %s", resolvedDigest, expectedDigest)
	}
	otherSeedDigest := shell.RequireSummary("wavetank run s.yaml --engine memory --json --seed 2").Digest
	if otherSeedDigest == expectedDigest {
		t.Errorf("seeds 1 and 2 both have the digest %s, expected different digests", expectedDigest)
	}

	// A user can recompute the digest with standard tools.
	testenv.RequireTool(t, "sha256sum")
	shell.RequireSuccess("cd first/trace && LC_ALL=C && sha256sum *.jsonl | sha256sum", expectedDigest)
}

const tinyScenario = "{nodes: 4, duration: 1h}"

func TestRunExitCodeMatchesSummaryStatus(t *testing.T) {
	testCases := []struct {
		script            string
		expectedExitCode  int
		expectedStatus    analysis.Status
		expectedCompleted bool
		// expectedOutputs are substrings of summary.json.
		expectedOutputs []string
	}{
		{
			script:            "wavetank run s.yaml --set 'expect=[chain.converged]'",
			expectedExitCode:  clitest.ExitPassed,
			expectedStatus:    analysis.StatusPassed,
			expectedCompleted: true,
		},
		{
			script:            "wavetank run s.yaml --set 'expect=[chain.height > 1000]'",
			expectedExitCode:  clitest.ExitFailed,
			expectedStatus:    analysis.StatusFailed,
			expectedCompleted: true,
		},
		{
			script:            "ulimit -n 100; wavetank run s.yaml --set nodes=40",
			expectedExitCode:  clitest.ExitInvalid,
			expectedStatus:    analysis.StatusInvalid,
			expectedCompleted: false,
			expectedOutputs:   []string{"open files", "ulimit -n"},
		},
	}
	for _, testCase := range testCases {
		t.Run(string(testCase.expectedStatus), func(t *testing.T) {
			shell := clitest.NewShell(t)
			shell.WriteFile("s.yaml", tinyScenario)
			printedSummary := shell.RequireExitCode(testCase.expectedExitCode, testCase.script+" --json --out run").Stdout

			storedSummary := shell.RequireSuccess("cat run/summary.json", testCase.expectedOutputs...)
			if printedSummary != storedSummary {
				t.Errorf("the printed summary is:\n%s\nexpected the content of summary.json:\n%s", printedSummary, storedSummary)
			}
			if status := shell.DecodeJSON[analysis.Summary](printedSummary).Status; status != testCase.expectedStatus {
				t.Errorf("the status is %s, expected %s:\n%s", status, testCase.expectedStatus, printedSummary)
			}
			manifest := shell.DecodeJSON[trace.Manifest](shell.ReadFile("run/manifest.json"))
			if manifest.Completed != testCase.expectedCompleted {
				t.Errorf("the manifest has completed=%t, expected %t", manifest.Completed, testCase.expectedCompleted)
			}
		})
	}
}

func TestRunRejectsBadInputWithoutCreatingDirectory(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", tinyScenario)
	shell.RequireRejection("wavetank run s.yaml --set nodes=many --out never", "--set nodes=many", "not a decimal integer")
	shell.RequireRejection("wavetank run s.yaml --engine udp --out never", "tcp or memory")
	shell.RequireRejection("wavetank run missing.yaml --out never", "missing.yaml")
	shell.RequireSuccess("test ! -e never")
}

func TestRunDoesNotOverwriteRunDirectory(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", tinyScenario)
	shell.RequireSuccess("wavetank run s.yaml --out run")
	expectedSummary := shell.ReadFile("run/summary.json")

	shell.RequireRejection("wavetank run s.yaml --seed 2 --out run", "not empty")
	if actualSummary := shell.ReadFile("run/summary.json"); actualSummary != expectedSummary {
		t.Errorf("after the second run summary.json is:\n%s\nexpected it unchanged:\n%s", actualSummary, expectedSummary)
	}
}

func TestRunLogsToStderrOnlyOnRequest(t *testing.T) {
	shell := clitest.NewShell(t)
	// The default output directory is derived from the name, and must stay inside runs/.
	shell.WriteFile("s.yaml", "{name: ../up, nodes: 4, duration: 1h}")
	defaultResult := shell.RequireExitCode(clitest.ExitPassed, "wavetank run s.yaml", "passed", "digest", "runs/up-1")
	if defaultResult.Stderr != "" {
		t.Errorf("without --log the standard error is %q, expected it to be empty", defaultResult.Stderr)
	}

	loggedResult := shell.RequireExitCode(clitest.ExitPassed, "wavetank run s.yaml --log info", "runs/up-1.2", "run ended")
	for line := range strings.Lines(loggedResult.Stderr) {
		if level := shell.DecodeJSON[map[string]any](line)["level"]; level != "info" {
			t.Errorf("the log line %q has the level %v, expected info", line, level)
		}
	}
}

func TestEveryExampleRunsInEmptyDirectory(t *testing.T) {
	for _, example := range examples.All() {
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			shell := clitest.NewShell(t)
			shell.RequireSuccess("wavetank init", example.Description)
			shell.RequireSuccess("wavetank init " + example.Name + " > mine.yaml && wavetank validate mine.yaml")

			// An example that violates safety on purpose states its exit code in a comment.
			expectedExitCode := clitest.ExitPassed
			if strings.Contains(example.Text, "exits 1") {
				expectedExitCode = clitest.ExitFailed
			}
			result := shell.RequireExitCode(expectedExitCode, "wavetank run mine.yaml --engine memory --json")
			summary := shell.DecodeJSON[analysis.Summary](result.Stdout)
			if summary.Chain.Height == 0 || len(summary.Expectations) == 0 {
				t.Errorf("height=%d and %d expectations, expected both above 0", summary.Chain.Height, len(summary.Expectations))
			}
		})
	}
}

func TestTestbedFinalizesChainAfterPartition(t *testing.T) {
	const (
		minHeight           = 4000
		maxHeight           = 4400
		maxUncommittedCount = 10
	)
	scenarioPath := testenv.RequireSharedFile(t, "scenarios/testbed-128.yaml")
	summary := clitest.NewShell(t).RequireSummary("wavetank run --engine memory --json " + scenarioPath)

	height := summary.Chain.Height
	if height < minHeight || height > maxHeight {
		t.Errorf("the height is %d, expected %d to %d", height, minHeight, maxHeight)
	}
	if committedHeight := *summary.PBFT.CommittedHeight; committedHeight < height-maxUncommittedCount {
		t.Errorf("the committed height is %d, expected at least %d", committedHeight, height-maxUncommittedCount)
	}
	if summary.Faults[0].FrameCount == 0 {
		t.Errorf("the first fault affected 0 frames, expected at least 1: %+v", summary.Faults)
	}
}
