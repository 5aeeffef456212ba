package main

import (
	"os"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/experiment/stress"
	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// searchSchedules searches scheduleCount schedules on the example scenario name, without its own faults.
func searchSchedules(t *testing.T, name string, scheduleCount int, overrides ...string) *stress.Result {
	t.Helper()
	s := runtest.Resolve(t, readFile(t, name), append(overrides, "faults=null")...)
	search := stress.Search{Scenario: s, FirstSeed: 1, ScheduleCount: scheduleCount}
	result, err := search.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestRaftPassesStress(t *testing.T) {
	t.Parallel()
	if result := searchSchedules(t, "raft.yaml", 500); result.Failure != nil {
		t.Errorf("a schedule failed:\n%s", result.Failure.Scenario)
	}
}

func TestStressCatchesRaftThatLosesStorage(t *testing.T) {
	t.Parallel()
	if result := searchSchedules(t, "raft.yaml", 500, "consensus.loses_storage=true"); result.Failure == nil {
		t.Errorf("all %d schedules passed, expected a failure", result.PassedCount)
	}
}

func TestStressFindsDBFTStallThatReplaysOnTCP(t *testing.T) {
	t.Parallel()
	failure := searchSchedules(t, "dbft.yaml", 3000).Failure
	if failure == nil || failure.Property != safety.PropertyProgress || failure.FaultCount > 5 {
		t.Fatalf("the failure is %+v, expected a violation of progress with at most 5 faults", failure)
	}

	shell := clitest.NewShell(t)
	shell.WriteFile("failure.yaml", failure.Scenario)
	shell.RequireExitCode(clitest.ExitFailed, "wavetank run failure.yaml", "engine tcp", "progress is violated")
}

func TestDBFTLockOutlastsRecoveryMessagesAndEndsWhenDeadNodeReturns(t *testing.T) {
	t.Parallel()
	const deadNode, returnTime = units.Node(1), units.Hour
	result := runtest.RunInMemory(t, readFile(t, "dbft-lock.yaml"), "trace.messages=true", "faults.2.for=1h", "duration=61m")

	for _, commit := range runtest.FilterRows[*trace.Commit](result) {
		if commit.At > 10*units.Second && commit.At < returnTime {
			t.Fatalf("%s committed at %s, expected a lock until %s", commit.Node, commit.At, returnTime)
		}
	}
	if result.Safety.Progress != safety.ProgressHeld {
		t.Errorf("progress is %s after %s returned, expected it to hold", result.Safety.Progress, deadNode)
	}

	// recoveryLinks contains the links that delivered a recovery message late in the lock.
	recoveryLinks := map[[2]units.Node]bool{}
	for _, frame := range runtest.FilterRows[*trace.Message](result) {
		if frame.At < returnTime/2 || frame.At > returnTime || frame.To == deadNode {
			continue
		}
		if frame.Dropped {
			t.Fatalf("a frame between live nodes was dropped: %+v", frame)
		}
		if frame.Kind == "recovery_message" {
			recoveryLinks[[2]units.Node{frame.From, frame.To}] = true
		}
	}
	if len(recoveryLinks) != 6 {
		t.Errorf("recovery messages crossed only the links %v, expected all six between the live nodes", recoveryLinks)
	}
}
