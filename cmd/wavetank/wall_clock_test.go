package main

import (
	"math"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// slowLinkScenario has a link delay of one real second at --speed 8, so that a busy test machine stays within the lateness limit.
const slowLinkScenario = `
nodes: 8
duration: 150s
consensus: hybrid
network: {topology: {degree: 3}, latency: {kind: constant, delay: 8s}}
mining: {block_time: 15s, difficulty: {kind: fixed}}
pbft: {validators: 4}
`

func TestWallClockRunMatchesVirtualTimeAndServesObserver(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", slowLinkScenario)
	virtualSummary := shell.RequireSummary("wavetank run s.yaml --engine memory --json")
	shell.RequireSuccess("go -C " + testenv.FindRepositoryRoot(t) + " build -o " + shell.ResolvePath("observer") + " ./examples/observer")

	// The last word of the run's first log line is the address for observers.
	observerOutput := shell.RequireSuccess(`
mkfifo stderr_pipe
wavetank run s.yaml --clock wall --speed 8 --out run 2> stderr_pipe > /dev/null &
{ read -r line; timeout 60 ./observer -blocks 2 "${line##* }"; cat >&2; } < stderr_pipe
wait $!`)
	if blockCount := strings.Count(observerOutput, "\n"); blockCount != 2 {
		t.Errorf("the observer printed %d blocks, expected 2:\n%s", blockCount, observerOutput)
	}
	for line := range strings.Lines(observerOutput) {
		blockID := strings.Fields(line)[0]
		shell.RequireSuccess("grep " + blockID + " run/trace/blocks.jsonl")
	}

	wallSummary := shell.ReadSummary("run")
	if wallSummary.Network.MeanLatenessSeconds == nil {
		t.Error("network.late_mean_s is null, expected a number")
	}
	if *wallSummary.PBFT.CommittedHeight == 0 {
		t.Error("the committed height is 0, expected at least 1")
	}
	actualSeconds := *wallSummary.Chain.PropagationP50Seconds
	expectedSeconds := *virtualSummary.Chain.PropagationP50Seconds
	if math.Abs(actualSeconds/expectedSeconds-1) > 0.1 {
		t.Errorf("the median propagation time is %g s, expected within 10%% of the %g s in virtual time", actualSeconds, expectedSeconds)
	}
}

func TestWallClockRunIsInvalidAtExcessiveSpeed(t *testing.T) {
	shell := clitest.NewShell(t)
	shell.WriteFile("s.yaml", "{nodes: 16, duration: 30d}")
	shell.RequireExitCode(clitest.ExitInvalid, "wavetank run s.yaml --clock wall --speed 1000000", "cannot keep up with --speed")
	shell.RequireRejection("wavetank run s.yaml --speed 10", "needs --clock wall")
	shell.RequireRejection("wavetank run s.yaml --clock wall --engine memory", "need --engine tcp")
}
