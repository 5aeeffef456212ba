package cli_test

import (
	"encoding/json/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/experiment/stress"
	"github.com/wavetank/wavetank/internal/testenv"
)

const stressScenario = "{consensus: pbft, nodes: 4, duration: 5 rounds, network: {latency: {median: 50ms}}}"

func TestStressPassesWithinFaultBound(t *testing.T) {
	requireCommand(t, exitPassed, "10 schedules: no violation", "stress", "--schedules", "10")
}

func TestStressRunsSchedulesOfScenario(t *testing.T) {
	scenarioPath := testenv.WriteTempFile(t, "pbft.yaml", stressScenario)
	output := requireCommand(t, exitPassed, anyOutput, "stress", scenarioPath, "--schedules", "10", "--json")

	var result stress.Result
	testenv.RequireNoError(t, json.Unmarshal([]byte(output), &result))
	if result.PassedCount != 10 || result.UnknownCount != 0 || result.HeightCount < 20 || result.Failure != nil {
		t.Errorf("result = %+v, expected 10 schedules that passed with at least 2 heights each", result)
	}
}

func TestStressWritesFailureOfScenarioToFile(t *testing.T) {
	scenarioPath := testenv.WriteTempFile(t, "pbft.yaml", stressScenario)
	failurePath := filepath.Join(t.TempDir(), "failure.yaml")
	args := []string{"stress", scenarioPath, "--set", "faults=[{kind: crash, nodes: 2, at: 1s}]", "--out", failurePath}

	output := requireCommand(t, exitFailed, "^# With no added fault, the scenario failed under seed 1", args...)
	if fileText := string(readFile(t, failurePath)); fileText != output || !strings.Contains(output, "progress is violated") {
		t.Errorf("the file contains\n%s\nexpected the output, with a violation of progress:\n%s", fileText, output)
	}
	createRun(t, exitFailed, failurePath)
	requireCommand(t, exitBadInput, "--out: .*failure.yaml", args...)
}

func TestStressRejectsBadInput(t *testing.T) {
	requireCommand(t, exitBadInput, "consensus pow never commits", "stress", "selfish")
	requireCommand(t, exitBadInput, "apply only without a scenario", "stress", "twins", "--faulty", "1")
	requireCommand(t, exitBadInput, "--set overrides a key of a scenario", "stress", "--set", "nodes=7")
	requireCommand(t, exitBadInput, "pbft-N or hybrid-N", "stress", "--committees", "raft-5")
}

func TestStressPrintsScenarioThatReplaysFailure(t *testing.T) {
	scenarioText := requireCommand(t, exitFailed, "agreement is violated", "stress", "--committees", "pbft-4", "--faulty", "2")
	expectedViolation := regexp.MustCompile(`agreement.*`).FindString(scenarioText)

	scenarioPath := testenv.WriteTempFile(t, "failure.yaml", scenarioText)
	runDirectory := createRun(t, exitFailed, scenarioPath)
	requireCommand(t, exitFailed, regexp.QuoteMeta(expectedViolation), "check", runDirectory)
}
